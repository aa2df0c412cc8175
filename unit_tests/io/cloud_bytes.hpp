// What the tests of the cloud formats share.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <quintet/error.hpp>
#include <quintet/host_cloud.hpp>
#include <sstream>

#include "support/errors.hpp"

namespace quintet::test {

/// Files, each with a phrase of its error.
using Refusals = std::vector<std::pair<std::string, std::string>>;

inline const HostCloud two_points = {1, {1.5, -2, 3, 4, 5, 600}, {0.25, 0.75}};

inline HostCloud read_cloud_bytes(const std::string& name, const std::string& bytes,
                                  const CloudOptions& options = {}) {
  std::istringstream in(bytes);
  return load_cloud(in, name, options);
}

inline std::string saved_text(const HostCloud& cloud) {
  std::ostringstream out;
  save(out, cloud);
  return out.str();
}

inline void expect_parse_errors(const std::string& name, const Refusals& refusals) {
  for (const auto& bad : refusals) {
    EXPECT_TRUE(throws<ParseError>([&] { read_cloud_bytes(name, bad.first); }, {bad.second}))
        << bad.second;
  }
}

template <class Number>
std::string bytes_of(Number value, std::endian order = std::endian::little) {
  auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(value);
  if (order != std::endian::native) std::reverse(bytes.begin(), bytes.end());
  return {bytes.begin(), bytes.end()};
}

/// One after another, each as a `Number`.
template <class Number>
std::string bytes_of_all(const std::vector<double>& values,
                         std::endian order = std::endian::little) {
  std::string bytes;
  for (const double value : values) bytes += bytes_of(static_cast<Number>(value), order);
  return bytes;
}

/// Each point's position and features in turn.
template <class Number = float>
std::string raw(const HostCloud& cloud) {
  std::vector<double> numbers;
  for (std::int64_t i = 0; i < cloud.size(); ++i) {
    for (int c = 0; c < 3; ++c) numbers.push_back(cloud.positions[3 * i + c]);
    for (int c = 0; c < cloud.channels; ++c) {
      numbers.push_back(cloud.features[i * cloud.channels + c]);
    }
  }
  return bytes_of_all<Number>(numbers);
}

}  // namespace quintet::test
