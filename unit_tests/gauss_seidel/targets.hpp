// Runs a sweep described on the host on any target.
#pragma once

#include "reference/gauss_seidel.hpp"
#include "sptrsv/targets.hpp"

namespace quintet::test {

inline constexpr std::array all_sweeps = {Sweep::forward, Sweep::backward, Sweep::symmetric};

struct SweepProblem {
  HostMatrix A;
  HostArray b;
  HostArray x;
  Sweep sweep = Sweep::forward;
  double omega = 1;
  Placement placement = Placement::by_columns;
  bool is_from_zero = false;  // by `apply`, into an x that has no ghosts
};

inline std::string name_of(const GaussSeidelOptions& options) { return name_of_solves(options); }

/// A square matrix with more columns, in which each of its rows has up to `most` small entries.
HostMatrix with_ghosts(const HostMatrix& A, std::int64_t ghosts, std::int64_t most = 2);

struct SweepTarget : TargetTraits {
  /// Also fails the test if the sweep changed anything but the elements of x.
  HostArray (*sweep)(const SweepProblem&, const GaussSeidelOptions&, Route);

  /// Random vectors for A, which is made complex if the target is.
  SweepProblem problem(HostMatrix A, Sweep kind = Sweep::forward, double omega = 1,
                       int vectors = 1) const;

  std::vector<GaussSeidelOptions> configurations() const {
    return configurations_of<GaussSeidelOptions>(backends);
  }

  /// Under every configuration.
  ::testing::AssertionResult agrees(const SweepProblem& problem, Route route = Route::plan) const {
    return agrees(problem, configurations(), route);
  }
  ::testing::AssertionResult agrees(const SweepProblem& problem,
                                    const std::vector<GaussSeidelOptions>& configurations,
                                    Route route) const;
};

std::vector<SweepTarget> sweep_targets();

}  // namespace quintet::test
