#pragma once

#include <cstdint>

#include "backends/common/host_device.hpp"

namespace quintet::detail {

/// Scrambles a pair into 64 well-mixed bits, with the finaliser of the SplitMix64 generator.
QUINTET_FUNCTION constexpr std::uint64_t mix(std::uint64_t stream, std::uint64_t counter) {
  std::uint64_t bits = stream + (counter + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

/// The `i`th of `count` <= `size` positions below `size`: a scrambled pick from each stretch, as a
/// regular one could fall into step with a grid.
QUINTET_FUNCTION constexpr Index sample_position(Index i, Index count, Index size) {
  const Index first = i * size / count;
  const auto stretch = static_cast<std::uint64_t>((i + 1) * size / count - first);
  return first +
         static_cast<Index>(mix(static_cast<std::uint64_t>(size), static_cast<std::uint64_t>(i)) %
                            stretch);
}

}  // namespace quintet::detail
