// A compiled combination of execution space and types. A family's tests describe their problems on
// the host and are not compiled for each, which keeps them quick to build.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <ostream>
#include <quintet/host_io.hpp>
#include <quintet/options.hpp>
#include <string>
#include <vector>

namespace quintet::test {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr std::array all_ops = {Op::none, Op::transpose, Op::conjugate_transpose};

/// How the vectors lie in memory. Each has a stray element in front, so nothing is over-aligned.
enum class Placement { by_columns, by_rows, with_gaps };

enum class Route {
  plan,
  updated_plan,  ///< built on other values and prepared, then given the real ones
  one_shot,
};

inline constexpr std::array all_routes = {Route::one_shot, Route::plan, Route::updated_plan};

struct TargetTraits {
  std::string name;
  bool is_gpu;
  bool is_complex;
  double epsilon;
  std::vector<Backend> backends;

  /// Whether real files of A's kind are tested here.
  bool takes_file(const HostMatrix& A) const {
    return name.ends_with("double_col32_off32") && is_complex == A.values.is_complex;
  }

  friend std::ostream& operator<<(std::ostream& out, const TargetTraits& target) {
    return out << target.name;
  }
};

}  // namespace quintet::test

/// `targets` is a vector of a class derived from TargetTraits.
#define QUINTET_SUITE_ON(Name, targets)                                           \
  class Name : public ::testing::TestWithParam<decltype(targets)::value_type> {}; \
  INSTANTIATE_TEST_SUITE_P(, Name, ::testing::ValuesIn(targets),                  \
                           [](const auto& one) { return one.param.name; })
