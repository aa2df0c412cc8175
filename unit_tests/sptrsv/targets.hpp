// Runs a solve described on the host on any target.
#pragma once

#include <quintet/sptrsv_options.hpp>

#include "reference/sptrsv.hpp"
#include "support/target.hpp"

namespace quintet::test {

inline constexpr std::array both_triangles = {Triangle::lower, Triangle::upper};

struct SolveProblem {
  HostMatrix A;
  HostArray b;
  Triangle triangle = Triangle::lower;
  Op op = Op::none;
  Diagonal diagonal = Diagonal::stored;
  Placement placement = Placement::by_columns;
  bool is_in_place = false;

  reference::TriangularSystem system() const { return {A, b, triangle, diagonal, op}; }
};

/// The automatic choice and each algorithm, with one band and several, on each of `backends`.
std::vector<SptrsvOptions> solve_configurations(const std::vector<Backend>& backends);

std::string name_of(const SptrsvOptions& options);

struct SolveTarget : TargetTraits {
  /// Takes the triangle and the diagonal from the problem. Also fails the test if the call changed
  /// anything but the elements of x.
  HostArray (*solve)(const SolveProblem&, SptrsvOptions, Route);

  /// Random vectors for A, which is made complex if the target is.
  SolveProblem problem(HostMatrix A, Triangle triangle = Triangle::lower, Op op = Op::none,
                       int vectors = 1) const;

  /// Under every configuration.
  ::testing::AssertionResult agrees(const SolveProblem& problem, Route route = Route::plan) const {
    return agrees(problem, solve_configurations(backends), route);
  }
  ::testing::AssertionResult agrees(const SolveProblem& problem,
                                    const std::vector<SptrsvOptions>& configurations,
                                    Route route) const;
};

std::vector<SolveTarget> solve_targets();

}  // namespace quintet::test
