#include "runtime/output_file.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>
#include <fstream>
#include <quintet/error.hpp>
#include <random>

namespace quintet::detail {
namespace {

namespace fs = std::filesystem;

// What a signal handler may read. A draft that has been renamed stays here, harmlessly.
std::atomic<bool> notes_drafts = false;
std::atomic<bool> has_latest_draft = false;
std::array<char, PATH_MAX> latest_draft;

void note_draft(const std::string& draft) {
  if (!notes_drafts || draft.size() >= latest_draft.size()) return;
  has_latest_draft = false;
  latest_draft[draft.copy(latest_draft.data(), draft.size())] = '\0';
  has_latest_draft = true;
}

void remove_draft_and_end(int signal) {
  if (has_latest_draft) unlink(latest_draft.data());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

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
    note_draft(draft.string());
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

void remove_drafts_on_signals() {
  notes_drafts = true;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(signal, remove_draft_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

bool holds_data(const fs::path& path) {
  std::error_code error;  // of a file that cannot be written either, which then says why
  return fs::is_regular_file(path, error) && !file_behind(path).empty() &&
         fs::file_size(path, error) > 0;
}

}  // namespace quintet::detail
