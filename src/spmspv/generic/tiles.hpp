// Multiplies the tiles that meet something of x.
#pragma once

#include "backends/common/spmspv/form.hpp"
#include "primitives/load_balance.hpp"

namespace quintet::detail::spmspv {

inline constexpr const char* tiles_label = "quintet::spmspv::tiles";

namespace generic {

/// Multiplies one tile of a strip. By rows, a line's products are added up before they are shared.
template <class Scalar, class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void multiply_tile(const Atomics& atomics,
                                          const Form<Scalar, Ordinal, Offset>& A,
                                          const Job<Scalar, Ordinal>& job, Index strip,
                                          Index tile) {
  const auto& tiles = A.tiles;
  const Ring& ring = job.sums.ring;
  const Index first_line = strip << tiles.shift;
  const Index first_cross = Index{tiles.crosses[tile]} << tiles.shift;
  Index row = -1;
  Scalar sum = ring.zero<Scalar>();
  for (Index k = tiles.tile_starts[tile]; k < tiles.tile_starts[tile + 1]; ++k) {
    const auto [line, cross] = tiles.place(k);
    const Index column = A.is_by_rows ? first_cross + cross : first_line + line;
    const Ordinal place = job.x.find(static_cast<Ordinal>(column));
    if (place < 0) continue;
    const Index own_row = A.is_by_rows ? first_line + line : first_cross + cross;
    const Scalar product = ring.multiply(tiles.values[k], job.x.values[place]);
    if (own_row != row && row >= 0) job.sums.add(atomics, row, sum);
    sum = own_row == row ? ring(sum, product) : product;
    row = own_row;
  }
  if (row >= 0) job.sums.add(atomics, row, sum);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void tile_rows(const Exec& exec, const Form<Scalar, Ordinal, Offset>& A,
               const Job<Scalar, Ordinal>& job) {
  constexpr Index tiles_worth_a_thread = 256;
  const Spans<Offset> strips = {A.tiles.strip_starts, A.tiles.strips};
  for_each_grain(
      exec, tiles_label, A.tiles.count, 1, tiles_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        strips.for_each_part(first, end, [&](Index strip, Index from, Index to) {
          for (Index tile = strips.starts[strip] + from; tile < strips.starts[strip] + to; ++tile) {
            if (!job.x.meets(A.tiles.crosses[tile], A.tiles.shift)) continue;
            multiply_tile(atomics, A, job, strip, tile);
          }
        });
      });
}

/// The first entry of x that meets a strip brings all its tiles.
template <class Exec, class Scalar, class Ordinal, class Offset>
void tile_columns(const Exec& exec, const Form<Scalar, Ordinal, Offset>& A,
                  const Job<Scalar, Ordinal>& job, Index* starts) {
  constexpr Index tiles_worth_a_thread = 64;
  const Index count = offsets_from_sizes(
      exec, tiles_label, job.x.size, starts, KOKKOS_LAMBDA(Index i) {
        const Offset* strip = A.tiles.strip_starts + (job.x.indices[i] >> A.tiles.shift);
        return job.x.is_first(i, A.tiles.shift) ? strip[1] - strip[0] : 0;
      });
  const Spans<Index> entries = {starts, job.x.size};
  for_each_grain(
      exec, tiles_label, count, 1, tiles_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        entries.for_each_part(first, end, [&](Index i, Index from, Index to) {
          const Index strip = job.x.indices[i] >> A.tiles.shift;
          for (Index tile = from; tile < to; ++tile) {
            multiply_tile(atomics, A, job, strip, A.tiles.strip_starts[strip] + tile);
          }
        });
      });
}

}  // namespace generic
}  // namespace quintet::detail::spmspv
