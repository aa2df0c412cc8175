#include <array>
#include <charconv>
#include <cmath>
#include <ostream>
#include <quintet/error.hpp>
#include <quintet/host_cloud.hpp>

#include "io/cloud_formats.hpp"
#include "io/input.hpp"
#include "runtime/output_file.hpp"

namespace quintet {
namespace {

/// In the shortest form that reads back exactly, except that a voxel never takes an exponent.
template <class Real>
void append(std::string& line, Real value) {
  std::array<char, 32> digits{};
  char* first = digits.data();
  char* last = first + digits.size();
  const bool is_whole = std::abs(value) <= 0x1p32 && std::trunc(value) == value;
  line.append(first, is_whole ? std::to_chars(first, last, value, std::chars_format::fixed).ptr
                              : std::to_chars(first, last, value).ptr);
  line += ' ';
}

/// Readers round a number to double first, and that moves a rare float, such as 7.038531e-26, to
/// its neighbour. Such a one gets all of double's digits.
void append_feature(std::string& line, float value) {
  const std::size_t start = line.size();
  append(line, value);
  double read = 0;
  std::from_chars(line.data() + start, line.data() + line.size(), read);
  if (static_cast<float>(read) == value) return;
  line.resize(start);
  append(line, double{value});
}

void write_text(std::ostream& out, const HostCloud& cloud) {
  detail::require_consistent(cloud);
  std::string line;
  for (std::int64_t point = 0; point < cloud.size(); ++point) {
    line.clear();
    for (int axis = 0; axis < 3; ++axis) append(line, cloud.positions[3 * point + axis]);
    for (std::int64_t c = 0; c < cloud.channels; ++c)
      append_feature(line, cloud.features[point * cloud.channels + c]);
    line.back() = '\n';
    // As 0.0 1 2, it cannot be taken for a header that numbers the columns.
    if (point == 0 && line.starts_with("0 1 2") && !detail::io::has_whole_positions(cloud)) {
      line.insert(1, ".0");
    }
    if (line.size() - 1 > detail::io::LineReader::longest_line) {
      throw ArgumentError("a point with ", cloud.channels,
                          " features takes a line past the limit of ",
                          detail::io::LineReader::longest_line, " bytes");
    }
    out.write(line.data(), std::ssize(line));
  }
}

void write_ply_header(std::ostream& out, const HostCloud& cloud) {
  out << "ply\nformat ascii 1.0\nelement vertex " << std::to_string(cloud.size())
      << "\nproperty double x\nproperty double y\nproperty double z\n";
  for (std::int64_t c = 0; c < cloud.channels; ++c) {
    out << "property float feature_" << std::to_string(c) << '\n';
  }
  out << "end_header\n";
}

}  // namespace

void detail::require_consistent(const HostCloud& cloud) {
  const std::int64_t points = cloud.size();
  const std::int64_t features = std::ssize(cloud.features);
  const bool features_fit = points == 0
                                ? features == 0 && cloud.channels >= 0
                                : features % points == 0 && features / points == cloud.channels;
  if (cloud.positions.size() % 3 != 0 || !features_fit) {
    throw ShapeError("the cloud has ", cloud.positions.size(), " coordinates and ", features,
                     " features, but needs 3 and ", cloud.channels, " for each point");
  }
}

void save(std::ostream& out, const HostCloud& cloud) {
  write_text(out, cloud);
  if (!out.flush()) throw FileError("cannot write to the output stream");
}

void save(const std::filesystem::path& path, const HostCloud& cloud) {
  detail::io::require_uncompressed_name(path);
  const std::string extension = detail::io::extension_of(path);
  if (extension == ".bin" || extension == ".pcd" || extension == ".npy") {
    throw ArgumentError("clouds are saved as text or PLY, and ", path.string(),
                        " would be read back as another format: name it .txt or .ply");
  }
  detail::replace_file(path, [&](std::ostream& out) {
    if (extension == ".ply") write_ply_header(out, cloud);
    write_text(out, cloud);
  });
}

}  // namespace quintet
