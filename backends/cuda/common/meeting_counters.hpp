#pragma once

namespace quintet::detail::cuda_backend {

/// The totals that one meeting of all blocks carries.
inline constexpr int meeting_totals = 3;

/// Zero before a launch's first meeting. Each turn has a line of the cache to itself.
struct MeetingCounters {
  struct alignas(128) Turn {
    unsigned long long totals[meeting_totals];
  };

  Turn turns[2];
};

}  // namespace quintet::detail::cuda_backend
