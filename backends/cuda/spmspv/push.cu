// The column push. A warp takes a few entries of x and shares their columns' entries among its
// lanes. Long columns are left, in pieces, to a second launch.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/ranges.cuh"
#include "backends/cuda/spmspv/kernels.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using spmspv::Form;
using spmspv::Job;

constexpr int block_threads = 256;
/// About as many as a large GPU runs at once.
constexpr Index resident_warps = 8192;

template <class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void push_entry(const Form<Scalar, Ordinal, Offset>& A,
                                           const Job<Scalar, Ordinal>& job, Index entry, Scalar x) {
  job.sums.add(Atomics(), A.lines.pattern.columns[entry],
               job.sums.ring.multiply(A.lines.values[entry], x));
}

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(block_threads)
    push_kernel(const Form<Scalar, Ordinal, Offset> A, const Job<Scalar, Ordinal> job,
                ProductStatus* status, int columns_a_warp) {
  const Index place = global_thread() / warp_lanes * columns_a_warp + lane_id();
  Offset first = 0;
  Offset length = 0;
  Scalar x(0);
  if (lane_id() < columns_a_warp && place < job.x.size) {
    x = job.x.values[place];
    if (job.x.is_in_order(place)) {
      const Offset* column = A.lines.pattern.offsets + job.x.indices[place];
      first = column[0];
      length = column[1] - first;
    } else {
      status->is_disordered = 1;
    }
  }
  list_pieces(static_cast<Ordinal>(place), first, length, A.pieces, A.piece_count, status->pieces);
  for_each_in_ranges(length > push_piece ? 0 : static_cast<int>(length),
                     [&](int owner, int i, bool exists) {
                       const Index entry = Index{from_lane(first, owner)} + i;
                       const Scalar factor = from_lane(x, owner);
                       if (exists) push_entry(A, job, entry, factor);
                     });
}

/// A thread for each entry of a piece.
template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(push_piece)
    push_pieces_kernel(const Form<Scalar, Ordinal, Offset> A, const Job<Scalar, Ordinal> job,
                       const ProductStatus* status) {
  const Index count = status->is_disordered != 0 ? 0 : status->pieces;
  for (Index i = blockIdx.x; i < count; i += gridDim.x) {
    const Piece<Ordinal> piece = A.pieces[i];
    if (static_cast<int>(threadIdx.x) < piece.length) {
      push_entry(A, job, piece.first + threadIdx.x, job.x.values[piece.owner]);
    }
  }
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t push(cudaStream_t stream, const Form<Scalar, Ordinal, Offset>& A,
                 const Job<Scalar, Ordinal>& job, ProductStatus* status) {
  // Enough columns to fill a warp's lanes once, and more only when there are warps to spare.
  const auto& pattern = A.lines.pattern;
  const Index filling = warp_lanes * pattern.rows / larger(pattern.entries, Index{1});
  const Index wanted = larger(filling, ceil_div(job.x.size, resident_warps));
  const auto columns_a_warp = static_cast<int>(smaller(wanted, Index{warp_lanes}));
  const Index threads = ceil_div(job.x.size, columns_a_warp) * warp_lanes;
  if (const cudaError_t error =
          launch(push_kernel<Scalar, Ordinal, Offset>, {threads, block_threads}, stream, A, job,
                 status, columns_a_warp)) {
    return error;
  }
  const Index piece_threads = smaller(A.piece_count * push_piece, resident_warps * warp_lanes);
  return launch(push_pieces_kernel<Scalar, Ordinal, Offset>, {piece_threads, push_piece}, stream, A,
                job, status);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                            \
  template cudaError_t push(cudaStream_t, const Form<Scalar, Ordinal, Offset>&, \
                            const Job<Scalar, Ordinal>&, ProductStatus*);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
