// Runs a voxelisation, a map or a convolution, described on the host, on any target.
#pragma once

#include <array>
#include <quintet/detail/conv_arrays.hpp>
#include <string>

#include "conv/clouds.hpp"
#include "support/target.hpp"

namespace quintet::test {

using detail::conv::PointType;

/// How an array lies in memory. It starts on a boundary of 128 bytes unless the name says not.
enum class Arrangement {
  by_rows,
  by_columns,
  some_columns,  ///< of longer rows, which each start on a boundary of 16 bytes
  odd_pitch,     ///< of longer rows, most of which do not
  unaligned,     ///< by rows, one element off
  with_gaps,     ///< unaligned, with no two elements side by side
};

inline constexpr std::array all_arrangements = {Arrangement::by_rows,      Arrangement::by_columns,
                                                Arrangement::some_columns, Arrangement::odd_pitch,
                                                Arrangement::unaligned,    Arrangement::with_gaps};

/// Where each element of an array of up to three ranks lies, in a buffer with room on both sides.
struct Sites {
  std::array<std::size_t, 3> extents;
  std::array<std::size_t, 3> strides = {};
  std::size_t start = 64;
  std::size_t buffer = 0;

  Sites(std::size_t planes, std::size_t rows, std::size_t cols, Arrangement arrangement);

  /// With the last rank fastest.
  std::vector<std::size_t> all() const;
};

struct PointProblem {
  Rows points;
  Rows features;
  VoxelSize voxel_size = 1;
  std::optional<std::vector<int>> batch = std::nullopt;
  PerAxis stride = 1;
  PointType type = PointType::float64;
  Arrangement arrangement = Arrangement::by_rows;
  bool skip_non_finite = false;
  VoxelOptions other_options = {};

  VoxelOptions options() const {
    VoxelOptions all = other_options;
    all.stride = stride;
    all.skip_non_finite = skip_non_finite;
    return all;
  }
};

struct Voxelised {
  Voxels voxels;
  Rows means;

  bool operator==(const Voxelised&) const = default;
};

struct BuiltMap {
  Voxels input;
  Voxels output;
  PerAxis kernel_size;
  int volume;
  std::int64_t pairs;
  std::vector<int> neighbours;
};

struct ConvProblem {
  MapProblem map;
  Rows features;
  Rows weights;
  reference::ConvEpilogue epilogue = {};
  bool is_residual_the_output = false;
  Arrangement features_lie = Arrangement::by_rows;
  Arrangement weights_lie = Arrangement::by_rows;
  Arrangement output_lies = Arrangement::by_rows;
  Arrangement epilogue_lies = Arrangement::by_rows;

  Rows expected() const;
};

struct Pooled {
  Rows output;
  Rows input_gradient;
  Rows by_batch;
};

/// Bounds on reference::relative_error.
inline constexpr double float_tolerance = 1e-5;
inline constexpr double tf32_tolerance = 2e-3;
inline constexpr double half_tolerance = 2e-3;
inline constexpr double bhalf_tolerance = 1e-2;

/// The parts of an epilogue, as bits.
enum EpiloguePart {
  with_scale = 1,
  with_bias = 2,
  with_residual = 4,
  with_relu = 8,
  with_all = 15
};

/// Each algorithm, forced.
std::vector<ConvOptions> forced_algorithms();

std::string name_of(const ConvOptions& options);
std::string name_of(const MapProblem& map);

/// An execution space, a backend and a precision. Each call fails the test if it changed an input,
/// or memory around its output.
struct ConvTarget {
  std::string name;
  bool is_gpu;
  Backend backend;
  bool allows_tf32;
  double tolerance;
  /// To the nearest value of the scalar type.
  double (*round)(double);
  Voxelised (*voxelize_on)(const PointProblem&, Backend);
  std::vector<BuiltMap> (*map_on)(const MapProblem&, Backend, int transposes);
  std::vector<Rows> (*convolve_on)(const ConvProblem&, Backend, const std::vector<ConvOptions>&);
  /// Both take the gradient of the output.
  reference::ConvGradients (*differentiate_on)(const ConvProblem&, const Rows&, const ConvOptions&);
  Pooled (*pool_on)(const ConvProblem&, const Rows&, Reduction, Backend);

  Voxelised voxelize(const PointProblem& problem) const { return voxelize_on(problem, backend); }
  BuiltMap map(const MapProblem& problem) const { return map_on(problem, backend, 0).front(); }
  /// With one map, and a layer for each of `layers`.
  std::vector<Rows> convolve(const ConvProblem& problem, std::vector<ConvOptions> layers) const;

  /// Random values that the scalar type holds exactly.
  Rows random(std::int64_t rows, std::int64_t cols, std::uint64_t seed) const;
  ConvProblem problem(MapProblem map, int inputs, int outputs, int epilogue_parts = 0) const;

  ::testing::AssertionResult agrees(const PointProblem& problem) const;
  /// The map, and what that many calls of transposed() in a row make of it.
  ::testing::AssertionResult agrees(MapProblem problem, int transposes = 0) const;
  ::testing::AssertionResult agrees(
      const ConvProblem& problem,
      const std::vector<ConvOptions>& layers = forced_algorithms()) const;
  ::testing::AssertionResult gives(
      const Rows& expected, const ConvProblem& problem,
      const std::vector<ConvOptions>& layers = forced_algorithms()) const;

  friend std::ostream& operator<<(std::ostream& out, const ConvTarget& target) {
    return out << target.name;
  }
};

std::vector<ConvTarget> conv_targets();
/// One for each space, backend and scalar type.
std::vector<ConvTarget> voxel_targets();
/// One for each space and backend, on float.
std::vector<ConvTarget> map_targets();

}  // namespace quintet::test
