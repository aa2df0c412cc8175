#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

namespace quintet::test {

/// In this mode a capture fails if anything allocates or waits.
template <class Enqueue>
void capture(cudaStream_t stream, cudaGraphExec_t& replayable, const Enqueue& enqueue) {
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  enqueue();
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiateWithFlags(&replayable, graph, 0), cudaSuccess);
  cudaGraphDestroy(graph);
}

}  // namespace quintet::test
