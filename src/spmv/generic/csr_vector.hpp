#pragma once

#include "backends/common/bits.hpp"
#include "backends/common/spmv/row_sums.hpp"
#include "primitives/load_balance.hpp"
#include "spmv/generic/blocks.hpp"
#include "spmv/generic/host_loops.hpp"

template <class Scalar, int Count>
struct Kokkos::reduction_identity<quintet::detail::spmv::Pack<Scalar, Count>> {
  KOKKOS_INLINE_FUNCTION static quintet::detail::spmv::Pack<Scalar, Count> sum() { return {}; }
};

namespace quintet::detail::spmv::generic {

/// The host form: a CPU has no lanes to share a row among.
template <class Exec, class Scalar, class Ordinal, class Offset, class Reader>
void csr_by_threads(const Exec& exec, const CsrVectorLayout<Scalar, Ordinal, Offset>& A,
                    const Reader& x, const Operands<Scalar>& io) {
  constexpr Index row_work = 3;  // in entries
  const auto& pattern = A.matrix.pattern;
  const Offset* offsets = pattern.offsets;
  for_each_balanced(
      exec, A.label, offsets, pattern.rows, pattern.entries + row_work * pattern.rows,
      [=](Index row) { return offsets[row] - offsets[0] + row_work * row; },
      [=, columns = pattern.columns, values = A.matrix.values](Index first, Index end) {
        const Operands<Scalar> own = io;  // a local copy, which stores to y cannot alias
        // A block's columns are still in cache when it is multiplied.
        const Index block_rows = own.checks.is_validated ? end - first : 128;
        for (Index start = first; start < end; start += block_rows) {
          const Index stop = min(start + block_rows, end);
          if (!has_sound_columns(columns, offsets[start], offsets[stop], own)) {
            store_not_a_number(own, start, stop);
            continue;
          }
          for (Index row = start; row < stop; ++row) {
            store(own, row, dot(columns, values, offsets[row], offsets[row + 1], x));
          }
        }
      });
}

template <int Count, class Exec, class Scalar, class Ordinal, class Offset>
void csr_by_lanes(const Exec& exec, const CsrVectorLayout<Scalar, Ordinal, Offset>& A,
                  const Operands<Scalar>& io) {
  const int lanes = lanes_that_launch(A.matrix.pattern.rows, A.shape.block_threads, A.lanes);
  const int lane_bits = countr_zero(lanes);
  const int team_rows = A.shape.block_threads / lanes;
  const auto teams = static_cast<int>(ceil_div(A.matrix.pattern.rows, team_rows));
  Kokkos::parallel_for(
      A.label, Blocks<Exec>(exec, teams, team_rows, lanes), KOKKOS_LAMBDA(const Team<Exec>& team) {
        const auto& pattern = A.matrix.pattern;
        const Index row = Index{team.league_rank()} * team_rows + team.team_rank();
        if (row >= pattern.rows) return;
        Pack<Scalar, Count> sums;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, 1 << lane_bits),
            [&](int lane, Pack<Scalar, Count>& partial) {
              partial += csr_lane_sums<Count>(A.matrix, row, lane, lane_bits, io);
            },
            sums);
        Kokkos::single(Kokkos::PerThread(team), [&] { store(io, row, sums); });
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply(const Exec& exec, const CsrVectorLayout<Scalar, Ordinal, Offset>& A,
              const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    with_csr_reader<vectors_per_pass>(A.matrix.pattern, A.shape.hints, io.x,
                                      [&](const auto& x) { csr_by_threads(exec, A, x, io); });
  } else {
    io.y.cols == 1 ? csr_by_lanes<1>(exec, A, io) : csr_by_lanes<vectors_per_pass>(exec, A, io);
  }
}

}  // namespace quintet::detail::spmv::generic
