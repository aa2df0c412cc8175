// What every fuzzer demands of a reader.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <quintet/error.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.hpp"

namespace quintet::fuzz {

/// Each fuzzer defines this.
void check(const std::string& bytes);

inline void require(bool holds, std::string_view claim) {
  if (holds) return;
  std::cerr << "It is not so that " << claim << '\n';
  std::abort();
}

/// What `read` returns, or nothing if it refuses with one short line that names `file`. Any
/// exception but quintet::Error escapes, and so ends the run.
template <class Read>
auto unless_refused(std::string_view file, const Read& read) -> std::optional<decltype(read())> {
  constexpr std::size_t longest_message = 2000;
  try {
    return read();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const auto is_control = [](unsigned char c) { return c < ' '; };
    require(message.find(file) != std::string_view::npos && message.size() <= longest_message &&
                std::none_of(message.begin(), message.end(), is_control),
            "this is one short line that names the file: " + std::string(message));
    return std::nullopt;
  }
}

/// Any NaN equals any other.
template <class Real>
bool same_numbers(const std::vector<Real>& left, const std::vector<Real>& right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(),
                    [](Real a, Real b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

/// Whether `bytes` are neither compressed nor an archive.
inline bool is_unpacked(const std::string& bytes) {
  std::istringstream in(bytes);
  bool keeps_size = false;
  unless_refused("file", [&] {
    detail::io::unpack(
        {in, "file", bytes.size()}, detail::io::Member::only,
        [&](const detail::io::Input& input) { keeps_size = input.size.has_value(); });
    return true;
  });
  return keeps_size;
}

/// `text` as Windows would save it.
inline std::string with_crlf(std::string_view text) {
  std::string saved;
  for (const char c : text) {
    if (c == '\n' && !saved.ends_with('\r')) saved += '\r';
    saved += c;
  }
  return saved;
}

}  // namespace quintet::fuzz
