// Makes calibration's matrices on the device.
#pragma once

#include "calibrate/graph_recipe.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"
#include "runtime/context.hpp"

namespace quintet::detail {

/// Below `range`, which is less than 2^32.
KOKKOS_INLINE_FUNCTION Index draw(std::uint64_t stream, Index counter, Index range) {
  const std::uint64_t bits = mix(stream, static_cast<std::uint64_t>(counter)) >> 32;
  return static_cast<Index>(bits * static_cast<std::uint64_t>(range) >> 32);
}

/// make_row(row, take) calls take(column) for each of the row's entries. The result is temporary.
template <class Exec, class MakeRow>
CsrPattern<int, int> make_pattern(Context<Exec>& context, Index rows, Index cols,
                                  const MakeRow& make_row) {
  constexpr const char* label = "quintet::core::synthesise";
  auto* offsets = context.template temporary<int>(rows + 1);
  const Index entries = scan(
      context.exec, label, rows,
      KOKKOS_LAMBDA(Index row) {
        Index length = 0;
        make_row(row, [&](Index /*column*/) { ++length; });
        return length;
      },
      KOKKOS_LAMBDA(Index row, Index offset) { offsets[row] = static_cast<int>(offset); });
  auto* columns = context.template temporary<int>(entries);
  for_each(
      context.exec, label, rows, KOKKOS_LAMBDA(Index row) {
        int* next = columns + offsets[row];
        make_row(row, [&](Index column) { *next++ = static_cast<int>(column); });
      });
  return {rows, cols, entries, offsets, columns};
}

/// In the context's temporary memory.
template <class Exec>
CsrPattern<int, int> synthesise(Context<Exec>& context, const GraphRecipe& recipe);

}  // namespace quintet::detail
