// What the two networks' programs share: seeded parameters, a stopwatch, and the command line.
#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <quintet/quintet.hpp>
#include <string>
#include <vector>

namespace networks {

/// Stands in for a file of trained parameters. Every execution space gets the same numbers.
class Parameters {
 public:
  /// A new View of numbers within `spread` of `centre`.
  template <class Data, class Exec, class... Extents>
  auto draw(const Exec& exec, float centre, float spread, Extents... extents) {
    Kokkos::View<Data, Kokkos::LayoutRight, typename Exec::memory_space> view("parameters",
                                                                              extents...);
    const auto mirror = Kokkos::create_mirror_view(view);
    std::generate_n(mirror.data(), mirror.size(), [&] { return centre + spread * next(); });
    exec.fence();
    Kokkos::deep_copy(view, mirror);
    return view;
  }

 private:
  /// In [-1, 1), from a linear congruential generator.
  float next() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<float>(static_cast<int>(state_ >> 40)) * 0x1p-23F - 1;
  }

  std::uint64_t state_ = 1;
};

/// Times the steps of a pass, one after another.
template <class Exec>
class Stopwatch {
 public:
  explicit Stopwatch(const Exec& exec) : exec_(exec) {
    exec_.fence();
    timer_.reset();
  }

  void lap(const std::string& step, std::int64_t voxels) {
    exec_.fence();
    laps_.push_back({step, voxels, timer_.seconds()});
    timer_.reset();
  }

  void print() const {
    double total = 0;
    std::cout << std::fixed << std::setprecision(3);
    for (const Lap& done : laps_) {
      std::cout << std::setw(12) << done.step << std::setw(12) << 1e3 * done.seconds << " ms"
                << std::setw(10) << done.voxels << " voxels\n";
      total += done.seconds;
    }
    std::cout << std::setw(12) << "total" << std::setw(12) << 1e3 * total << " ms\n"
              << std::defaultfloat;
  }

 private:
  struct Lap {
    std::string step;
    std::int64_t voxels;
    double seconds;
  };

  Exec exec_;
  Kokkos::Timer timer_;
  std::vector<Lap> laps_;
};

inline bool agree(const char* which, const std::vector<double>& xs, const std::vector<double>& ys,
                  double tolerance) {
  double distance = xs.size() == ys.size() ? 0 : HUGE_VAL;
  double size = 0;
  for (std::size_t i = 0; i < std::min(xs.size(), ys.size()); ++i) {
    if (std::isnan(xs[i] - ys[i])) distance = HUGE_VAL;
    distance = std::max(distance, std::abs(xs[i] - ys[i]));
    size = std::max(size, std::abs(ys[i]));
  }
  std::cout << which << " differ by " << distance << " in values of up to " << size << '\n';
  return std::isfinite(size) && distance <= tolerance * size;
}

inline quintet::HostCloud read_scan(const std::vector<std::string>& words) {
  const std::string source = words.empty() ? "gen:lidar:8000" : words[0];
  quintet::CloudOptions options;
  if (words.size() > 1) options.columns = std::stoi(words[1]);
  quintet::HostCloud cloud = source.starts_with("gen:") ? quintet::generate_cloud(source.substr(4))
                                                        : quintet::load_cloud(source, options);
  if (cloud.channels == 0) cloud = {1, cloud.positions, std::vector<float>(cloud.size(), 1)};
  return cloud;
}

inline bool is_small_number(const std::string& word) {
  return !word.empty() && word.size() < 6 && word.find_first_not_of("0123456789") == word.npos;
}

/// A program's `main`. run(cloud, allow_tf32) returns whether its check has passed.
template <class Run>
int run_on_scan(const char* name, int argc, char** argv, const Run& run) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::vector<std::string> words(argv + 1, argv + argc);
  const bool allow_tf32 = std::erase(words, "--tf32") > 0;
  if (words.size() > 2 || (!words.empty() && words[0].starts_with('-')) ||
      (words.size() == 2 && !is_small_number(words[1]))) {
    std::cerr << "usage: " << name << " [--tf32] [SCAN [COLUMNS]]\n";
    return 2;
  }
  try {
    if (run(read_scan(words), allow_tf32)) return 0;
    std::cerr << "the two differ by more than rounding usually does\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}

}  // namespace networks
