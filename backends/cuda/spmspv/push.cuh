// The column push. A warp takes a few entries of x and shares their columns' entries among its
// lanes. Long columns are listed in pieces, for when all warps have done that.
#pragma once

#include "backends/cuda/common/ranges.cuh"
#include "backends/cuda/spmspv/kernels.hpp"

namespace quintet::detail::cuda_backend {

/// Enough columns to fill a warp's lanes once, and more only when there are no warps to spare.
template <class Ordinal, class Offset>
int columns_for_a_warp(const CsrPattern<Ordinal, Offset>& columns, Index x_size, Index warps) {
  const Index filling = warp_lanes * columns.rows / max(columns.entries, Index{1});
  return static_cast<int>(min(max(filling, ceil_div(x_size, warps)), Index{warp_lanes}));
}

template <class Updates, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void push_entry(const Updates& atomics,
                                           const spmspv::Form<Scalar, Ordinal, Offset>& A,
                                           const spmspv::Job<Scalar, Ordinal>& job, Index entry,
                                           Scalar x) {
  job.sums.add(atomics, A.lines.pattern.columns[entry],
               job.sums.ring.multiply(A.lines.values[entry], x));
}

/// For a whole warp, which takes `count` entries of x from `first_place`. Returns how many pieces
/// it has added to those `listed`. With a disorder they are not to be pushed, since repeated
/// columns may have had no room in the list.
template <class Updates, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ int push_columns(const Updates& atomics,
                                            const spmspv::Form<Scalar, Ordinal, Offset>& A,
                                            const spmspv::Job<Scalar, Ordinal>& job,
                                            Index first_place, int count, Index& listed,
                                            int& is_disordered) {
  const Index place = first_place + lane_id();
  Offset first = 0;
  Offset length = 0;
  Scalar x(0);
  if (lane_id() < count && place < job.x.size) {
    x = job.x.values[place];
    if (job.x.is_in_order(place)) {
      const Offset* column = A.lines.pattern.offsets + job.x.indices[place];
      first = column[0];
      length = column[1] - first;
    } else {
      is_disordered = 1;
    }
  }
  const int pieces =
      list_pieces(static_cast<Ordinal>(place), first, length, A.pieces, A.piece_count, listed);
  for_each_in_ranges(length > push_piece ? 0 : static_cast<int>(length),
                     [&](int owner, int i, bool exists) {
                       const Index entry = Index{from_lane(first, owner)} + i;
                       const Scalar factor = from_lane(x, owner);
                       if (exists) push_entry(atomics, A, job, entry, factor);
                     });
  return pieces;
}

/// For the whole grid, of blocks of whole pieces. A thread takes each entry of a piece.
template <class Updates, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void push_pieces(const Updates& atomics,
                                            const spmspv::Form<Scalar, Ordinal, Offset>& A,
                                            const spmspv::Job<Scalar, Ordinal>& job, Index count) {
  const auto place = static_cast<int>(threadIdx.x % push_piece);
  const Index stride = Index{gridDim.x} * (blockDim.x / push_piece);
  for (Index i = threadIdx.x / push_piece * gridDim.x + blockIdx.x; i < count; i += stride) {
    const Piece<Ordinal> piece = A.pieces[i];
    if (place < piece.length)
      push_entry(atomics, A, job, piece.first + place, job.x.values[piece.owner]);
  }
}

}  // namespace quintet::detail::cuda_backend
