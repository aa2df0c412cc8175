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

}  // namespace quintet::detail::sptrsv
