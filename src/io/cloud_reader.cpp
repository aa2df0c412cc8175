#include <algorithm>
#include <fstream>
#include <quintet/host_cloud.hpp>

#include "io/cloud_formats.hpp"
#include "io/host_data.hpp"

namespace quintet {
namespace detail::io {
namespace {

bool is_binary(std::string_view bytes) {
  return std::any_of(bytes.begin(), bytes.end(),
                     [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); });
}

bool starts_as_ply(std::string_view bytes) {
  const std::size_t first = std::min(bytes.find_first_not_of("\xEF\xBB\xBF \t\r\n"), bytes.size());
  const std::string word = lower_case(bytes.substr(first, 4));
  return word == "ply\n" || word == "ply\r" || word == "ply " || word == "ply\t";
}

/// xz, gzip, zstd or zip.
bool is_compressed(std::string_view bytes) {
  return bytes.starts_with("\3757zXZ") || bytes.starts_with("\x1F\x8B\x08") ||
         bytes.starts_with("\x28\xB5\x2F\xFD") || bytes.starts_with("PK\x03\x04");
}

/// A byte-order mark and then two ASCII characters, since floats can start with the mark alone.
bool is_utf16(std::string_view bytes) {
  if (bytes.size() < 6) return false;
  return (bytes.starts_with("\xFF\xFE") && bytes[3] == 0 && bytes[5] == 0) ||
         (bytes.starts_with("\xFE\xFF") && bytes[2] == 0 && bytes[4] == 0);
}

CloudFormat format_of(const LineReader& lines, const std::string& name,
                      const CloudOptions& options) {
  if (options.format != CloudFormat::automatic) return options.format;
  const std::string_view start = lines.first_bytes();
  const std::string extension = lower_case(std::filesystem::path(name).extension().string());
  if (starts_as_ply(start)) return CloudFormat::ply;
  if (extension == ".bin") return CloudFormat::raw;
  if (is_compressed(start)) lines.fail("the file is compressed: decompress it first");
  if (is_utf16(start)) lines.fail("the file is UTF-16 text: save it as UTF-8 or ASCII");
  if (extension == ".ply") return CloudFormat::ply;
  if (!is_binary(start)) return CloudFormat::text;
  // Any other extension names some other format.
  if (extension.empty() && options.columns) return CloudFormat::raw;
  lines.fail("the file is neither PLY nor text; if it is raw float32, give --format raw");
}

HostCloud read_any_cloud(std::istream& in, const std::string& name, const CloudOptions& options,
                         std::optional<std::uintmax_t> file_size) {
  if (options.columns && *options.columns < 3) {
    throw ArgumentError("a point has at least 3 columns, not ", *options.columns);
  }
  LineReader lines(in, name);
  if (lines.first_bytes().empty()) lines.fail("the file is empty");
  const CloudFormat format = format_of(lines, name, options);
  if (format == CloudFormat::raw) {
    return read_raw_cloud(lines.first_bytes(), in, name, options.columns, file_size);
  }
  HostCloud cloud = format == CloudFormat::ply ? read_ply(lines) : read_text_cloud(lines);
  if (options.columns && *options.columns != 3 + cloud.channels) {
    throw ShapeError("the points in ", name, " have ", 3 + cloud.channels, " columns, not the ",
                     *options.columns, " that --columns gives");
  }
  return cloud;
}

}  // namespace
}  // namespace detail::io

std::string_view to_string(CloudFormat format) {
  constexpr std::array<std::string_view, 4> names = {"automatic", "ply", "raw", "text"};
  return names.at(static_cast<std::size_t>(format));
}

HostCloud load_cloud(std::istream& in, const std::string& name, const CloudOptions& options) {
  return detail::io::naming_memory_errors(
      name, [&] { return detail::io::read_any_cloud(in, name, options, std::nullopt); });
}

HostCloud load_cloud(const std::filesystem::path& path, const CloudOptions& options) {
  std::ifstream in = detail::io::open_input(path);
  std::error_code has_no_size;  // as a pipe has none
  const std::uintmax_t size = std::filesystem::file_size(path, has_no_size);
  return detail::io::naming_memory_errors(path.string(), [&] {
    return detail::io::read_any_cloud(in, path.string(), options,
                                      has_no_size ? std::nullopt : std::optional(size));
  });
}

}  // namespace quintet
