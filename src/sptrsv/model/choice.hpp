#pragma once

#include <quintet/sptrsv_options.hpp>

namespace quintet::detail::sptrsv {

struct Choice {
  SptrsvAlgorithm algorithm = SptrsvAlgorithm::sequential;
  int bands = 0;       // of level_bands
  int processors = 0;  // that level_slices keeps busy
};

inline bool needs_levels(SptrsvAlgorithm algorithm) {
  using enum SptrsvAlgorithm;
  return algorithm == level_schedule || algorithm == level_slices || algorithm == level_bands;
}

/// Blanking takes a launch, which is much of a small solve. So the tuned kernels give a small flags
/// a second side, which each solve pending for the next.
inline int flag_buffers(SptrsvAlgorithm algorithm, Backend backend, std::int64_t rows) {
  constexpr std::int64_t most_rows_in_cache = 1 << 19;
  if (algorithm == SptrsvAlgorithm::level_schedule) return 1;  // it waits for nothing there
  return backend == Backend::tuned && rows <= most_rows_in_cache ? 2 : 1;
}

}  // namespace quintet::detail::sptrsv
