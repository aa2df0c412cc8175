#include "io/line_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace quintet::detail::io {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
bool ends_line(char c) { return c == '\n' || c == '\r'; }

constexpr std::size_t chunk_bytes = std::size_t{1} << 16;

/// Whether a whole number in an exponent's form shows that digits were cut off, as 1.23457e+06
/// does. A short one such as R's 1e+05 is exact.
bool may_be_rounded(std::string_view number, double value) {
  constexpr int fewest_digits = 5;  // MATLAB's default, and the least of any common one
  const std::string_view mantissa = number.substr(0, number.find_first_of("eEdD"));
  const auto digits = std::ranges::count_if(mantissa, is_digit);
  return digits >= fewest_digits && std::abs(value) >= std::pow(10.0, digits);
}

}  // namespace

LineReader::LineReader(Input input) : input_(std::move(input)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (refill() && chunk_.starts_with(byte_order_mark)) position_ = byte_order_mark.size();
}

void LineReader::refuse_utf16() const {
  // A byte-order mark and then two ASCII characters, since floats can start with the mark alone.
  if (chunk_.size() < 6) return;
  if ((chunk_.starts_with("\xFF\xFE") && chunk_[3] == 0 && chunk_[5] == 0) ||
      (chunk_.starts_with("\xFE\xFF") && chunk_[2] == 0 && chunk_[4] == 0)) {
    fail("the file is UTF-16 text: save it as UTF-8 or ASCII");
  }
}

bool LineReader::refill() {
  chunk_.resize(chunk_bytes);
  chunk_.resize(input_.read(chunk_.data(), chunk_bytes));
  position_ = 0;
  return !chunk_.empty();
}

bool LineReader::read_line() {
  gathered_.clear();
  while (position_ < chunk_.size() || refill()) {
    if (std::exchange(after_carriage_return_, false) && chunk_[position_] == '\n') {
      has_seen_crlf_ = true;
      ++position_;
      continue;
    }
    const auto first = chunk_.begin() + static_cast<std::ptrdiff_t>(position_);
    const auto last = std::find_if(first, chunk_.end(), ends_line);
    gathered_.append(first, last);
    position_ += static_cast<std::size_t>(last - first);
    if (gathered_.size() > longest_line) {
      fail_at(line_number_ + 1, "the line is longer than the limit of ", longest_line, " bytes");
    }
    if (last != chunk_.end()) {
      after_carriage_return_ = chunk_[position_++] == '\r';
      return true;
    }
  }
  return !gathered_.empty();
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

bool LineReader::read_bytes(std::string& bytes, std::size_t count) {
  for (bytes.clear(); bytes.size() < count;) {
    const std::size_t step = std::min(count - bytes.size(), chunk_bytes);
    bytes.resize(bytes.size() + step);
    if (!read_bytes(bytes.data() + bytes.size() - step, step)) return false;
  }
  return true;
}

bool LineReader::next_numbers(std::span<std::int64_t> integers, std::span<double> reals) {
  constexpr std::ptrdiff_t most_digits = 18;  // which cannot overflow
  // The null that ends chunk_ stops each of these loops, and is no end of a line.
  const char* at = chunk_.c_str() + position_;
  const char* const chunk_end = chunk_.c_str() + chunk_.size();
  const bool ends_crlf = after_carriage_return_ && *at == '\n';
  if (ends_crlf) ++at;
  const char* const first = at;
  const auto skip_blanks = [&] {
    while (*at == ' ' || *at == '\t') ++at;
  };
  const auto ends_field = [&] { return *at == ' ' || *at == '\t' || ends_line(*at); };

  for (std::int64_t& integer : integers) {
    skip_blanks();
    const char* const digits = at;
    std::uint64_t value = 0;
    for (; is_digit(*at); ++at) value = 10 * value + static_cast<std::uint64_t>(*at - '0');
    if (at == digits || at - digits > most_digits || !ends_field()) return false;
    integer = static_cast<std::int64_t>(value);
  }
  for (double& real : reals) {
    skip_blanks();
    const auto [end, error] = std::from_chars(at, chunk_end, real);
    at = end;
    if (error != std::errc{} || !ends_field()) return false;
  }
  skip_blanks();
  if (!ends_line(*at)) return false;

  line_ = {first, at};
  fields_.clear();
  ++line_number_;
  has_seen_crlf_ |= ends_crlf;
  after_carriage_return_ = *at == '\r';
  position_ = static_cast<std::size_t>(at + 1 - chunk_.c_str());
  return true;
}

bool LineReader::next() {
  fields_.clear();
  line_ = {};
  while (fields_.empty() && read_line()) {
    ++line_number_;
    line_ = gathered_;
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
  return line_.find_first_of(",;") == std::string_view::npos
             ? ""
             : "; separate fields by spaces or tabs, and write decimals with a point";
}

std::int64_t LineReader::integer(std::size_t field, const char* what) const {
  const std::string_view text = fields_[field];
  std::int64_t value = 0;
  const std::errc error = parse_integer(text, value);
  if (error == std::errc{}) return value;
  if (error == std::errc::result_out_of_range) {
    fail("the ", what, ' ', quote(text), " does not fit in 64 bits");
  }
  double number = 0;
  if (parse_real(text, number) != std::errc{} || std::trunc(number) != number) {
    fail("the ", what, ' ', quote(text), " is not an integer", punctuation_hint());
  }
  if (std::abs(number) >= 0x1p53 || may_be_rounded(text, number)) {
    fail("the ", what, ' ', quote(text), " may have been rounded: write it as an integer");
  }
  return static_cast<std::int64_t>(number);
}

std::int64_t LineReader::count(std::size_t field, const char* what) const {
  const std::int64_t value = integer(field, what);
  if (value < 0) fail("the ", what, " is negative: ", value);
  return value;
}

double LineReader::real(std::size_t field) const {
  double value = 0;
  if (parse_real(fields_[field], value) == std::errc{}) return value;
  return real(fields_[field], punctuation_hint());
}

double LineReader::real(std::string_view text, const char* hint) const {
  double value = 0;
  const std::errc error = parse_real(text, value);
  if (error == std::errc::result_out_of_range) {
    fail("the value ", quote(text), " is out of the range of double");
  }
  if (error != std::errc{}) fail("the value ", quote(text), " is not a number", hint);
  return value;
}

}  // namespace quintet::detail::io
