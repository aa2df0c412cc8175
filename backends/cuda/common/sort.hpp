#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "backends/common/host_device.hpp"

namespace quintet::detail::cuda_backend {

/// A stable sort on the bits [first_bit, last_bit), which may swap `keys` and `spare`: the result
/// is in `keys`. With a null `scratch` it only sets `scratch_bytes`.
cudaError_t sort_keys(cudaStream_t stream, void* scratch, std::size_t& scratch_bytes,
                      std::uint64_t*& keys, std::uint64_t*& spare, Index count, int first_bit,
                      int last_bit);

}  // namespace quintet::detail::cuda_backend
