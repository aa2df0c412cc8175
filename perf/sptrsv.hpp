// L * out = in, where L is an input's lower triangle with a dominant diagonal.
#pragma once

#include <quintet/sptrsv_options.hpp>

#include "operation.hpp"
#include "solve_matrices.hpp"

namespace quintet::perf {

/// With one vector. Its variants are sptrsv_float32, and sptrsv_update, which takes new values.
Operation sptrsv_operation();

/// With a block of vectors, as sptrsm_4_left.
Operation sptrsm_operation(BlockShape shape);

/// Describes what is wrong with the problem's solution.
template <class Scalar>
std::string solve_difference(const Problem<Scalar>& problem, double value_error = 0) {
  return product_difference(problem.A, problem.out_block(), problem.in_block(), value_error);
}

/// Prepares sptrsv_update. `analyse` gets the problem with other values, and returns a call that
/// takes the values which are in that matrix by then, and a call that solves.
template <class Scalar, class Analyse>
Call prepare_update(const Problem<Scalar>& problem, const Analyse& analyse) {
  Problem<Scalar> earlier = problem;
  earlier.A = scaled(problem.A, 2);
  const std::pair<Call, Call> calls = analyse(earlier);
  Kokkos::deep_copy(earlier.A.values(), problem.A.values());
  keep_check([problem, solve = calls.second] {
    solve();
    return solve_difference(problem);
  });
  facts().floor_bytes = problem.A.nnz() * sizeof(Scalar);
  facts().predicted_us = facts().result_bytes = std::nullopt;
  return calls.first;
}

/// Calls add(name, options) for the generic kernels and for each algorithm, forced.
template <class Options, class Add>
void for_forced_solves(const Add& add) {
  add("quintet_generic", Options{.backend = Backend::generic});
  for (const SptrsvAlgorithm algorithm : sptrsv_algorithms) {
    const std::string name(to_string(algorithm));
    add("quintet_" + name, Options{.algorithm = algorithm});
    if (is_gpu)
      add("quintet_generic_" + name, Options{.algorithm = algorithm, .backend = Backend::generic});
  }
  for (int bands = 33; bands <= 8448; bands *= 2) {
    add(detail::concat("quintet_level_bands_", bands),
        Options{.algorithm = SptrsvAlgorithm::level_bands, .bands = bands});
  }
}

void add_cusparse_solves(std::vector<Implementation>& all);
void add_cusparse_block_solves(std::vector<Implementation>& all, BlockShape shape);
void add_kokkos_kernels_solves(std::vector<Implementation>& all);
void add_mkl_solves(std::vector<Implementation>& all);

}  // namespace quintet::perf
