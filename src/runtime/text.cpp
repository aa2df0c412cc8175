#include "runtime/text.hpp"

#include <algorithm>
#include <charconv>

namespace quintet::detail {
namespace {

/// Parses the whole of `text`. std::from_chars knows no locale, but no plus sign either.
template <class Number>
std::errc parse_whole(std::string_view text, Number& value) {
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
    if (parse_whole(written, exponent) != std::errc{}) return written.starts_with('-');
  }
  return exponent < leading - point;
}

/// With Fortran's exponents as C writes them. Fortran has D for E, and leaves the letter out where
/// the exponent has three digits, as in 4.0-120.
std::string with_plain_exponent(std::string_view number) {
  std::string plain = lower_case(number);
  std::replace(plain.begin(), plain.end(), 'd', 'e');
  const std::size_t sign = plain.find_last_of("+-");
  if (sign != std::string::npos && sign + 4 == plain.size() && plain.find('.') < sign &&
      plain[sign - 1] != 'e') {
    plain.insert(sign, 1, 'e');
  }
  return plain;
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

std::string quote_list(const std::vector<std::string_view>& names) {
  constexpr std::size_t most = 10;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) {
    list += i > 0 ? ", " : "";
    list += quote(names[i]);
  }
  return names.size() > most ? list + ", ..." : list;
}

std::errc parse_integer(std::string_view text, std::int64_t& value) {
  return parse_whole(text, value);
}

std::errc parse_real(std::string_view text, double& value) {
  if (parse_whole(text, value) == std::errc{}) return {};

  const std::string plain = with_plain_exponent(text);
  const std::errc error = parse_whole(plain, value);
  if (error != std::errc::result_out_of_range || !underflows(plain)) return error;
  // Some standard libraries refuse the subnormal numbers too.
  long double wide = 0;
  if (parse_whole(plain, wide) != std::errc{}) wide = plain.starts_with('-') ? -0.0L : 0.0L;
  value = static_cast<double>(wide);
  return {};
}

}  // namespace quintet::detail
