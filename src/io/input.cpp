#include "io/input.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <quintet/error.hpp>
#include <vector>

#include "runtime/text.hpp"

namespace quintet::detail::io {
namespace {

/// libarchive's reader of a stream. To it, a file that is no archive is one with a single member.
class Unpacker {
 public:
  Unpacker(const Source& source, bool opens_archives) : source_(source) {
    archive* reader = reader_.get();
    if (reader == nullptr) throw std::bad_alloc();
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_bzip2(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_empty(reader);
    archive_read_support_format_raw(reader);
    if (opens_archives) {
      archive_read_support_format_tar(reader);
      archive_read_support_format_zip_streamable(reader);
    }
    if (archive_read_open(reader, this, nullptr, supply, nullptr) != ARCHIVE_OK) fail();
  }

  /// Moves to the next member, or returns null.
  archive_entry* next() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    // A warning is of a name that the locale cannot show.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
    return entry;
  }

  /// As Input::read, from the current member.
  std::size_t read(char* bytes, std::size_t count) {
    if (archive_format(reader_.get()) == ARCHIVE_FORMAT_EMPTY) return 0;
    const la_ssize_t got = archive_read_data(reader_.get(), bytes, count);
    if (got < 0) fail();
    return static_cast<std::size_t>(got);
  }

  /// Known once next() has been called.
  bool is_archive() const {
    const int format = archive_format(reader_.get());
    return format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY;
  }

  bool is_compressed() const { return archive_filter_count(reader_.get()) > 1; }

 private:
  static la_ssize_t supply(archive* /*reader*/, void* self, const void** block) noexcept {
    Unpacker& unpacker = *static_cast<Unpacker*>(self);
    std::istream& in = unpacker.source_.stream;
    try {
      in.read(unpacker.block_.data(), std::ssize(unpacker.block_));
    } catch (...) {  // NOLINT(bugprone-empty-catch): it must not cross C, and `in` keeps the cause
    }
    *block = unpacker.block_.data();
    return in.bad() ? ARCHIVE_FATAL : in.gcount();
  }

  [[noreturn]] void fail() const {
    if (source_.stream.bad()) throw FileError("cannot read ", source_.name);
    const char* cause = archive_error_string(reader_.get());
    throw FileError("cannot unpack ", source_.name, ", which may be damaged or cut short",
                    cause != nullptr ? ": " + quote_name(cause) : "");
  }

  const Source& source_;
  std::vector<char> block_ = std::vector<char>(std::size_t{1} << 16);
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(),
                                                                 archive_read_free};
};

/// The path of a member that could be the one to read, or else nothing. Hidden files, such as the
/// ._A.mtx that macOS adds, do not count.
std::filesystem::path candidate_path(archive_entry* entry, Member member) {
  const char* name = archive_entry_pathname(entry);
  std::filesystem::path path = name != nullptr ? name : "?";
  const bool is_candidate = archive_entry_filetype(entry) == AE_IFREG &&
                            !path.filename().string().starts_with('.') &&
                            (member != Member::matrix || extension_of(path) == ".mtx");
  if (!is_candidate) path.clear();
  return path;
}

/// Of the files of an archive that fit equally well, of which there must be one.
struct Choice {
  std::int64_t count = 0;
  std::string names;           // of the first few
  std::exception_ptr failure;  // to read the first, which matters only if that is the one
  bool is_named_like_folder = false;
};

void read_member(Unpacker& unpacker, archive_entry* entry, const Source& source, Member member,
                 const std::function<void(const Input&)>& read) {
  constexpr int most_named = 4;
  Choice choice;
  for (; entry != nullptr; entry = unpacker.next()) {
    const std::filesystem::path path = candidate_path(entry, member);
    if (path.empty()) continue;
    const bool like_folder =
        member == Member::matrix && path.stem() == path.parent_path().filename();
    if (choice.is_named_like_folder && !like_folder) continue;
    if (like_folder && !choice.is_named_like_folder) choice = {0, "", nullptr, true};

    const std::string shown = quote_name(path.string());
    if (++choice.count <= most_named) choice.names += (choice.count > 1 ? ", " : "") + shown;
    if (choice.count > 1) continue;
    try {
      read({std::bind_front(&Unpacker::read, &unpacker), concat(source.name, '(', shown, ')'),
            extension_of(path), std::nullopt});
    } catch (const ParseError&) {
      if (like_folder) throw;
      choice.failure = std::current_exception();
    }
  }
  const char* kind = member == Member::matrix ? ".mtx file" : "file";
  if (choice.count == 0) throw FileError("the archive ", source.name, " holds no ", kind);
  if (choice.count > 1) {
    throw FileError("the archive ", source.name, " holds ", choice.count, ' ', kind, "s (",
                    choice.names, choice.count > most_named ? ", ..." : "",
                    "): extract the one to read");
  }
  if (choice.failure) std::rethrow_exception(choice.failure);
}

}  // namespace

std::ifstream open_input(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw FileError("cannot open ", path.string(), ": ", std::strerror(errno));
  if (std::filesystem::is_directory(path)) {
    throw FileError("cannot read ", path.string(), ": it is a directory");
  }
  return in;
}

namespace {

bool names_compressed_file(const std::filesystem::path& name) {
  const std::string last = lower_case(name.extension().string());
  return last == ".gz" || last == ".xz" || last == ".bz2" || last == ".zst";
}

}  // namespace

void require_uncompressed_name(const std::filesystem::path& path) {
  if (!names_compressed_file(path)) return;
  throw ArgumentError("files are written as plain text, which ", path.string(),
                      " would misname: leave out ", path.extension().string());
}

std::string extension_of(const std::filesystem::path& name) {
  return lower_case((names_compressed_file(name) ? name.stem() : name).extension().string());
}

void unpack(const Source& source, Member member, const std::function<void(const Input&)>& read) {
  Unpacker unpacker(source, member != Member::none);
  archive_entry* first = unpacker.next();
  if (unpacker.is_archive()) return read_member(unpacker, first, source, member, read);
  read({std::bind_front(&Unpacker::read, &unpacker), source.name, extension_of(source.name),
        unpacker.is_compressed() ? std::nullopt : source.size});
}

}  // namespace quintet::detail::io
