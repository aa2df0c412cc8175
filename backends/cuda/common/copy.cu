#include "backends/cuda/common/copy.hpp"

#include <cstdint>

#include "backends/cuda/common/launch.cuh"

namespace quintet::detail::cuda_backend {
namespace {

template <class Word>
__global__ void copy_kernel(const void* from, void* to, Index words) {
  wait_for_earlier_launches();
  if (const Index i = global_thread(); i < words)
    static_cast<Word*>(to)[i] = static_cast<const volatile Word*>(from)[i];
}

}  // namespace

cudaError_t copy_bytes(cudaStream_t stream, const void* from, void* to, std::size_t bytes) {
  constexpr int copy_threads = 256;
  const auto address = [](const void* any) { return reinterpret_cast<std::uintptr_t>(any); };
  const bool has_words = (address(from) | address(to) | bytes) % sizeof(int) == 0;
  const auto words = static_cast<Index>(has_words ? bytes / sizeof(int) : bytes);
  return launch(has_words ? copy_kernel<int> : copy_kernel<char>,
                {words, copy_threads, 0, Start::early}, stream, from, to, words);
}

}  // namespace quintet::detail::cuda_backend
