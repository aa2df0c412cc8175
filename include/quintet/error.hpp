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

/// The base of Quintet's exceptions. `what()` gives the cause, with the numbers involved.
class Error : public std::runtime_error {
 public:
  /// Builds the message by streaming its arguments one after another.
  ///
  /// \param start the beginning of the message
  /// \param parts the rest: anything that can be written to a std::ostream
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

/// Arrays that do not describe a valid sparse matrix or vector, or a pattern that differs from the
/// one a plan was built for.
struct StructureError : Error {
  using Error::Error;
};

/// A triangle whose diagonal lacks an entry or has a zero, or a factorisation with a bad pivot.
class SingularError : public StructureError {
 public:
  /// Builds the message for a row whose diagonal entry is missing or zero.
  ///
  /// \param row the row, counted from 0
  /// \param is_missing true if it has no diagonal entry, and false if that entry is zero
  SingularError(std::int64_t row, bool is_missing)
      : SingularError(row, is_missing ? "no diagonal entry" : "a zero on the diagonal") {
    is_missing_ = is_missing;
  }

  /// Builds the message for any other fault of a row.
  ///
  /// \param row the row, counted from 0
  /// \param fault what it has, such as "a pivot of zero"
  SingularError(std::int64_t row, const char* fault)
      : StructureError("row ", row, ", counted from 0, has ", fault), row_(row) {}

  /// The first row whose diagonal entry or pivot is at fault, counted from 0.
  std::int64_t row() const noexcept { return row_; }
  /// True if that row has no diagonal entry.
  bool is_missing() const noexcept { return is_missing_; }

 private:
  std::int64_t row_;
  bool is_missing_ = false;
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

/// An allocation that failed, or that would exceed a limit set in the options.
struct OutOfMemoryError : Error {
  using Error::Error;
};

/// A call at the wrong time: on a plan that is empty, whose last update failed, or whose matrix's
/// values have changed with no update; releasing a workspace that is in use; or any call while
/// Kokkos is not running.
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
  /// Builds the message for one line of a file.
  ///
  /// \param file the name of the file or stream
  /// \param line the line, counted from 1
  /// \param cause what is wrong, as parts that are streamed one after another
  template <class... Parts>
  ParseError(std::string file, std::int64_t line, const Parts&... cause)
      : Error(file.c_str(), ':', line, ": ", cause...), file_(std::move(file)), line_(line) {}

  /// The name of the file or stream.
  const std::string& file() const noexcept { return file_; }
  /// The line at which the error was found, counted from 1.
  std::int64_t line() const noexcept { return line_; }

 private:
  std::string file_;
  std::int64_t line_;
};

}  // namespace quintet
