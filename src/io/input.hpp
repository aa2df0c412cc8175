// The bytes of a file or a stream, unpacked by libarchive if they are compressed or in an archive.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <string>

namespace quintet::detail::io {

/// Throws FileError unless `path` can be read.
std::ifstream open_input(const std::filesystem::path& path);

/// Throws ArgumentError for a name such as A.mtx.gz, since files are written as plain text.
void require_uncompressed_name(const std::filesystem::path& path);

/// In lower case, and from before that of any compression: .ply for scan.PLY.gz.
std::string extension_of(const std::filesystem::path& name);

/// A file or a stream as it is stored.
struct Source {
  std::istream& stream;
  std::string name;
  std::optional<std::uintmax_t> size = std::nullopt;  // which a pipe lacks
};

/// Returns read(source), for the file at `path`.
template <class Read>
auto with_file(const std::filesystem::path& path, const Read& read) {
  std::ifstream stream = open_input(path);
  std::error_code has_no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, has_no_size);
  return read(Source{stream, path.string(), has_no_size ? std::nullopt : std::optional(size)});
}

/// What a source unpacks to.
struct Input {
  /// Fills a buffer of that size and returns the bytes that it got, which are fewer only at the
  /// end.
  std::function<std::size_t(char*, std::size_t)> read;
  std::string name;                    // for errors
  std::string extension;               // as extension_of gives it
  std::optional<std::uintmax_t> size;  // known only for a file that is not packed
};

/// Which file of a tar or zip archive is read.
enum class Member {
  matrix,  ///< the .mtx that is named like its folder, as SuiteSparse's is, or else the only .mtx
  only,    ///< the only file
  none,    ///< The source is taken for no archive: zeros at its start would pass for an empty tar.
};

/// Calls `read` on the unpacked bytes. An archive is read in one pass, so `read` may be called
/// first for a file that a later one supersedes: the last call counts.
void unpack(const Source& source, Member member, const std::function<void(const Input&)>& read);

}  // namespace quintet::detail::io
