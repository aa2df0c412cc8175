#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/checksums.hpp"

namespace quintet::detail::cuda_backend {

cudaError_t run_checksums(cudaStream_t stream, const ChecksumJobs& jobs);

}  // namespace quintet::detail::cuda_backend
