// Tells a cloud's format, from its first bytes and its name.
#include <algorithm>
#include <quintet/host_cloud.hpp>

#include "io/cloud_formats.hpp"
#include "io/host_data.hpp"

namespace quintet {
namespace detail::io {
namespace {

std::size_t control_bytes_in(std::string_view bytes) {
  return std::ranges::count_if(bytes,
                               [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); });
}

/// About a tenth of binary data is control bytes. Text with a few goes to its reader, which names
/// their line.
bool is_binary(std::string_view bytes) { return control_bytes_in(bytes) > 1 + bytes.size() / 64; }

/// From the first line that is neither blank nor a # comment.
std::string_view after_comments(std::string_view bytes) {
  for (;;) {
    bytes.remove_prefix(std::min(bytes.find_first_not_of("\xEF\xBB\xBF \t\r\n"), bytes.size()));
    if (!bytes.starts_with('#')) return bytes;
    bytes.remove_prefix(std::min(bytes.find_first_of("\r\n"), bytes.size()));
  }
}

std::optional<CloudFormat> format_by_signature(std::string_view bytes) {
  if (bytes.starts_with(npy_signature)) return CloudFormat::npy;
  const std::string_view text = after_comments(bytes);
  const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n"));
  if (word.size() == 3 && lower_case(word) == "ply") return CloudFormat::ply;
  if (word == "VERSION" || word == "FIELDS") return CloudFormat::pcd;
  return std::nullopt;
}

/// Whether binary data under that name is raw, without a format to say so.
bool is_raw_by_name(const std::string& extension, const CloudOptions& options) {
  return extension == ".bin" || (extension.empty() && options.columns);
}

CloudFormat format_of(const LineReader& lines, const CloudOptions& options) {
  if (options.format != CloudFormat::automatic) return options.format;
  const std::string_view start = lines.first_bytes();
  const std::string& extension = lines.input().extension;
  if (const std::optional<CloudFormat> format = format_by_signature(start)) return *format;
  if (extension == ".bin") return CloudFormat::raw;
  lines.refuse_utf16();
  if (extension == ".ply") return CloudFormat::ply;
  if (extension == ".pcd") return CloudFormat::pcd;
  if (extension == ".npy") return CloudFormat::npy;
  if (is_raw_by_name(extension, options) && control_bytes_in(start) > 0) return CloudFormat::raw;
  if (!is_binary(start)) return CloudFormat::text;
  // Any other extension names some other format.
  const bool may_be_raw =
      extension.empty() || extension == ".raw" || extension == ".dat" || extension == ".f32";
  lines.fail(
      "the file is binary, in an unknown format", cloud_formats_hint,
      may_be_raw ? "; for raw float32 under this name, give --format raw and --columns" : "");
}

HostCloud read_any_cloud(const Input& input, const CloudOptions& options) {
  LineReader lines(input);
  if (lines.first_bytes().empty()) lines.fail("the file is empty");
  const CloudFormat format = format_of(lines, options);
  if (format == CloudFormat::ply) return read_ply(lines);
  if (format == CloudFormat::pcd) return read_pcd(lines);
  if (format == CloudFormat::npy) return read_npy(lines, options);
  if (format == CloudFormat::raw) return read_raw_cloud(lines, options);
  return read_text_cloud(lines);
}

HostCloud cloud_in(const Source& source, const CloudOptions& options) {
  if (options.columns && *options.columns < 3) {
    throw ArgumentError("a point has at least 3 columns, not ", *options.columns);
  }
  const bool may_be_raw =
      options.format == CloudFormat::raw || is_raw_by_name(extension_of(source.name), options);
  HostCloud cloud;
  naming_memory_errors(source.name, [&] {
    unpack(source, may_be_raw ? Member::none : Member::only,
           [&](const Input& input) { cloud = read_any_cloud(input, options); });
  });
  if (options.columns && *options.columns != 3 + cloud.channels) {
    throw ShapeError("the points in ", source.name, " have ", 3 + cloud.channels,
                     " columns, not the ", *options.columns, " that --columns gives");
  }
  return cloud;
}

}  // namespace
}  // namespace detail::io

std::string_view to_string(CloudFormat format) {
  constexpr auto names =
      std::to_array<std::string_view>({"automatic", "ply", "raw", "text", "pcd", "npy"});
  return names.at(static_cast<std::size_t>(format));
}

HostCloud load_cloud(std::istream& in, const std::string& name, const CloudOptions& options) {
  return detail::io::cloud_in({in, name}, options);
}

HostCloud load_cloud(const std::filesystem::path& path, const CloudOptions& options) {
  return detail::io::with_file(
      path, [&](const detail::io::Source& file) { return detail::io::cloud_in(file, options); });
}

}  // namespace quintet
