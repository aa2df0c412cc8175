// Scatters the columns that x names.
#pragma once

#include "backends/common/spmspv/layout.hpp"
#include "primitives/load_balance.hpp"

namespace quintet::detail::spmspv {

inline constexpr const char* push_label = "quintet::spmspv::push";

namespace generic {

/// `starts` has room for one more than x's size.
template <class Exec, class Scalar, class Ordinal, class Offset>
void push(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
          const Job<Scalar, Ordinal>& job, Index* starts) {
  const Index products = offsets_from_sizes(
      exec, push_label, job.x.size, starts,
      KOKKOS_LAMBDA(Index i) { return row_length(A.pattern, job.x.indices[i]); });
  const Spans<Index> columns = {starts, job.x.size};
  for_each_even_chunk(
      exec, push_label, products, KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        const Accumulator<Scalar> sums = job.sums;
        columns.for_each_part(first, end, [&](Index i, Index from, Index to) {
          const Index start = A.pattern.offsets[job.x.indices[i]];
          const Scalar factor = job.x.values[i];
          for (Index k = start + from; k < start + to; ++k) {
            sums.add(atomics, A.pattern.columns[k], sums.semiring.multiply(A.values[k], factor));
          }
        });
      });
}

}  // namespace generic
}  // namespace quintet::detail::spmspv
