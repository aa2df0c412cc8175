// Runs a product described on the host on any target.
#pragma once

#include <complex>
#include <quintet/spmv_options.hpp>

#include "support/target.hpp"

namespace quintet::test {

/// Which of a plan's products runs. The fused steps take Op::none and a plan.
enum class Step {
  apply,
  residual,           ///< into y
  residual_in_place,  ///< with y as b
  dot,                ///< into y, and `Problem::dot`
  relax,              ///< into y, with alpha as the weight and beta as the momentum
};

struct Problem {
  HostMatrix A;
  HostArray x;
  HostArray y;
  Op op = Op::none;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  Placement placement = Placement::by_columns;
  Step step = Step::apply;
  HostArray b = {};
  HostArray scale = {};
  HostArray* dot = nullptr;
  bool has_double_vectors = false;  ///< even with a float matrix
  bool has_aligned_rows = false;    ///< in place of `placement`: as in a LayoutRight View
  int block = 0;  ///< unless 0, A consists of such blocks, and a plan gets it in block CSR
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

  /// The same for a fused step.
  Problem problem(HostMatrix A, Step step, int vectors, std::uint64_t seed) const;

  std::vector<SpmvOptions> configurations(bool variants = false) const {
    return configurations_for(backends, variants);
  }

  ::testing::AssertionResult agrees(const Problem& problem, const SpmvOptions& options,
                                    Route route = Route::plan) const;
};

std::vector<Target> all_targets();

}  // namespace quintet::test
