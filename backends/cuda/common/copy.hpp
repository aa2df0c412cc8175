#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace quintet::detail::cuda_backend {

/// Copies a few bytes by a kernel, which follows the one before it sooner than a copy engine would.
cudaError_t copy_bytes(cudaStream_t stream, const void* from, void* to, std::size_t bytes);

}  // namespace quintet::detail::cuda_backend
