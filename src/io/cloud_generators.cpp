// Test clouds. They come from a hash, not from <random>, so every platform draws the same ones.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <numbers>
#include <quintet/conv_options.hpp>
#include <quintet/host_cloud.hpp>

#include "io/host_data.hpp"
#include "primitives/hash.hpp"
#include "runtime/text.hpp"

namespace quintet {
namespace detail::io {
namespace {

HostCloud cube(Index points, std::uint64_t seed) {
  constexpr Index cells_a_point = 5;
  std::uint64_t side = 1;
  while (static_cast<Index>(side * side * side) < cells_a_point * points) ++side;

  HostCloud cloud;
  cloud.positions.reserve(3 * points);
  std::vector<bool> is_taken(side * side * side);
  for (std::uint64_t draw = 0; cloud.size() < points; ++draw) {
    const std::uint64_t cell = mix(seed, draw) % is_taken.size();
    if (is_taken[cell]) continue;
    is_taken[cell] = true;
    for (const std::uint64_t at : {cell / side / side, cell / side % side, cell % side}) {
      cloud.positions.push_back(static_cast<double>(at));
    }
  }
  return cloud;
}

using Direction = std::array<double, 3>;

/// The plane on which a coordinate has a given value, with the sensor at the origin.
struct Surface {
  int axis;
  double at;
  double reflectance;
};

/// The ground, and four walls that no ray gets past.
constexpr std::array<Surface, 5> street = {
    {{2, -1.73, 0.3}, {0, 35, 0.9}, {0, -45, 0.5}, {1, 9, 0.7}, {1, -14, 0.6}}};

struct Echo {
  double range = std::numeric_limits<double>::infinity();
  double intensity = 0;
};

Echo trace(const Direction& ray) {
  Echo nearest;
  for (const Surface& surface : street) {
    const double approach = ray[surface.axis];
    if (approach * surface.at <= 0 || surface.at / approach >= nearest.range) continue;
    nearest = {surface.at / approach, surface.reflectance * std::abs(approach)};
  }
  return nearest;
}

/// A spinning fan of beams. A small cloud is part of a turn, so that it is as dense as a real scan.
HostCloud lidar(Index points, std::uint64_t seed) {
  constexpr Index beams = 64;
  constexpr Index points_a_turn = beams * 2048;
  constexpr double degree = std::numbers::pi / 180;
  constexpr double lowest_beam = -24 * degree;
  constexpr double highest_beam = 2 * degree;
  constexpr double range_noise = 0.02;
  const double turn_a_point = 360 * degree / static_cast<double>(std::max(points, points_a_turn));

  HostCloud cloud = {1};
  cloud.positions.reserve(3 * points);
  cloud.features.reserve(points);
  for (Index i = 0; i < points; ++i) {
    const double azimuth = turn_a_point * static_cast<double>(i);
    const double elevation =
        std::lerp(lowest_beam, highest_beam, static_cast<double>(i % beams) / (beams - 1));
    const Direction ray = {std::cos(elevation) * std::cos(azimuth),
                           std::cos(elevation) * std::sin(azimuth), std::sin(elevation)};
    const Echo echo = trace(ray);
    const double error = static_cast<double>(mix(seed, i) >> 11) * 0x1p-52 - 1;
    for (const double part : ray)
      cloud.positions.push_back(part * (echo.range + range_noise * error));
    cloud.features.push_back(static_cast<float>(echo.intensity));
  }
  return cloud;
}

HostCloud cloud_of(std::string_view recipe, std::uint64_t seed) {
  const std::size_t colon = recipe.find(':');
  const std::string name = lower_case(recipe.substr(0, colon));
  const std::string size(colon == std::string_view::npos ? "" : recipe.substr(colon + 1));
  Index points = 0;
  const auto parsed = std::from_chars(size.data(), size.data() + size.size(), points);
  if ((name != "cube" && name != "lidar") || parsed.ptr != size.data() + size.size() ||
      points < 1 || points > max_cloud_size) {
    throw ArgumentError("unknown generator ", quote(recipe),
                        ": expected cube:N or lidar:N, with a whole number from 1 to ",
                        max_cloud_size);
  }
  return name == "cube" ? cube(points, seed) : lidar(points, seed);
}

}  // namespace
}  // namespace detail::io

HostCloud generate_cloud(std::string_view recipe, std::uint64_t seed) {
  return detail::naming_memory_errors(recipe, [&] { return detail::io::cloud_of(recipe, seed); });
}

}  // namespace quintet
