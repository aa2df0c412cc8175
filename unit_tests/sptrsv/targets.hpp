// Runs a solve described on the host on any target.
#pragma once

#include <quintet/sptrsv_options.hpp>

#include "reference/sptrsv.hpp"
#include "support/target.hpp"

namespace quintet::test {

inline constexpr std::array both_triangles = {Triangle::lower, Triangle::upper};

inline constexpr std::array all_placements = {Placement::by_columns, Placement::by_rows,
                                              Placement::with_gaps};
/// Numbers of vectors, on both sides of the widths that a kernel might take at once.
inline constexpr std::array block_widths = {0, 1, 2, 3, 4, 5, 8, 17, 33};

struct SolveProblem {
  HostMatrix A;
  HostArray b;
  Triangle triangle = Triangle::lower;
  Op op = Op::none;
  Diagonal diagonal = Diagonal::stored;
  Placement placement = Placement::by_columns;
  bool is_in_place = false;
  Storage storage = Storage::exact;

  reference::TriangularSystem system() const { return {A, b, triangle, diagonal, op}; }
};

/// The automatic choice and each algorithm, with one band and several, on each of `backends`.
std::vector<SptrsvOptions> solve_configurations(const std::vector<Backend>& backends);

/// The same for a plan that is built on solves.
template <class Options>
std::vector<Options> configurations_of(const std::vector<Backend>& backends) {
  std::vector<Options> all;
  for (const SptrsvOptions& options : solve_configurations(backends))
    all.push_back(
        {.algorithm = options.algorithm, .backend = options.backend, .bands = options.bands});
  return all;
}

std::string name_of(const SptrsvOptions& options);

template <class Options>
std::string name_of_solves(const Options& options) {
  return name_of(SptrsvOptions{
      .algorithm = options.algorithm, .backend = options.backend, .bands = options.bands});
}

/// Of a result whose matrix was stored so, on a target with that epsilon.
inline double epsilon_of(Storage storage, double epsilon) {
  return storage == Storage::float32 ? std::numeric_limits<float>::epsilon() : epsilon;
}

struct SolveTarget : TargetTraits {
  /// Takes the triangle, the diagonal and the storage from the problem. Also fails the test if the
  /// call changed anything but the elements of x.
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
