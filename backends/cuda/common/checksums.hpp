#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/checksums.hpp"

namespace quintet::detail::cuda_backend {

/// With `may_overlap`, the launch before it writes nothing that the jobs read.
cudaError_t run_checksums(cudaStream_t stream, const ChecksumJobs& jobs, bool may_overlap);

}  // namespace quintet::detail::cuda_backend
