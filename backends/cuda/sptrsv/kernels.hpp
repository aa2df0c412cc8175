// The tuned kernels of the triangular solve and of ILU(0). Each enqueues one launch on `stream`.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/sptrsv/elimination.hpp"
#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/common/sptrsv/sync_free.hpp"
#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

// These three need flags that have been reset, or for one vector two buffers of them that only the
// same solve has used since.

template <class Scalar, class Ordinal, class Offset>
cudaError_t solve(cudaStream_t stream, const sptrsv::CsrLayout<Scalar, Ordinal, Offset>& A,
                  const sptrsv::Exchange<Scalar>& exchange);

template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::SlicesLayout<Scalar, Ordinal>& A,
                  const sptrsv::Exchange<Scalar>& exchange);

template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::BandsLayout<Scalar, Ordinal>& A,
                  const sptrsv::Exchange<Scalar>& exchange);

/// Its flags need no reset.
template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::LevelLayout<Scalar, Ordinal>& A,
                  const sptrsv::Exchange<Scalar>& exchange);

/// The factors and their ticket counter must have been reset.
template <class Scalar, class Ordinal, class Offset>
cudaError_t factor(cudaStream_t stream, const sptrsv::Elimination<Scalar, Ordinal, Offset>& job);

/// Publishes each row's level, counted from zero, in one buffer of flags that have been reset.
template <class Ordinal, class Offset>
cudaError_t publish_levels(cudaStream_t stream, const sptrsv::Triangular<Ordinal, Offset>& triangle,
                           const sptrsv::ReadyFlags<Ordinal>& levels);

}  // namespace quintet::detail::cuda_backend
