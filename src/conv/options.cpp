#include "conv/options.hpp"

#include <algorithm>
#include <ostream>
#include <quintet/error.hpp>

#include "model/rank.hpp"

namespace quintet {

std::ostream& operator<<(std::ostream& out, const PerAxis& sizes) {
  return out << sizes.x << 'x' << sizes.y << 'x' << sizes.z;
}

std::string_view to_string(ConvAlgorithm algorithm) {
  if (algorithm == ConvAlgorithm::automatic) return "automatic";
  if (algorithm == ConvAlgorithm::gather_scatter) return "gather_scatter";
  if (algorithm == ConvAlgorithm::fused) return "fused";
  throw ArgumentError("there is no ConvAlgorithm with the value ", static_cast<int>(algorithm));
}

namespace detail::conv {
namespace {

void require_positive(const char* name, const PerAxis& sizes) {
  if (std::min({sizes.x, sizes.y, sizes.z}) < 1) {
    throw ArgumentError(name, " is ", sizes, ", but must be at least 1 along every axis");
  }
}

template <class Values>
void require_among(const char* name, int value, const Values& values) {
  if (value == 0 || std::ranges::count(values, value) > 0) return;
  std::string list;
  for (const int allowed : values) list += concat(allowed, ", ");
  throw ArgumentError(name, " is ", value, ", but must be ", list, "or 0 for any");
}

}  // namespace

void require_valid(const VoxelOptions& options) {
  to_string(options.backend);  // refuses a value that is no Backend
  require_positive("stride", options.stride);
}

void require_valid(const MapOptions& options, bool has_output) {
  to_string(options.backend);
  require_positive("kernel_size", options.kernel_size);
  require_positive("stride", options.stride);
  require_positive("dilation", options.dilation);
  const auto [x, y, z] = options.kernel_size;
  if (static_cast<double>(x) * y * z > max_kernel_volume) {
    throw ArgumentError("kernel_size is ", options.kernel_size, ", but a kernel has at most ",
                        max_kernel_volume, " offsets");
  }
  if (has_output && options.stride != 1) {
    throw ArgumentError("stride is ", options.stride,
                        ", but must be 1 where the output's coordinates are given");
  }
  if (options.transposed && !has_output) {
    throw ArgumentError("a transposed map needs the coordinates of its output");
  }
}

void require_valid(const ConvOptions& options) {
  constexpr int most_padding = 1000;
  to_string(options.algorithm);
  to_string(options.backend);
  model::require_usable(options.profile, 1);
  require_among("gather_tile", options.gather_tile, tile_sizes);
  require_among("scatter_tile", options.scatter_tile, tile_sizes);
  require_among("block_rows", options.block_rows, block_sizes);
  if (const int padding = options.padding_percent.value_or(0);
      padding < 0 || padding > most_padding) {
    throw ArgumentError("padding_percent is ", padding, ", but must be from 0 to ", most_padding);
  }
}

}  // namespace detail::conv
}  // namespace quintet
