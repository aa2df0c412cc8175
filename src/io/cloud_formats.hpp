// The reader of each format. Memory grows with the points actually read, never with what a header
// claims.
#pragma once

#include <algorithm>
#include <cmath>
#include <quintet/conv_options.hpp>
#include <quintet/host_cloud.hpp>

#include "io/line_reader.hpp"

namespace quintet::detail::io {

/// Ends the error for a file that is in none of them.
inline constexpr const char* cloud_formats_hint =
    "; the formats that are read are PLY, PCD, NumPy's .npy, text with a point on each line (XYZ, "
    "CSV, PTS), and raw float32 named .bin";

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// The most numbers that a header may give a point.
inline constexpr std::int64_t most_point_columns = std::int64_t{1} << 20;

// Each starts with a reader that has read no line.
HostCloud read_ply(LineReader& lines);
HostCloud read_pcd(LineReader& lines);
HostCloud read_npy(LineReader& lines, const CloudOptions& options);
HostCloud read_raw_cloud(LineReader& lines, const CloudOptions& options);
HostCloud read_text_cloud(LineReader& lines);

/// Whether a first line of 0 1 2 is a point, as in a list of voxels. In any other cloud it could be
/// the numbers with which pandas heads its columns.
inline bool has_whole_positions(const HostCloud& cloud) {
  return std::ranges::all_of(cloud.positions, [](double at) { return std::trunc(at) == at; });
}

/// For a count of points in a header, at the current line.
inline void require_cloud_size(const LineReader& lines, std::int64_t points) {
  if (points > max_cloud_size) lines.fail(points, " points are past the limit of ", max_cloud_size);
}

inline bool overflows_float(double value) {
  return std::isinf(static_cast<float>(value)) && !std::isinf(value);
}

/// Turns the columns of a file into positions and features.
class CloudBuilder {
 public:
  /// `axes` are the columns of x, y and z. The others are features, but for the sorted `skipped`.
  CloudBuilder(std::size_t columns, const std::array<std::size_t, 3>& axes,
               const std::vector<std::size_t>& skipped = {})
      : axes_(axes) {
    for (std::size_t column = 0; column < columns; ++column) {
      if (std::ranges::count(axes, column) == 0 && !std::ranges::binary_search(skipped, column)) {
        features_.push_back(column);
      }
    }
    cloud_.channels = std::ssize(features_);
  }

  /// An error is reported at the current line.
  void add(const LineReader& lines, const std::vector<double>& row) {
    if (cloud_.size() == max_cloud_size) {
      lines.fail("there are more points than the limit of ", max_cloud_size);
    }
    for (const std::size_t column : features_) {
      if (overflows_float(row[column])) {
        lines.fail("the feature ", row[column], " of point ", cloud_.size() + 1,
                   " is out of the range of float");
      }
      cloud_.features.push_back(static_cast<float>(row[column]));
    }
    for (const std::size_t column : axes_) cloud_.positions.push_back(row[column]);
  }

  std::int64_t size() const { return cloud_.size(); }

  HostCloud finish() { return std::move(cloud_); }

 private:
  std::array<std::size_t, 3> axes_;
  std::vector<std::size_t> features_;
  HostCloud cloud_;
};

inline constexpr std::array<std::string_view, 3> axis_names = {"x", "y", "z"};

/// For a header at `line` that gives each column a name, in lower case. x, y and z must be among
/// them, once each.
inline CloudBuilder builder_for_names(const LineReader& lines, std::int64_t line,
                                      const std::vector<std::string_view>& names) {
  std::array<std::size_t, 3> axes{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto count = std::ranges::count(names, axis_names[axis]);
    if (count != 1) {
      lines.fail_at(line, "a point needs one number named ", axis_names[axis], ", but has ", count,
                    " among (", quote_list(names), "): name the position x, y and z");
    }
    axes[axis] = std::ranges::find(names, axis_names[axis]) - names.begin();
  }
  return {names.size(), axes};
}

}  // namespace quintet::detail::io
