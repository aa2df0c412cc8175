// Runs a product described on the host through any compiled combination of execution space and
// types. The tests are written once and not compiled for each, which keeps them quick to build.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <iosfwd>
#include <quintet/host_io.hpp>
#include <quintet/spmv_options.hpp>
#include <string>
#include <vector>

namespace quintet::test {

/// How the vectors lie in memory. Each has a stray element in front, so nothing is over-aligned.
enum class Placement { by_columns, by_rows, with_gaps };

enum class Route {
  plan,
  updated_plan,  ///< built on other values and prepared, then given the real ones
  one_shot,
};

struct Problem {
  HostMatrix A;
  HostArray x;
  HostArray y;
  Op op = Op::none;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  Placement placement = Placement::by_columns;
};

/// The automatic choice and each algorithm on each of `backends`, and with `variants` each of the
/// algorithms' parameters too.
std::vector<SpmvOptions> configurations_for(const std::vector<Backend>& backends,
                                            bool variants = false);

struct Target {
  std::string name;
  bool is_complex;
  double epsilon;
  std::vector<Backend> backends;
  /// Also fails the test if the call changed anything but the elements of y.
  HostArray (*multiply)(const Problem&, const SpmvOptions&, Route);

  /// Random vectors and scalars for A, which is made complex if the target is.
  Problem problem(HostMatrix A, Op op = Op::none, int vectors = 1, std::uint64_t seed = 0) const;

  std::vector<SpmvOptions> configurations(bool variants = false) const {
    return configurations_for(backends, variants);
  }

  ::testing::AssertionResult agrees(const Problem& problem, const SpmvOptions& options,
                                    Route route = Route::plan) const;
};

std::ostream& operator<<(std::ostream& out, const Target& target);

std::vector<Target> all_targets();

}  // namespace quintet::test

#define QUINTET_TARGET_SUITE(Name)                                                      \
  class Name : public ::testing::TestWithParam<::quintet::test::Target> {};             \
  INSTANTIATE_TEST_SUITE_P(, Name, ::testing::ValuesIn(::quintet::test::all_targets()), \
                           ::testing::PrintToStringParamName())
