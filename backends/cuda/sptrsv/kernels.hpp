// The tuned SpTRSV kernels. Each enqueues one launch on `stream`, and a solve takes one vector.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/common/sptrsv/sync_free.hpp"
#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

// These three need flags that have been reset, or two buffers of them that only the same solve has
// used since.

template <class Stored, class Scalar, class Ordinal, class Offset>
cudaError_t solve(cudaStream_t stream, const sptrsv::CsrLayout<Stored, Scalar, Ordinal, Offset>& A,
                  const System<Scalar>& io);

template <class Stored, class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::SlicesLayout<Stored, Scalar, Ordinal>& A,
                  const System<Scalar>& io);

template <class Stored, class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::BandsLayout<Stored, Scalar, Ordinal>& A,
                  const System<Scalar>& io);

/// Its flags need no reset.
template <class Stored, class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::LevelLayout<Stored, Scalar, Ordinal>& A,
                  const System<Scalar>& io);

/// Publishes each row's level, counted from zero, in one buffer of flags that have been reset.
template <class Ordinal, class Offset>
cudaError_t publish_levels(cudaStream_t stream, const sptrsv::Triangular<Ordinal, Offset>& triangle,
                           const sptrsv::ReadyFlags<Ordinal>& levels);

}  // namespace quintet::detail::cuda_backend
