// The tuned SpMV kernels. Each enqueues one launch on `stream`.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/partitioned_layout.hpp"
#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

// Any number of vectors.

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::SpmmLayout<Ordinal, Offset>& A,
                     const spmv::Operands<Scalar>& io);

// Up to spmv::vectors_per_pass vectors.

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::CsrVectorLayout<Ordinal, Offset>& A,
                     const spmv::Operands<Scalar>& io);

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::EllLayout<Ordinal>& A,
                     const spmv::Operands<Scalar>& io);

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::SlicedLayout<Ordinal>& A,
                     const spmv::Operands<Scalar>& io);

// One vector.

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::PartitionedLayout<Scalar, Ordinal, Offset>& A,
                     const spmv::Operands<Scalar>& io);

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::MergePathLayout<Scalar, Ordinal, Offset>& A,
                     const spmv::Operands<Scalar>& io);

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::CooLayout<Scalar, Ordinal>& A,
                     const spmv::Operands<Scalar>& io);

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::Carries<Scalar, Ordinal>& carries,
                     const spmv::Operands<Scalar>& io);

}  // namespace quintet::detail::cuda_backend
