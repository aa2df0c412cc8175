// Voxelisation, for generic and tuned kernels alike: from points to voxels, to sort keys, and to
// the distinct voxels.
#pragma once

#include <climits>
#include <cmath>
#include <cstdint>
#include <quintet/detail/conv_arrays.hpp>
#include <type_traits>

#include "backends/common/host_device.hpp"

namespace quintet::detail::conv {

struct alignas(16) Voxel {
  int batch;
  int x;
  int y;
  int z;
};

QUINTET_FUNCTION bool operator==(const Voxel& a, const Voxel& b) {
  return a.batch == b.batch && a.x == b.x && a.y == b.y && a.z == b.z;
}

/// The batch that marks a skipped point.
inline constexpr int skipped_batch = -1;

enum class Fault { none, not_finite, out_of_range, negative_batch, off_grid };

/// The bounding box of some points' voxels, and the first invalid point among them.
struct Bounds {
  Voxel low = {INT_MAX, INT_MAX, INT_MAX, INT_MAX};
  Voxel high = {INT_MIN, INT_MIN, INT_MIN, INT_MIN};
  int faulty_point = INT_MAX;
  Fault fault = Fault::none;
  int skipped_points = 0;
  int unused = 0;  // explicit padding: initcheck reports copies of uninitialised bytes

  bool is_empty() const { return low.x > high.x; }

  QUINTET_FUNCTION void add(const Bounds& other) {
    low = {min(low.batch, other.low.batch), min(low.x, other.low.x), min(low.y, other.low.y),
           min(low.z, other.low.z)};
    high = {max(high.batch, other.high.batch), max(high.x, other.high.x), max(high.y, other.high.y),
            max(high.z, other.high.z)};
    skipped_points += other.skipped_points;
    if (other.faulty_point < faulty_point) {
      faulty_point = other.faulty_point;
      fault = other.fault;
    }
  }
};
static_assert(std::has_unique_object_representations_v<Bounds>);

/// How positions along one axis become voxels.
struct AxisCells {
  double edge;
  int stride;
  // The points outside a range are skipped.
  bool has_range = false;
  double low = 0;
  double high = 0;
  double grid_end = 0;  // in voxels; 0 if there is no grid
};

/// Writes each point's voxel.
struct Quantiser {
  Points points;
  AxisCells axes[3];
  bool skips_non_finite;
  Voxel* voxels;

  /// Takes the points first, first + step and so on, below `end`.
  QUINTET_FUNCTION Bounds quantise(Index first, Index end, Index step) const {
    Bounds bounds;
    for (Index i = first; i < end; i += step) {
      Fault fault = Fault::none;
      const int batch = points.batch.cols == 0 ? 0 : points.batch.data[i * points.batch.row_stride];
      bool is_outside = false;
      const Voxel voxel = {batch, along(position(i, 0), axes[0], fault, is_outside),
                           along(position(i, 1), axes[1], fault, is_outside),
                           along(position(i, 2), axes[2], fault, is_outside)};
      if (batch < 0) fault = Fault::negative_batch;
      if (fault == Fault::not_finite ? skips_non_finite : is_outside && batch >= 0) {
        voxels[i] = {skipped_batch, 0, 0, 0};
        ++bounds.skipped_points;
        continue;
      }
      voxels[i] = voxel;
      bounds.add({voxel, voxel, fault == Fault::none ? INT_MAX : static_cast<int>(i), fault});
    }
    return bounds;
  }

 private:
  QUINTET_FUNCTION double position(Index point, int axis) const {
    const Index at = point * points.row_stride + axis * points.col_stride;
    if (points.type == PointType::float32) return static_cast<const float*>(points.data)[at];
    if (points.type == PointType::float64) return static_cast<const double*>(points.data)[at];
    if (points.type == PointType::int32) return static_cast<const std::int32_t*>(points.data)[at];
    return static_cast<double>(static_cast<const std::int64_t*>(points.data)[at]);
  }

  // In double, which holds every int and floors their quotients exactly.
  QUINTET_FUNCTION static int along(double given, const AxisCells& axis, Fault& fault,
                                    bool& is_outside) {
    const double distance = given - axis.low;
    double cell = std::floor(axis.edge == 1 ? distance : distance / axis.edge);
    if (axis.stride > 1) cell = std::floor(cell / axis.stride) * axis.stride;
    const bool is_off_grid = axis.grid_end > 0 && (cell < 0 || cell >= axis.grid_end);
    is_outside |= axis.has_range && (is_off_grid || given >= axis.high);
    if (!is_off_grid && cell >= INT_MIN && cell <= INT_MAX) return static_cast<int>(cell);
    if (fault != Fault::not_finite) {
      fault = !std::isfinite(given) ? Fault::not_finite
              : is_off_grid         ? Fault::off_grid
                                    : Fault::out_of_range;
    }
    return 0;
  }
};

/// A voxel's linear index in a box, with z fastest. So adding an offset adds a constant to the key.
using Key = std::int64_t;
inline constexpr Key key_limit = Key{1} << 62;

struct KeyFormat {
  Index batch, x, y, z;            // the box's lowest corner
  Key batch_step, x_step, y_step;  // and z's is 1
  Key cells;
  Index scales[3] = {1, 1, 1};  // from the voxels' unit to the box's

  QUINTET_FUNCTION Key key(const Voxel& voxel) const {
    return (voxel.batch - batch) * batch_step + (voxel.x * scales[0] - x) * x_step +
           (voxel.y * scales[1] - y) * y_step + (voxel.z * scales[2] - z);
  }
};

/// Sorted words, each with its sort key in the high bits and an index in the low bits.
struct SortedIndices {
  const std::uint64_t* words = nullptr;
  int index_bits = 0;

  QUINTET_FUNCTION int at(Index i) const {
    return static_cast<int>(words[i] & ((std::uint64_t{1} << index_bits) - 1));
  }
};

/// The points, stably sorted by voxel within each part.
struct SortedPoints {
  SortedIndices points;
  Index count;
  const Voxel* voxel_at_point;
  int part_points;
  bool has_whole_keys;  // whether the words hold all bits of the keys

  QUINTET_FUNCTION bool starts_part(Index i) const {
    return static_cast<unsigned>(i) % static_cast<unsigned>(part_points) == 0;
  }

  QUINTET_FUNCTION bool starts_voxel(Index i) const {
    if (i == 0) return true;
    if (has_whole_keys) return (points.words[i] ^ points.words[i - 1]) >> points.index_bits != 0;
    return starts_part(i) || !(voxel_at_point[points.at(i)] == voxel_at_point[points.at(i - 1)]);
  }
};

/// Compacts the sorted points to their distinct voxels.
struct Numbering {
  SortedPoints sorted;
  Voxel* voxels;
  int* voxel_of_point;
  int* starts;       // CSR-like offsets of each voxel's points among the sorted ones
  int* part_starts;  // each part's first voxel, and an end

  /// Records the `i`th sorted point, before which `earlier` voxels start.
  QUINTET_FUNCTION void record(Index i, int earlier, bool starts_voxel) const {
    const int point = sorted.points.at(i);
    if (starts_voxel) {
      voxels[earlier] = sorted.voxel_at_point[point];
      starts[earlier] = static_cast<int>(i);
    }
    const int voxel = starts_voxel ? earlier : earlier - 1;
    voxel_of_point[point] = voxel;
    const int part = static_cast<int>(i) / sorted.part_points;
    if (sorted.starts_part(i)) part_starts[part] = voxel;
    if (i + 1 < sorted.count) return;
    starts[voxel + 1] = static_cast<int>(sorted.count);
    part_starts[part + 1] = voxel + 1;
  }
};

}  // namespace quintet::detail::conv
