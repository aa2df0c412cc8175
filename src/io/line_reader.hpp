// Text input by lines and fields, with errors that name the file and the line.
#pragma once

#include <cstdint>
#include <quintet/error.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.hpp"
#include "runtime/text.hpp"

namespace quintet::detail::io {

class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  explicit LineReader(Input input);

  const Input& input() const { return input_; }

  /// All that has been taken from the input, until the first line is read.
  std::string_view first_bytes() const { return chunk_; }

  /// Throws if those are UTF-16.
  void refuse_utf16() const;

  /// Takes what follows the current line as it is, or returns false if there is too little.
  bool read_bytes(char* bytes, std::size_t count);

  /// As read_bytes, into a string that grows only as the bytes arrive.
  bool read_bytes(std::string& bytes, std::size_t count);

  /// Moves to the next line that is not blank, or returns false. Lines end in LF, CRLF or CR.
  bool next();

  /// The fast way through a long file. If the next line is just these integers and then these
  /// reals, all in their usual form, reads them and moves to it. Otherwise, and now and then even
  /// so, it returns false and leaves the line to next(). It does not split the line into fields().
  bool next_numbers(std::span<std::int64_t> integers, std::span<double> reals);

  /// The current line, split at blanks.
  const std::vector<std::string_view>& fields() const { return fields_; }
  std::string_view text() const { return line_; }
  std::int64_t line() const { return line_number_; }

  /// It may be written as a real, such as 1.0e+01. `what` names the field in an error.
  std::int64_t integer(std::size_t field, const char* what) const;
  /// As integer, but not negative.
  std::int64_t count(std::size_t field, const char* what) const;
  double real(std::size_t field) const;
  /// Of any part of the line. `hint` ends the error for one that is not a number.
  double real(std::string_view text, const char* hint) const;

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    fail_at(line_number_ == 0 ? 1 : line_number_, cause...);
  }

  template <class... Parts>
  [[noreturn]] void fail_at(std::int64_t line_number, const Parts&... cause) const {
    throw ParseError(input_.name, line_number, cause...);
  }

  /// An addition to an error about the current line, if its punctuation is the likely cause.
  const char* punctuation_hint() const;

 private:
  bool read_line();
  bool refill();

  Input input_;
  std::string chunk_;
  std::size_t position_ = 0;  // in chunk_
  bool after_carriage_return_ = false;
  bool has_seen_crlf_ = false;
  std::string_view line_;  // in chunk_ or gathered_
  std::string gathered_;   // the line that read_line has read, which may span chunks
  std::int64_t line_number_ = 0;
  std::vector<std::string_view> fields_;
};

}  // namespace quintet::detail::io
