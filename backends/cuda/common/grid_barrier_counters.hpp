#pragma once

namespace quintet::detail::cuda_backend {

/// The totals that one grid barrier carries.
inline constexpr int barrier_sums = 3;

/// Zero before a launch's first barrier. Each turn has a line of the cache to itself.
struct GridBarrierCounters {
  struct alignas(128) Turn {
    unsigned long long totals[barrier_sums];
  };

  Turn turns[2];
};

}  // namespace quintet::detail::cuda_backend
