// The tuned SpTRSV kernels. Each enqueues one launch on `stream`, and a solve takes one vector.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/sptrsv/rows.hpp"
#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

// These three need a blank board, or a two-sided one that only the same solve has used since it was
// blank.

template <class Scalar, class Ordinal, class Offset>
cudaError_t solve(cudaStream_t stream, const sptrsv::RowsLayout<Scalar, Ordinal, Offset>& A,
                  const System<Scalar>& io);

template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::SlicesLayout<Scalar, Ordinal>& A,
                  const System<Scalar>& io);

template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::BandsLayout<Scalar, Ordinal>& A,
                  const System<Scalar>& io);

/// Its board may hold anything.
template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::LevelLayout<Scalar, Ordinal>& A,
                  const System<Scalar>& io);

/// Posts each rank's level, counted from zero, on a blank board of one side.
template <class Ordinal, class Offset>
cudaError_t post_levels(cudaStream_t stream, const sptrsv::Triangular<Ordinal, Offset>& triangle,
                        const sptrsv::Board<Ordinal>& levels);

}  // namespace quintet::detail::cuda_backend
