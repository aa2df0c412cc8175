#include "backends/cuda/common/processors.hpp"

#include <cuda.h>

#include "backends/cuda/common/launch.cuh"

namespace quintet::detail::cuda_backend {
namespace {

cudaError_t query_processors([[maybe_unused]] cudaStream_t stream, int& processors) {
#if CUDA_VERSION >= 12040  // the first with green contexts
  CUcontext context = nullptr;
  CUdevResource resource = {};
  if (cuStreamGetCtx(stream, &context) == CUDA_SUCCESS &&
      cuCtxGetDevResource(context, &resource, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS) {
    processors = static_cast<int>(resource.sm.smCount);
    return cudaSuccess;
  }
#endif
  return device_attribute(cudaDevAttrMultiProcessorCount, processors);
}

}  // namespace

cudaError_t stream_processors(cudaStream_t stream, int& processors) {
  // A stream's ID is never used again, unlike its handle.
  thread_local unsigned long long latest_stream = 0;
  thread_local int latest_processors = 0;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (const cudaError_t status = cudaStreamIsCapturing(stream, &capture)) return status;
  if (capture != cudaStreamCaptureStatusNone) return query_processors(stream, processors);
  unsigned long long id = 0;
  if (const cudaError_t status = cudaStreamGetId(stream, &id)) return status;
  if (latest_processors == 0 || id != latest_stream) {
    if (const cudaError_t status = query_processors(stream, latest_processors)) return status;
    latest_stream = id;
  }
  processors = latest_processors;
  return cudaSuccess;
}

}  // namespace quintet::detail::cuda_backend
