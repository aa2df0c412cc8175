// The tuned SpMV kernels. Each enqueues one launch on `stream`.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/partitioned_layout.hpp"
#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

// Up to spmv::vectors_per_pass vectors.

template <class Stored, class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::CsrVectorLayout<Stored, Ordinal, Offset>& A,
                     const Operands<Scalar>& io);

template <class Stored, class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::EllLayout<Stored, Ordinal>& A,
                     const Operands<Scalar>& io);

template <class Stored, class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::SlicedLayout<Stored, Ordinal>& A,
                     const Operands<Scalar>& io);

// One vector.

template <class Stored, class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream,
                     const spmv::PartitionedLayout<Stored, Scalar, Ordinal, Offset>& A,
                     const Operands<Scalar>& io);

template <class Stored, class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream,
                     const spmv::MergePathLayout<Stored, Scalar, Ordinal, Offset>& A,
                     const Operands<Scalar>& io);

template <class Stored, class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::CooLayout<Stored, Scalar, Ordinal>& A,
                     const Operands<Scalar>& io);

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::Carries<Scalar, Ordinal>& carries,
                     const Operands<Scalar>& io);

}  // namespace quintet::detail::cuda_backend
