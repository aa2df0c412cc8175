#include "io/line_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <utility>

namespace quintet::detail::io {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// Parses the whole of `text`. std::from_chars knows no locale, but no plus sign either.
template <class Number>
std::errc parse(std::string_view text, Number& value) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

/// Whether a number that double cannot hold is too small for it, rather than too large.
bool underflows(std::string_view number) {
  const std::string_view digits = number.substr(0, number.find('e'));
  const auto point = static_cast<std::int64_t>(std::min(digits.find('.'), digits.size()));
  const auto leading = static_cast<std::int64_t>(digits.find_first_of("123456789"));
  std::int64_t exponent = 0;
  if (digits.size() < number.size()) {
    const std::string_view written = number.substr(digits.size() + 1);
    if (parse(written, exponent) != std::errc{}) return written.starts_with('-');
  }
  return exponent < leading - point;
}

std::string quote_up_to(std::size_t longest, std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string quoted = "'";
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~') {
      quoted += c;
    } else {
      quoted += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    }
  }
  return quoted + (text.size() > longest ? "...'" : "'");
}

}  // namespace

std::string quote(std::string_view text) { return quote_up_to(40, text); }
std::string quote_name(std::string_view name) { return quote_up_to(200, name); }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::ifstream open_input(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw FileError("cannot open ", path.string(), ": ", std::strerror(errno));
  if (std::filesystem::is_directory(path)) {
    throw FileError("cannot read ", path.string(), ": it is a directory");
  }
  return in;
}

LineReader::LineReader(std::istream& in, std::string name) : in_(in), name_(std::move(name)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (refill() && chunk_.starts_with(byte_order_mark)) position_ = byte_order_mark.size();
}

bool LineReader::refill() {
  constexpr std::size_t chunk_bytes = std::size_t{1} << 16;
  chunk_.resize(chunk_bytes);
  in_.read(chunk_.data(), chunk_bytes);
  if (in_.bad()) throw FileError("cannot read ", name_);
  chunk_.resize(static_cast<std::size_t>(in_.gcount()));
  position_ = 0;
  return !chunk_.empty();
}

bool LineReader::read_line() {
  line_.clear();
  while (position_ < chunk_.size() || refill()) {
    if (std::exchange(after_carriage_return_, false) && chunk_[position_] == '\n') {
      has_seen_crlf_ = true;
      ++position_;
      continue;
    }
    const auto first = chunk_.begin() + static_cast<std::ptrdiff_t>(position_);
    const auto last = std::find_if(first, chunk_.end(), ends_line);
    line_.append(first, last);
    position_ += static_cast<std::size_t>(last - first);
    if (line_.size() > longest_line) {
      fail_at(line_number_ + 1, "the line is longer than the limit of ", longest_line, " bytes");
    }
    if (last != chunk_.end()) {
      after_carriage_return_ = chunk_[position_++] == '\r';
      return true;
    }
  }
  return !line_.empty();
}

bool LineReader::read_bytes(char* bytes, std::size_t count) {
  while (count > 0 && (position_ < chunk_.size() || refill())) {
    // Where lines end in CR alone, a line feed here is data.
    if (std::exchange(after_carriage_return_, false) && has_seen_crlf_ &&
        chunk_[position_] == '\n') {
      ++position_;
      continue;
    }
    const std::size_t copied = chunk_.copy(bytes, count, position_);
    position_ += copied;
    bytes += copied;
    count -= copied;
  }
  return count == 0;
}

bool LineReader::next() {
  fields_.clear();
  while (fields_.empty() && read_line()) {
    ++line_number_;
    auto first = std::find_if_not(line_.cbegin(), line_.cend(), is_blank);
    while (first != line_.cend()) {
      const auto last = std::find_if(first, line_.cend(), is_blank);
      fields_.emplace_back(&*first, static_cast<std::size_t>(last - first));
      first = std::find_if_not(last, line_.cend(), is_blank);
    }
  }
  return !fields_.empty();
}

const char* LineReader::punctuation_hint() const {
  return line_.find_first_of(",;") == std::string::npos
             ? ""
             : "; separate fields by spaces or tabs, and write decimals with a point";
}

std::int64_t LineReader::integer(std::size_t field, const char* what) const {
  std::int64_t value = 0;
  const std::errc error = parse(fields_[field], value);
  if (error == std::errc::result_out_of_range) {
    fail("the ", what, ' ', quote(fields_[field]), " does not fit in 64 bits");
  }
  if (error != std::errc{}) {
    fail("the ", what, ' ', quote(fields_[field]), " is not an integer", punctuation_hint());
  }
  return value;
}

double LineReader::real(std::size_t field) const {
  double value = 0;
  if (parse(fields_[field], value) == std::errc{}) return value;
  return real(fields_[field], punctuation_hint());
}

double LineReader::real(std::string_view text, const char* hint) const {
  double value = 0;
  if (parse(text, value) == std::errc{}) return value;

  // The rare forms: Fortran's exponent letter, and magnitudes beyond double's.
  std::string plain = lower_case(text);
  std::replace(plain.begin(), plain.end(), 'd', 'e');
  std::errc error = parse(plain, value);
  if (error == std::errc::result_out_of_range) {
    // Some standard libraries refuse the subnormal numbers too.
    long double wide = 0;
    if (underflows(plain)) {
      if (parse(plain, wide) == std::errc{}) return static_cast<double>(wide);
      return plain.starts_with('-') ? -0.0 : 0.0;
    }
    fail("the value ", quote(text), " is out of the range of double");
  }
  if (error != std::errc{}) {
    fail("the value ", quote(text), " is not a number", hint);
  }
  return value;
}

}  // namespace quintet::detail::io
