// The options of voxelisation, kernel maps and convolution layers.
#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <quintet/tuning.hpp>
#include <quintet/workspace.hpp>
#include <string_view>

namespace quintet {

/// A number for each axis. A single number stands for all three.
struct PerAxis {
  /// \param all the number for every axis
  constexpr PerAxis(int all) : x(all), y(all), z(all) {}
  /// \param along_x, along_y, along_z the number for each axis
  constexpr PerAxis(int along_x, int along_y, int along_z) : x(along_x), y(along_y), z(along_z) {}

  bool operator==(const PerAxis&) const = default;

  int x;
  int y;
  int z;
};

/// Writes 3x3x1.
std::ostream& operator<<(std::ostream& out, const PerAxis& sizes);

/// A voxel's edges, in the unit of the points. A single number stands for all three.
struct VoxelSize {
  /// \param all the edge of a cube
  constexpr VoxelSize(double all) : x(all), y(all), z(all) {}
  /// \param along_x, along_y, along_z the edge along each axis
  constexpr VoxelSize(double along_x, double along_y, double along_z)
      : x(along_x), y(along_y), z(along_z) {}

  double x;
  double y;
  double z;
};

/// Writes 0.05x0.05x0.1, or one number for a cube.
std::ostream& operator<<(std::ostream& out, const VoxelSize& size);

/// The most points or voxels in a cloud.
inline constexpr std::int64_t max_cloud_size = std::int64_t{1} << 29;
/// The most offsets in a kernel.
inline constexpr int max_kernel_volume = 1024;

/// A box in the unit of the points. Its high faces are not part of it.
struct PointRange {
  std::array<double, 3> low;
  std::array<double, 3> high;
};

/// How several rows of features become one.
enum class Reduction {
  mean,
  max,    ///< which is NaN if any row's is
  first,  ///< in the order of the points, or of the voxels
  sum,
};

/// The options of `voxelize`, `make_tensor` and `Coordinates`.
struct VoxelOptions {
  /// Voxels are rounded down to multiples of this, which becomes the coordinates' stride.
  PerAxis stride = 1;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Where temporaries come from. It also lends the coordinates their memory, and reuses that once
  /// they are destroyed. Without one, each call allocates and frees.
  std::optional<Workspace> workspace = std::nullopt;
  /// Leaves out a point whose x, y or z is NaN or Inf, which is how depth cameras mark a gap.
  /// Without this, such a point is an error.
  bool skip_non_finite = false;
  /// Leaves out the points outside it, and counts voxels from its low corner.
  std::optional<PointRange> range = std::nullopt;
  /// The cells along each axis, from 0 and of `stride` voxels each, as in a dense tensor's shape. A
  /// voxel outside is an error. With a range it defaults to the nearest whole number that fills it.
  std::optional<PerAxis> grid = std::nullopt;
  /// Only the first so many of a voxel's points count in its features. With 0 all do.
  int max_points = 0;
  /// What a voxel takes from its points' features.
  Reduction reduction = Reduction::mean;
};

/// The options of `KernelMap`.
///
/// Along an axis, a kernel of size K has the offsets -((K - 1) / 2) to K / 2, times the dilation
/// and the input's stride, unless it has a `padding`. Offsets are numbered with z fastest and x
/// slowest.
struct MapOptions {
  /// The number of offsets along each axis. Their product is at most `max_kernel_volume`.
  PerAxis kernel_size = 3;
  /// The output's stride over the input's. With no padding the output is the input's voxels,
  /// rounded down to that stride. It must be 1 where the caller gives the output.
  PerAxis stride = 1;
  /// The distance between adjacent offsets, in units of the input's stride.
  PerAxis dilation = 1;
  /// The reverse of the map from the output to the input with these options: its offsets are
  /// negated, and count in the output's stride. It needs a given output, or a padding.
  bool transposed = false;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Where temporaries come from. It also lends the map its memory, and reuses that once the map is
  /// destroyed. Without one, each call allocates and frees.
  std::optional<Workspace> workspace = std::nullopt;
  /// Makes it a regular convolution, as in spconv: counted in cells, output o reads the inputs at
  /// o * stride - padding + k * dilation. Unless the outputs are given, they are all those within
  /// the grid that read anything.
  std::optional<PerAxis> padding = std::nullopt;
  /// More cells at the high end of the grid that a transposed map generates.
  PerAxis output_padding = 0;
  /// An even kernel has the offsets 0 to K - 1, as in MinkowskiEngine. It excludes a padding.
  bool even_from_zero = false;
  /// Builds the transposed map too, which `transposed` and a layer's `backward` then take.
  bool with_transposed = false;
};

/// How a View holds a layer's weights.
enum class WeightLayout {
  quintet,      ///< by offset, input and output channel; offsets have z fastest
  spconv,       ///< spconv 2: by output channel, z, y, x and input channel
  torchsparse,  ///< by offset, input and output channel; offsets have x fastest if they are odd in
                ///< number, and otherwise z
  minkowski,    ///< MinkowskiEngine: by offset, input and output channel; offsets have x fastest
};

/// What a layer applies last.
enum class Activation {
  none,
  relu,
  leaky_relu,  ///< with the epilogue's negative_slope
  gelu,        ///< x * Phi(x), with the exact normal distribution
  silu,        ///< x / (1 + exp(-x))
};

/// How a layer computes its sums.
enum class ConvAlgorithm {
  automatic,       ///< fused, unless timed tuning finds gather_scatter faster
  gather_scatter,  ///< copies the inputs of each offset together, multiplies, and adds up
  fused,           ///< one implicit GEMM, on tiles of outputs that have similar neighbours
};

/// Every algorithm that can be forced.
inline constexpr std::array conv_algorithms = {ConvAlgorithm::gather_scatter, ConvAlgorithm::fused};

/// The algorithm's name in reports, flags and tunings.
std::string_view to_string(ConvAlgorithm algorithm);

/// The options of `ConvLayer` and `conv`.
struct ConvOptions {
  /// Forces an algorithm.
  ConvAlgorithm algorithm = ConvAlgorithm::automatic;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Lets tensor cores round float features and weights to 11 significant bits.
  bool allow_tf32 = false;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where temporaries come from. It also lends the tensors that `forward` returns their memory.
  /// Without one, the layer keeps its own temporaries.
  std::optional<Workspace> workspace = std::nullopt;
  /// The layer times its candidates on the first map of each size and density.
  bool autotune = false;
  /// Where the layer looks for a saved choice, and where `autotune` saves its own.
  std::optional<Tuning> tuning = std::nullopt;
  /// The 16-byte vectors of a row that a thread of gather_scatter gathers: 1, 2, 4 or 8. With 0 the
  /// layer chooses.
  int gather_tile = 0;
  /// The same for its scatter.
  int scatter_tile = 0;
  /// How many rows of padding, for every hundred real ones, gather_scatter may add so that several
  /// offsets share a batched GEMM: 0 to 1000. Without it the layer chooses.
  std::optional<int> padding_percent = std::nullopt;
  /// The outputs of a block of the tuned fused kernel: 64, 128 or 256. With 0 the model chooses.
  int block_rows = 0;
  /// That of the weights, of later ones, and of their gradient.
  WeightLayout layout = WeightLayout::quintet;
};

}  // namespace quintet
