// Brings an x whose indices do not rise into order.
#pragma once

#include <quintet/sparse_vector.hpp>

#include "backends/common/spmspv/semiring.hpp"
#include "primitives/parallel.hpp"
#include "primitives/sort.hpp"

namespace quintet::detail::spmspv {

template <class Exec, class Scalar, class Ordinal>
void require_indices_within(const Exec& exec, const SparseArray<const Scalar, const Ordinal>& x) {
  const auto bad = find_first(
      exec, "quintet::spmspv::check_indices", x.size,
      KOKKOS_LAMBDA(Index i) { return x.indices[i] < 0 || x.indices[i] >= x.length; });
  if (bad) throw index_outside(*bad, fetch(exec, x.indices + *bad, 1)[0], x.length);
}

/// A temporary copy, in which the entries of one index are added up in the order that they had.
template <class Exec, class Scalar, class Ordinal>
SparseArray<const Scalar, const Ordinal> put_in_order(
    Context<Exec>& context, const SparseArray<const Scalar, const Ordinal>& x,
    const SemiringOps& semiring) {
  constexpr const char* label = "quintet::spmspv::put_in_order";
  const Exec& exec = context.exec;
  const SortKeys format(x.length, x.size);
  const std::uint64_t* sorted = sorted_keys(
      context, label, format, x.size,
      KOKKOS_LAMBDA(Index i) { return format.pack(x.indices[i], i); });
  auto* starts = context.template temporary<Index>(x.size + 1);
  const Index size = find_segments(
      exec, label, x.size, starts,
      KOKKOS_LAMBDA(Index i) { return format.rank(sorted[i]) != format.rank(sorted[i - 1]); });
  auto* indices = context.template temporary<Ordinal>(size);
  auto* values = context.template temporary<Scalar>(size);
  for_each(
      exec, label, size, KOKKOS_LAMBDA(Index i) {
        Scalar sum = semiring.result(x.values[format.index(sorted[starts[i]])]);
        for (Index k = starts[i] + 1; k < starts[i + 1]; ++k) {
          sum = semiring(sum, semiring.result(x.values[format.index(sorted[k])]));
        }
        indices[i] = static_cast<Ordinal>(format.rank(sorted[starts[i]]));
        values[i] = sum;
      });
  return {x.length, size, indices, values};
}

}  // namespace quintet::detail::spmspv
