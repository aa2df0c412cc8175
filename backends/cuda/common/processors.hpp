#pragma once

#include <cuda_runtime_api.h>

namespace quintet::detail::cuda_backend {

/// The multiprocessors that run `stream`'s kernels, and so the blocks that a cooperative launch can
/// be sure of. A green context has only some of the device's.
cudaError_t stream_processors(cudaStream_t stream, int& processors);

}  // namespace quintet::detail::cuda_backend
