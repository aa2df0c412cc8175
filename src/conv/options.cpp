#include "conv/options.hpp"

#include <algorithm>
#include <ostream>
#include <quintet/error.hpp>

#include "model/option_checks.hpp"

namespace quintet {

std::ostream& operator<<(std::ostream& out, const PerAxis& sizes) {
  return out << sizes.x << 'x' << sizes.y << 'x' << sizes.z;
}

std::ostream& operator<<(std::ostream& out, const VoxelSize& size) {
  if (size.x == size.y && size.y == size.z) return out << size.x;
  return out << size.x << 'x' << size.y << 'x' << size.z;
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
  require_common(options);
  require_among("gather_tile", options.gather_tile, tile_sizes);
  require_among("scatter_tile", options.scatter_tile, tile_sizes);
  require_among("block_rows", options.block_rows, block_sizes);
  require_within("padding_percent", options.padding_percent.value_or(0), most_padding);
}

}  // namespace detail::conv
}  // namespace quintet
