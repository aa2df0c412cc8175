// Several partitions in one launch, on a GPU. A whole team takes the same branch.
#pragma once

#include "backends/common/spmv/partitioned_layout.hpp"
#include "backends/common/spmv/row_sums.hpp"
#include "spmv/generic/merge_path.hpp"

namespace quintet::detail::spmv::generic {

/// The launch has no vector lanes, so a row's first thread takes all of it.
template <class Scalar, class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void multiply_csr_row(const CsrVectorLayout<Scalar, Ordinal, Offset>& A,
                                             Index thread, const Operands<Scalar>& io) {
  const auto& pattern = A.matrix.pattern;
  const Index row = A.lanes == 1 ? thread : thread / A.lanes;
  if (row >= pattern.rows || row * A.lanes != thread) return;
  store(io, row, csr_lane_sums<1>(A.matrix, row, 0, 0, io));
}

template <class Scalar, class Ordinal, class Offset>
struct PartsByTeams {
  PartitionedLayout<Scalar, Ordinal, Offset> A;
  Operands<Scalar> all_rows;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const auto& part = A.part_of(team.league_rank());
    const Index block = team.league_rank() - part.first_block;
    const Index thread = block * team.team_size() + team.team_rank();
    const Operands<Scalar> io = from_row(all_rows, part.first_row);
    switch (part.format) {
      case PartFormat::csr_vector:
        return multiply_csr_row(part.csr_vector, thread, io);
      case PartFormat::sliced_ell:
        return multiply_row<1, PlainLoads>(part.sliced_ell, thread, io);
      case PartFormat::merge_path:
        return MergeTile<Scalar, Ordinal, Offset>{part.merge_path, io, block}.multiply(team);
    }
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply(const Exec& exec, const PartitionedLayout<Scalar, Ordinal, Offset>& A,
              const Operands<Scalar>& io) {
  Kokkos::parallel_for(A.label,
                       StagedProducts<Scalar>::policy(exec, A.blocks(), A.shape.block_threads),
                       PartsByTeams<Scalar, Ordinal, Offset>{A, io});
}

}  // namespace quintet::detail::spmv::generic
