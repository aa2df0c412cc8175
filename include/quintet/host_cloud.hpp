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

/// A point cloud in host memory.
struct HostCloud {
  /// The number of features of each point, which may be 0.
  std::int64_t channels = 0;
  /// The x, y and z of each point, one point after another.
  std::vector<double> positions = {};
  /// The `channels` features of each point, one point after another.
  std::vector<float> features = {};

  /// The number of points.
  std::int64_t size() const { return static_cast<std::int64_t>(positions.size() / 3); }
  /// Compares the positions and features exactly, and in order.
  bool operator==(const HostCloud&) const = default;
};

/// The file format of a point cloud.
enum class CloudFormat {
  automatic,  ///< detected from the first bytes and the extension
  ply,        ///< PLY, in ASCII or binary
  raw,        ///< little-endian float32, with no header
  text,       ///< a point on each line, as in XYZ, CSV and PTS
  pcd,        ///< the Point Cloud Library's: ascii, binary or binary_compressed
  npy,        ///< a NumPy array with a row for each point
};

/// The enumerator's name, such as "ply".
///
/// \param format the value to name
std::string_view to_string(CloudFormat format);

/// The options for reading a point cloud.
struct CloudOptions {
  /// The file's format. By default it is detected.
  CloudFormat format = CloudFormat::automatic;
  /// How many numbers each point has, x, y and z included. A raw file needs it, unless it is
  /// clearly a KITTI scan: 4 columns, the last within 0 to 1. Other formats state their own, which
  /// must agree.
  std::optional<int> columns = std::nullopt;
};

/// Reads a point cloud from a stream, as the overload for a path does.
///
/// \param[in,out] in the stream, which may hold compressed data or an archive of one file
/// \param name what error messages call the stream; its extension helps to detect the format
/// \param options the format and the number of columns
/// \return the cloud
HostCloud load_cloud(std::istream& in, const std::string& name, const CloudOptions& options = {});

/// Reads a point cloud from a file. Every number of a point other than x, y and z is a feature.
///
/// \param path the file, which may be compressed or an archive of one file
/// \param options the format and the number of columns
/// \return the cloud, with its points in the file's order
/// \throws FileError, ParseError if the file cannot be read, or is malformed
/// \throws ShapeError if the file states another number of columns than the options do
HostCloud load_cloud(const std::filesystem::path& path, const CloudOptions& options = {});

/// Writes a point cloud as text that reads back exactly, with a point on each line.
///
/// \param[in,out] out the stream
/// \param[in] cloud the cloud
/// \throws FileError if the stream fails
void save(std::ostream& out, const HostCloud& cloud);

/// Writes a point cloud so that it reads back exactly: as ASCII PLY if the path ends in .ply, and
/// otherwise as text with a point on each line.
///
/// \param path the file, which is replaced atomically
/// \param[in] cloud the cloud
/// \throws ArgumentError if the extension is .bin, .pcd, .npy or that of a compressed file
/// \throws FileError if the file cannot be written
void save(const std::filesystem::path& path, const HostCloud& cloud);

/// Generates a test cloud.
///
/// \param recipe cube:N, for N distinct voxels in random order that fill a fifth of a cube, with no
///   features; or lidar:N, for N points of a scan of a street, in metres, with one feature
/// \param seed the seed of the random numbers
/// \return the cloud
/// \throws ArgumentError if the recipe is unknown, or has more than 2^29 points
HostCloud generate_cloud(std::string_view recipe, std::uint64_t seed = 0);

namespace detail {

/// Throws ShapeError unless there are three coordinates and `channels` features for each point.
void require_consistent(const HostCloud& cloud);

}  // namespace detail
}  // namespace quintet
