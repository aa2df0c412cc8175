#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/vectors.hpp"
#include "core/parallel.hpp"

template <class Scalar, int Count>
struct Kokkos::reduction_identity<quintet::detail::spmv::Pack<Scalar, Count>> {
  KOKKOS_INLINE_FUNCTION static quintet::detail::spmv::Pack<Scalar, Count> sum() { return {}; }
};

namespace quintet::detail::spmv::generic {

/// The host form: a CPU has no lanes to share a row among.
template <int Count, class Exec, class Scalar, class Ordinal, class Offset>
void csr_by_threads(const Exec& exec, const CsrVectorLayout<Scalar, Ordinal, Offset>& A,
                    const Operands<Scalar>& io) {
  for_each(exec, A.label, A.matrix.pattern.rows, [=](Index row) {
    const auto& pattern = A.matrix.pattern;
    Pack<Scalar, Count> sums;
    for (Index k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
      sums.add_product(A.matrix.values[k], gather<Count>(io.x, pattern.columns[k]));
    }
    store(io, row, sums);
  });
}

template <int Count, class Exec, class Scalar, class Ordinal, class Offset>
void csr_by_lanes(const Exec& exec, const CsrVectorLayout<Scalar, Ordinal, Offset>& A,
                  const Operands<Scalar>& io) {
  constexpr int team_lanes = 256;
  const int team_rows = team_lanes / A.lanes;
  const auto teams = static_cast<int>(ceil_div(A.matrix.pattern.rows, team_rows));
  Kokkos::parallel_for(
      A.label, Teams<Exec>(exec, teams, team_rows, A.lanes), KOKKOS_LAMBDA(const Team<Exec>& team) {
        const auto& pattern = A.matrix.pattern;
        const Index row = Index{team.league_rank()} * team_rows + team.team_rank();
        if (row >= pattern.rows) return;
        const Index first = pattern.offsets[row];
        Pack<Scalar, Count> sums;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, row_length(pattern, row)),
            [&](Index i, Pack<Scalar, Count>& partial) {
              partial.add_product(A.matrix.values[first + i],
                                  gather<Count>(io.x, pattern.columns[first + i]));
            },
            sums);
        Kokkos::single(Kokkos::PerThread(team), [&] { store(io, row, sums); });
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply(const Exec& exec, const CsrVectorLayout<Scalar, Ordinal, Offset>& A,
              const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    io.y.cols == 1 ? csr_by_threads<1>(exec, A, io) : csr_by_threads<vectors_per_pass>(exec, A, io);
  } else {
    io.y.cols == 1 ? csr_by_lanes<1>(exec, A, io) : csr_by_lanes<vectors_per_pass>(exec, A, io);
  }
}

}  // namespace quintet::detail::spmv::generic
