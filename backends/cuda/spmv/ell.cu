// ELL: a thread to a row.
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/row_sums.cuh"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using Tuning = tuning::Ell;

template <int Count, class Scalar, class Ordinal>
__global__ void __launch_bounds__(Tuning::threads)
    ell_kernel(const spmv::EllLayout<Scalar, Ordinal> A, const Operands<Scalar> io) {
  const Index row = global_thread();
  if (row >= A.pattern.rows) return;
  const auto place = A.pattern.locate(row);
  const Index pitch = A.pattern.pitch;
  const Ordinal* columns = A.pattern.columns + place.start;
  const auto column_at = [&](Index slot) { return StreamingLoads::once(columns + slot * pitch); };
  spmv::store(io, row,
              row_sums<Count, Tuning::unroll, StreamingLoads>(column_at, A.values + place.start,
                                                              pitch, place.width, io.x));
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::EllLayout<Scalar, Ordinal>& A,
                     const Operands<Scalar>& io) {
  const auto kernel = io.y.cols == 1 ? ell_kernel<1, Scalar, Ordinal>
                                     : ell_kernel<spmv::vectors_per_pass, Scalar, Ordinal>;
  return launch<Tuning::threads>(kernel, A.pattern.rows, stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                           \
  template cudaError_t multiply(cudaStream_t, const spmv::EllLayout<Scalar, Ordinal>&, \
                                const Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
