// y = A * x, for an x with uniformly drawn indices.
#pragma once

#include <array>
#include <iosfwd>

#include "operation.hpp"
#include "reference/inputs.hpp"
#include "reference/spmspv.hpp"

namespace quintet::perf {

struct Density {
  const char* variant;
  double share;
};

inline constexpr auto densities = std::to_array<Density>(
    {{"_1e-4", 1e-4}, {"_1e-3", 1e-3}, {"_1e-2", 1e-2}, {"_1e-1", 1e-1}, {"", 1}});

struct SparseProblem {
  HostSparseVector x;
  reference::ExpectedVector expected;
};

template <class Scalar>
const SparseProblem& sparse_problem(const Problem<Scalar>& problem, const Density& density) {
  return problem.once(density.variant, [&] {
    const HostMatrix& A = *problem.host_A;
    const auto size = static_cast<std::int64_t>(density.share * static_cast<double>(A.cols));
    SparseProblem made = {reference::random_sparse_vector(A.cols, std::max<std::int64_t>(size, 1),
                                                          A.values.is_complex, 1),
                          {}};
    made.expected = reference::spmspv(Op::none, Semiring::plus_times, A, made.x);
    return made;
  });
}

Operation spmspv_operation();

void add_graphblas_products(std::vector<Implementation>& all, const Density& density);

/// The speed-up over cuSPARSE's product with a dense vector, or else over GraphBLAS.
void print_spmspv_summary(std::ostream& out, const std::vector<Input>& inputs);

}  // namespace quintet::perf
