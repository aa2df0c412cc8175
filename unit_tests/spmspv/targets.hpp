// Runs a product with a sparse vector, described on the host, on any target.
#pragma once

#include <quintet/spmspv_options.hpp>

#include "reference/spmspv.hpp"
#include "support/target.hpp"

namespace quintet::test {

struct SparseProblem {
  HostMatrix A;
  std::vector<HostSparseVector> xs;  // for one plan, one after another
  Op op = Op::none;
  Semiring semiring = Semiring::plus_times;
  std::vector<bool> allowed = {};  // empty for no mask
  bool is_complemented = false;    // the mask is given as the complement of its complement
  bool is_enqueued = false;        // with the size of each x but the last on the device
};

/// The automatic choice and each algorithm, with tiles of each width, on each of `backends`.
std::vector<SpmspvOptions> sparse_configurations(const std::vector<Backend>& backends);

std::string name_of(const SpmspvOptions& options);

struct SparseTarget : TargetTraits {
  /// Takes the semiring from the problem. Also fails the test if a call changed anything but y.
  std::vector<HostSparseVector> (*multiply)(const SparseProblem&, SpmspvOptions, Route);

  /// Random vectors of those densities for A, which is made complex if the target is.
  SparseProblem problem(HostMatrix A, const std::vector<double>& densities, Op op = Op::none) const;

  /// Under every configuration.
  ::testing::AssertionResult agrees(const SparseProblem& problem, Route route = Route::plan,
                                    bool is_deterministic = false) const;
  ::testing::AssertionResult agrees(const SparseProblem& problem,
                                    const std::vector<SpmspvOptions>& configurations,
                                    Route route) const;
};

std::vector<SparseTarget> sparse_targets();

std::vector<Semiring> semirings_of(const SparseTarget& target);

std::vector<bool> random_mask(std::int64_t length, std::uint64_t seed);

/// `size` indices in any order, some of which repeat.
HostSparseVector jumbled_vector(std::int64_t length, std::int64_t size, bool is_complex,
                                std::uint64_t seed);

}  // namespace quintet::test
