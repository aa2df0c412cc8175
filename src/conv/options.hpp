// Each throws ArgumentError unless the options are usable.
#pragma once

#include <array>
#include <quintet/conv_options.hpp>

namespace quintet::detail::conv {

inline constexpr std::array tile_sizes = {1, 2, 4, 8};
inline constexpr std::array block_sizes = {64, 128, 256};

void require_valid(const VoxelOptions& options);
void require_valid(const MapOptions& options, bool has_output);
void require_valid(const ConvOptions& options);

}  // namespace quintet::detail::conv
