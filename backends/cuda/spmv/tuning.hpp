// Constants of the SpMV kernels, measured on an H100 in double precision. The performance model
// chooses the other kernels' block sizes.
#pragma once

namespace quintet::detail::cuda_backend::tuning {

/// How many blocks of the largest size sliced ELL asks to have resident. Three leave a thread 40
/// registers, which the compiler then spends on loads in flight: 5% faster. Wider types need more
/// than that, and sm_75 has no room for so many threads.
template <int Count, class Scalar, class Ordinal>
inline constexpr int sliced_blocks =
#if __CUDA_ARCH__ == 750
    1;
#else
    Count * sizeof(Scalar) + sizeof(Ordinal) <= sizeof(double) + sizeof(int) ? 3 : 1;
#endif

/// The same for CSR-vector and merge-path, which gain most from all 2,048 threads of a
/// multiprocessor. That leaves each 32 registers. Zero leaves it to the compiler.
template <int Count, class Scalar, class Ordinal, class Offset>
inline constexpr int csr_blocks =
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900
    Count * sizeof(Scalar) <= sizeof(double) && sizeof(Ordinal) + sizeof(Offset) == 8 ? 4 : 0;
#else
    0;
#endif

struct MergePath {
  /// A row that would take its group of lanes more steps than this gets a whole warp.
  static constexpr int group_steps = 16;
  /// On a matrix that streams from memory, more threads gain less than the cache they take from x.
  static constexpr int streaming_threads = 1280;
};

struct Coo {
  static constexpr int threads = 128;
};

struct Carries {
  static constexpr int threads = 256;
};

}  // namespace quintet::detail::cuda_backend::tuning
