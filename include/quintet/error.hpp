// Everything Quintet throws derives from quintet::Error.
#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

namespace quintet {

namespace detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

}  // namespace detail

class Error : public std::runtime_error {
 public:
  /// The message is `parts`, streamed one after another.
  template <class... Parts>
  explicit Error(const char* start, const Parts&... parts)
      : std::runtime_error(detail::concat(start, parts...)) {}
};

/// An option or name that is out of range, unknown, or not available on this execution space.
struct ArgumentError : Error {
  using Error::Error;
};

/// Operands whose extents do not fit together.
struct ShapeError : Error {
  using Error::Error;
};

/// CSR arrays that do not describe a matrix, or not the one a plan was built for.
struct StructureError : Error {
  using Error::Error;
};

/// A triangle that cannot be solved, as a diagonal entry is missing or zero.
class SingularError : public StructureError {
 public:
  SingularError(std::int64_t row, bool is_missing)
      : StructureError("row ", row, ", counted from 0, has ",
                       is_missing ? "no diagonal entry" : "a zero on the diagonal"),
        row_(row),
        is_missing_(is_missing) {}

  /// The first such row.
  std::int64_t row() const noexcept { return row_; }
  bool is_missing() const noexcept { return is_missing_; }

 private:
  std::int64_t row_;
  bool is_missing_;
};

/// An output that shares memory with an input.
struct AliasError : Error {
  using Error::Error;
};

/// Memory or an instance on the wrong device, or a failure of the device itself.
struct DeviceError : Error {
  using Error::Error;
};

/// A size or value too large for its type.
struct OverflowError : Error {
  using Error::Error;
};

struct OutOfMemoryError : Error {
  using Error::Error;
};

/// A plan that is empty, whose last update failed, or whose matrix has changed with no update.
/// Also any call while Kokkos is not running.
struct StateError : Error {
  using Error::Error;
};

/// A file that cannot be opened, read or written, or a profile or tuning file that cannot be used.
struct FileError : Error {
  using Error::Error;
};

/// Malformed input. The message reads `file:line: cause`.
class ParseError : public Error {
 public:
  template <class... Parts>
  ParseError(std::string file, std::int64_t line, const Parts&... cause)
      : Error(file.c_str(), ':', line, ": ", cause...), file_(std::move(file)), line_(line) {}

  const std::string& file() const noexcept { return file_; }
  std::int64_t line() const noexcept { return line_; }

 private:
  std::string file_;
  std::int64_t line_;
};

}  // namespace quintet
