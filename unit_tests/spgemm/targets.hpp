// Runs a product described on the host on any target.
#pragma once

#include <quintet/report.hpp>
#include <quintet/spgemm_options.hpp>

#include "reference/spgemm.hpp"
#include "support/target.hpp"

namespace quintet::test {

struct Factors {
  HostMatrix A;
  HostMatrix B;
};

struct ProductRun {
  HostMatrix C;
  Report report;  // of the plan, if there was one
};

/// The automatic choice and each algorithm, deterministic and not, on each of `backends`.
std::vector<SpgemmOptions> product_configurations(const std::vector<Backend>& backends);

std::string name_of(const SpgemmOptions& options);

/// Each function also fails the test if the call changed anything but the result's arrays.
struct ProductTarget : TargetTraits {
  /// Route::updated_plan computes values only.
  ProductRun (*multiply)(const Factors&, const SpgemmOptions&, Route);
  /// Gives a plan factors of its size that it was not built for.
  void (*misuse)(const Factors& planned, const Factors& given, SpgemmOptions);
  HostMatrix (*transpose)(const HostMatrix&, bool conjugate, Backend, Route);

  /// Complex if the target is.
  Factors typed(Factors factors) const;

  /// Under every configuration.
  ::testing::AssertionResult agrees(const Factors& factors, Route route = Route::one_shot,
                                    std::optional<std::size_t> workspace_limit = {}) const;
  ::testing::AssertionResult gives(const Factors& factors,
                                   const reference::ExpectedProduct& expected, Route route,
                                   std::optional<std::size_t> workspace_limit = {}) const;

  ::testing::AssertionResult gives(const Factors& factors,
                                   const reference::ExpectedProduct& expected,
                                   const std::vector<SpgemmOptions>& configurations,
                                   Route route) const;
};

std::vector<ProductTarget> product_targets();

}  // namespace quintet::test
