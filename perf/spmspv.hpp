// y = A * x, for an x with uniformly drawn indices or with clustered ones.
#pragma once

#include "operation.hpp"
#include "reference/spmspv.hpp"

namespace quintet::perf {

struct Density {
  const char* variant;
  double share;
};

struct SparseProblem {
  HostSparseVector x;
  reference::ExpectedVector expected;
  std::int64_t products = 0;
};

/// By the variant of each density.
std::map<std::string, SparseProblem> sparse_problems(const HostMatrix& A);

/// Also sets the floor: the entries of x, of their columns of A, and of y.
template <class Scalar>
const SparseProblem& sparse_problem(const Problem<Scalar>& problem, const Density& density) {
  constexpr std::size_t entry_bytes = sizeof(Scalar) + sizeof(int);
  const auto& all = problem.once("vectors", [&] { return sparse_problems(*problem.host_A); });
  const SparseProblem& own = all.at(density.variant);
  facts().result_bytes = own.expected.y.size() * entry_bytes;
  facts().floor_bytes = (own.x.size() + own.products + own.expected.y.size()) * entry_bytes;
  return own;
}

Operation spmspv_operation();

void add_graphblas_products(std::vector<Implementation>& all, const Density& density);

}  // namespace quintet::perf
