// Point clouds from files and generators, in plain host memory and free of Kokkos.
// <quintet/cloud_io.hpp> takes them to a device.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quintet {

struct HostCloud {
  std::int64_t channels = 0;
  std::vector<double> positions = {};  ///< x, y and z of each point
  std::vector<float> features = {};    ///< `channels` for each point

  std::int64_t size() const { return static_cast<std::int64_t>(positions.size() / 3); }
  bool operator==(const HostCloud&) const = default;
};

enum class CloudFormat {
  automatic,  ///< told from the first bytes and the name
  ply,        ///< ASCII or binary
  raw,        ///< little-endian float32, with no header
  text,       ///< a point on each line, as in XYZ, CSV and PTS
  pcd,        ///< the Point Cloud Library's: ascii, binary or binary_compressed
  npy,        ///< a NumPy array with a row for each point
};

std::string_view to_string(CloudFormat format);

struct CloudOptions {
  CloudFormat format = CloudFormat::automatic;
  /// The numbers of a point, x, y and z included. Without it a raw file must plainly be a KITTI
  /// scan: 4 columns, the last within 0 to 1. The other formats state their own, which must agree.
  std::optional<int> columns = std::nullopt;
};

/// Reads a cloud, which may be compressed or be the only file of an archive. Every number of a
/// point other than x, y and z is a feature. `name` stands for the stream in error messages, and
/// its extension counts as a file's does.
HostCloud load_cloud(std::istream& in, const std::string& name, const CloudOptions& options = {});
HostCloud load_cloud(const std::filesystem::path& path, const CloudOptions& options = {});

/// Writes text that reads back exactly: ASCII PLY, if the path ends in .ply. A file is replaced
/// whole or not at all. The extension of another format that load_cloud reads is an error.
void save(std::ostream& out, const HostCloud& cloud);
void save(const std::filesystem::path& path, const HostCloud& cloud);

/// `recipe` is cube:N, for N distinct voxels in random order that fill a fifth of a cube, with no
/// features; or lidar:N, for N points of a scan of a street, in metres, with one feature.
HostCloud generate_cloud(std::string_view recipe, std::uint64_t seed = 0);

namespace detail {

/// Throws ShapeError unless there are three coordinates and `channels` features for each point.
void require_consistent(const HostCloud& cloud);

}  // namespace detail
}  // namespace quintet
