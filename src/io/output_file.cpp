#include "io/output_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <quintet/error.hpp>
#include <random>

namespace quintet::detail::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, const std::string& cause) {
  throw FileError("cannot write ", path.string(), ": ", cause);
}

/// Appends, so that a stream which the caller has redirected keeps what it holds.
void write_file(const fs::path& path, const fs::path& shown,
                const std::function<void(std::ostream&)>& write) {
  std::ofstream out(path, std::ios::binary | std::ios::app);
  if (out) write(out);
  if (out) out.close();
  if (!out) fail(shown, std::strerror(errno));
}

/// The file behind any links, whether or not it exists. Empty for an open descriptor such as
/// /dev/stdout, which is a link in /proc.
fs::path file_behind(fs::path path) {
  while (fs::is_symlink(path)) {
    const fs::path folder = fs::canonical(fs::absolute(path).parent_path());
    if (folder.string().starts_with("/proc/")) return {};
    path = folder / fs::read_symlink(path);
  }
  return path;
}

}  // namespace

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::error_code ignored;
  fs::path draft;
  try {
    const fs::file_status existing = fs::status(path);  // throws on a loop of links
    const fs::path target = file_behind(path);
    // A stream, a device or a pipe must not be renamed over.
    if (target.empty() || (fs::exists(existing) && !fs::is_regular_file(existing))) {
      return write_file(path, path, write);
    }
    if (fs::exists(existing) && access(target.c_str(), W_OK) != 0) fail(path, std::strerror(errno));
    draft = target.parent_path() / concat(".quintet-", std::random_device()(), ".part");
    write_file(draft, path, write);
    if (fs::exists(existing)) fs::permissions(draft, existing.permissions());
    fs::rename(draft, target);
  } catch (const fs::filesystem_error& error) {
    fs::remove(draft, ignored);
    fail(path, error.code().message());
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
}

bool holds_data(const fs::path& path) {
  std::error_code error;  // of a file that cannot be written either, which then says why
  return fs::is_regular_file(path, error) && !file_behind(path).empty() &&
         fs::file_size(path, error) > 0;
}

}  // namespace quintet::detail::io
