// Words and numbers of other people's files.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace quintet::detail {

/// Someone else's text, shortened and with anything unprintable escaped, for an error message.
std::string quote(std::string_view text);

/// As quote, with room for the whole name of a device or a problem.
std::string quote_name(std::string_view name);

/// The first few of `names`, quoted, with commas between.
std::string quote_list(const std::vector<std::string_view>& names);

std::string lower_case(std::string_view text);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Parses the whole of `text`, in any locale. Returns invalid_argument or result_out_of_range if it
/// cannot.
std::errc parse_integer(std::string_view text, std::int64_t& value);

/// As parse_integer. It takes Fortran's exponents too, and a value too small for double is zero.
std::errc parse_real(std::string_view text, double& value);

}  // namespace quintet::detail
