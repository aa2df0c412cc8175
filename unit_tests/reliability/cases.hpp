// One problem of any family under one configuration, from the upload of its operands to the
// comparison with the sequential reference.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <quintet/workspace.hpp>
#include <string>
#include <vector>

namespace quintet::test {

struct Case {
  std::string name;
  std::function<::testing::AssertionResult(const Workspace&)> agrees;
};

/// The seed decides the family, the types, the backend, the algorithm, the route and the operands.
Case random_case(const std::string& space, std::uint64_t seed);

/// Each family under each of its configurations, as a plan and in one shot, on one set of types.
std::vector<Case> cases_of_every_algorithm(const std::string& space);

}  // namespace quintet::test
