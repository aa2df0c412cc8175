// Launch shapes of the SpMV kernels, measured on an H100 in double precision.
#pragma once

namespace quintet::detail::cuda_backend::tuning {

// `unroll` is the number of entries that a thread has in flight at once.

struct CsrVector {
  static constexpr int threads = 256;
  static constexpr int unroll = 4;
};

struct Ell {
  static constexpr int threads = 256;
  static constexpr int unroll = 4;
};

struct Sliced {
  static constexpr int threads = 128;
  static constexpr int unroll = 4;
};

struct MergePath {
  static constexpr int threads = 256;
  /// A row that would take its group of lanes more steps than this gets a whole warp.
  static constexpr int group_steps = 16;
};

struct Coo {
  static constexpr int threads = 128;
  static constexpr int unroll = 4;
};

struct Carries {
  static constexpr int threads = 256;
};

}  // namespace quintet::detail::cuda_backend::tuning
