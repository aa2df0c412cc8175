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
    Count * sizeof(Scalar) + sizeof(Ordinal) <= sizeof(double) + sizeof(int)       ? 3
    : Count * sizeof(Scalar) + sizeof(Ordinal) <= 2 * sizeof(double) + sizeof(int) ? 2
                                                                                   : 1;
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

/// SpMM's resident blocks, given those that leave double just enough registers.
template <int ForDouble, class Scalar>
inline constexpr int spmm_blocks =
#if __CUDA_ARCH__ == 750
    1;
#else
    sizeof(Scalar) <= sizeof(double) ? ForDouble : 1;
#endif

struct MergePath {
  /// A row that would take its group of lanes more steps than this gets a whole warp.
  static constexpr int group_steps = 16;
  /// Those resident on a matrix that streams from memory. Where it also scatters its reads of x,
  /// more threads gain less than the cache that they take from x.
  static constexpr int threads = 2048;
  static constexpr int scattered_threads = 1280;
};

struct Spmm {
  static constexpr int threads = 128;
  /// Where rows are uneven, one that would give a group of lanes more entries gets the whole block.
  static constexpr int group_entries = 64;

  /// The rows plus entries of a block there, with `group` lanes across the vectors.
  static constexpr int tile_items(int group) { return group == 1 ? 2048 : group <= 8 ? 1024 : 512; }

  /// Lanes along rows of that mean length, where vectors are stored apart.
  static constexpr int row_lanes(long long length) {
    return length <= 10 ? 1 : length <= 26 ? 2 : length <= 56 ? 4 : length <= 128 ? 8 : 32;
  }
};

struct Coo {
  static constexpr int threads = 128;
};

struct Carries {
  static constexpr int threads = 256;
};

}  // namespace quintet::detail::cuda_backend::tuning
