// Runs a product described on the host on any target.
#pragma once

#include <complex>
#include <quintet/spmv_options.hpp>

#include "support/target.hpp"

namespace quintet::test {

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

struct Target : TargetTraits {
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

std::vector<Target> all_targets();

}  // namespace quintet::test
