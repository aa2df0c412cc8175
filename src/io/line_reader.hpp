// Text input by lines and fields, with errors that name the file and the line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <quintet/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace quintet::detail::io {

/// Someone else's text, shortened and with anything unprintable escaped, for an error message.
std::string quote(std::string_view text);

/// As quote, with room for the whole name of a device or a problem.
std::string quote_name(std::string_view name);

std::string lower_case(std::string_view text);

/// Throws FileError unless `path` can be read.
std::ifstream open_input(const std::filesystem::path& path);

class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  LineReader(std::istream& in, std::string name);

  /// All that has been taken from the stream, until the first line is read.
  std::string_view first_bytes() const { return chunk_; }

  /// Takes what follows the current line as it is, or returns false if there is too little.
  bool read_bytes(char* bytes, std::size_t count);

  /// Moves to the next line that is not blank, or returns false. Lines end in LF, CRLF or CR.
  bool next();

  /// The current line, split at blanks.
  const std::vector<std::string_view>& fields() const { return fields_; }
  std::string_view text() const { return line_; }
  std::int64_t line() const { return line_number_; }

  /// `what` names the field in an error.
  std::int64_t integer(std::size_t field, const char* what) const;
  double real(std::size_t field) const;
  /// Of any part of the line. `hint` ends the error for one that is not a number.
  double real(std::string_view text, const char* hint) const;

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    fail_at(line_number_ == 0 ? 1 : line_number_, cause...);
  }

  template <class... Parts>
  [[noreturn]] void fail_at(std::int64_t line_number, const Parts&... cause) const {
    throw ParseError(name_, line_number, cause...);
  }

  /// An addition to an error about the current line, if its punctuation is the likely cause.
  const char* punctuation_hint() const;

 private:
  bool read_line();
  bool refill();

  std::istream& in_;
  std::string name_;
  std::string chunk_;
  std::size_t position_ = 0;  // in chunk_
  bool after_carriage_return_ = false;
  bool has_seen_crlf_ = false;
  std::string line_;
  std::int64_t line_number_ = 0;
  std::vector<std::string_view> fields_;
};

}  // namespace quintet::detail::io
