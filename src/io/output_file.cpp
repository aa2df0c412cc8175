#include "io/output_file.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <quintet/error.hpp>
#include <random>

namespace quintet::detail::io {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, const fs::path& shown,
                const std::function<void(std::ostream&)>& write) {
  std::ofstream out(path, std::ios::binary);
  if (out) write(out);
  if (out) out.close();
  if (!out) throw FileError("cannot write ", shown.string(), ": ", std::strerror(errno));
}

}  // namespace

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::error_code ignored;
  const fs::file_status existing = fs::status(path, ignored);
  // A device or a pipe must not be renamed over.
  if (fs::exists(existing) && !fs::is_regular_file(existing)) return write_file(path, path, write);

  fs::path draft;
  try {
    const fs::path target = fs::weakly_canonical(path);  // through a link, not over it
    draft = target.parent_path() / concat(".quintet-", std::random_device()(), ".part");
    write_file(draft, path, write);
    if (fs::exists(existing)) fs::permissions(draft, existing.permissions());
    fs::rename(draft, target);
  } catch (const fs::filesystem_error& error) {
    fs::remove(draft, ignored);
    throw FileError("cannot write ", path.string(), ": ", error.code().message());
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace quintet::detail::io
