#include <algorithm>
#include <bit>
#include <istream>

#include "io/cloud_formats.hpp"

namespace quintet::detail::io {
namespace {

constexpr std::int64_t default_columns = 4;
constexpr std::int64_t float_bytes = 4;

float float_at(const std::string& bytes, std::int64_t i) {
  std::uint32_t bits = 0;
  for (std::int64_t b = float_bytes - 1; b >= 0; --b) {
    bits = bits << 8 | static_cast<unsigned char>(bytes[i * float_bytes + b]);
  }
  return std::bit_cast<float>(bits);
}

/// The mean difference between numbers that lie `lag` apart, among the first `count`.
double roughness(const std::string& bytes, std::int64_t count, std::int64_t lag) {
  double sum = 0;
  for (std::int64_t i = lag; i < count; ++i) {
    const double step = std::abs(double{float_at(bytes, i)} - double{float_at(bytes, i - lag)});
    if (std::isfinite(step)) sum += step;
  }
  return sum / static_cast<double>(count - lag);
}

/// A size often divides by the default although the file has other columns. Numbers of one column
/// are more alike than those of different ones, which gives that away.
std::int64_t likely_columns(const std::string& bytes) {
  constexpr std::int64_t least_sample = 1 << 12;
  constexpr std::int64_t most_sample = 1 << 16;
  constexpr double clearly_smoother = 0.6;
  const std::int64_t floats = std::ssize(bytes) / float_bytes;
  if (floats < least_sample) return default_columns;
  const std::int64_t count = std::min(floats, most_sample);
  const double bar = clearly_smoother * roughness(bytes, count, default_columns);
  for (const std::int64_t columns : {3, 5, 6, 7, 9}) {
    if (floats % columns == 0 && roughness(bytes, count, columns) < bar) return columns;
  }
  return default_columns;
}

void require_within_limit(const std::string& name, std::uintmax_t bytes, std::int64_t width) {
  if (bytes / (width * float_bytes) > max_cloud_size) {
    throw FileError("cannot read ", name, ": it has more points than the limit of ",
                    max_cloud_size);
  }
}

void require_whole_points(const std::string& name, std::uintmax_t bytes, std::int64_t width) {
  if (bytes % (width * float_bytes) != 0) {
    throw FileError("cannot read ", name, ": its ", bytes,
                    " bytes are not a whole number of points of ", width, " floats (",
                    width * float_bytes, " bytes); give the floats of a point with --columns");
  }
}

}  // namespace

HostCloud read_raw_cloud(std::string_view start, std::istream& in, const std::string& name,
                         std::optional<int> columns, std::optional<std::uintmax_t> file_size) {
  const std::int64_t width = columns.value_or(default_columns);
  if (file_size) {
    require_within_limit(name, *file_size, width);
    require_whole_points(name, *file_size, width);
  }
  std::string bytes(start);
  std::vector<char> chunk(std::size_t{1} << 16);
  while (in.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    bytes.append(chunk.data(), static_cast<std::size_t>(in.gcount()));
    require_within_limit(name, bytes.size(), width);
  }
  if (in.bad()) throw FileError("cannot read ", name);
  require_whole_points(name, bytes.size(), width);
  if (const std::int64_t likely = columns ? width : likely_columns(bytes); likely != width) {
    throw FileError("cannot read ", name, ": it seems to have ", likely,
                    " floats a point, not the default of ", width, "; say which with --columns");
  }

  const std::int64_t points = std::ssize(bytes) / (width * float_bytes);
  HostCloud cloud = {width - 3};
  cloud.positions.reserve(3 * points);
  cloud.features.reserve(cloud.channels * points);
  for (std::int64_t first = 0; first < points * width; first += width) {
    for (std::int64_t c = 0; c < 3; ++c) cloud.positions.push_back(float_at(bytes, first + c));
    for (std::int64_t c = 3; c < width; ++c) cloud.features.push_back(float_at(bytes, first + c));
  }
  return cloud;
}

}  // namespace quintet::detail::io
