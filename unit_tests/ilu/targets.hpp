// Factors and solves a problem described on the host on any target.
#pragma once

#include "reference/ilu.hpp"
#include "sptrsv/targets.hpp"

namespace quintet::test {

inline constexpr std::array both_factorizations = {Factorization::ilu0, Factorization::ic0};

struct IluProblem {
  HostMatrix A;
  HostArray r;
  Factorization factorization = Factorization::ilu0;
  double shift = 0;
  Storage storage = Storage::exact;
  Placement placement = Placement::by_columns;
  bool is_in_place = false;
};

struct IluResult {
  HostMatrix LU;
  HostArray z;

  bool operator==(const IluResult&) const = default;
};

inline std::string name_of(const IluOptions& options) { return name_of_solves(options); }

struct IluTarget : TargetTraits {
  /// Takes the factorisation, the shift and the storage from the problem. A is freed before the
  /// solve. Also fails the test if the plan changed anything but the elements of z.
  IluResult (*solve)(const IluProblem&, IluOptions, Route);

  /// Random vectors for A, which is made complex if the target is. For ic0 its diagonal stays real.
  IluProblem problem(HostMatrix A, Factorization factorization = Factorization::ilu0,
                     int vectors = 1) const;

  std::vector<IluOptions> configurations() const { return configurations_of<IluOptions>(backends); }

  /// The factors and the solution, under every configuration.
  ::testing::AssertionResult agrees(const IluProblem& problem, Route route = Route::plan) const {
    return agrees(problem, configurations(), route);
  }
  ::testing::AssertionResult agrees(const IluProblem& problem,
                                    const std::vector<IluOptions>& configurations,
                                    Route route) const;
};

std::vector<IluTarget> ilu_targets();

}  // namespace quintet::test
