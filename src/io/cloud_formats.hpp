// The reader of each format. Memory grows with the points actually read, never with what a header
// claims.
#pragma once

#include <cmath>
#include <quintet/conv_options.hpp>
#include <quintet/host_cloud.hpp>

#include "io/line_reader.hpp"

namespace quintet::detail::io {

HostCloud read_ply(LineReader& lines);
HostCloud read_text_cloud(LineReader& lines);

/// `start` is what has been taken from `in` already. A `file_size`, where it is known, lets a file
/// be refused before it is read.
HostCloud read_raw_cloud(std::string_view start, std::istream& in, const std::string& name,
                         std::optional<int> columns, std::optional<std::uintmax_t> file_size);

inline bool overflows_float(double value) {
  return std::isinf(static_cast<float>(value)) && !std::isinf(value);
}

/// Turns the columns of a file into positions and features.
class CloudBuilder {
 public:
  /// `axes` are the columns of x, y and z. The others are features, from `first_column` on.
  CloudBuilder(std::size_t columns, const std::array<std::size_t, 3>& axes,
               std::size_t first_column = 0)
      : axes_(axes) {
    for (std::size_t column = first_column; column < columns; ++column) {
      if (column != axes[0] && column != axes[1] && column != axes[2]) features_.push_back(column);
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

  HostCloud finish() { return std::move(cloud_); }

 private:
  std::array<std::size_t, 3> axes_;
  std::vector<std::size_t> features_;
  HostCloud cloud_;
};

inline constexpr std::array<std::string_view, 3> axis_names = {"x", "y", "z"};

}  // namespace quintet::detail::io
