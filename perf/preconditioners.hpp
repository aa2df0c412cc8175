// ILU(0) and Gauss-Seidel, on an input with a dominant diagonal.
#pragma once

#include <quintet/sptrsv_options.hpp>

#include "operation.hpp"
#include "solve_matrices.hpp"

namespace quintet::perf {

/// The numeric factorisation. With the analysis before it, that is ilu0_plan.
Operation ilu0_operation();

/// L * U * out = in.
Operation ilu_apply_operation();

/// One forward sweep on A * x = in.
Operation gauss_seidel_operation();

/// Describes the first entry of A that the product of its ILU(0) factors does not give. They are in
/// one matrix, which must have A's pattern.
template <class Scalar>
std::string factor_difference(const Matrix<Scalar>& A, const Matrix<Scalar>& LU);

/// Keeps the check of ilu_apply.
template <class Scalar>
void keep_apply_check(const Problem<Scalar>& problem, const Matrix<Scalar>& LU,
                      double value_error = 0) {
  keep_check([=] {
    const Term<Scalar> product = {{part_of(LU, Sides::lower, NewDiagonal::ones),
                                   part_of(LU, Sides::upper, NewDiagonal::kept)},
                                  problem.out_block()};
    return sum_difference<Scalar>({product}, problem.in_block(), value_error);
  });
}

/// Keeps the check of a forward sweep on x, from random values.
template <class Scalar>
void keep_sweep_check(const Problem<Scalar>& problem, const Kokkos::View<Scalar*>& x,
                      const Call& sweep) {
  keep_check([=] {
    Kokkos::deep_copy(x, problem.in);
    sweep();
    const Term<Scalar> after = {{part_of(problem.A, Sides::lower, NewDiagonal::kept)}, {x}};
    const Term<Scalar> before = {{part_of(problem.A, Sides::upper, NewDiagonal::none)},
                                 problem.in_block()};
    return sum_difference<Scalar>({after, before}, problem.in_block());
  });
}

void add_cusparse_ilu(std::vector<Implementation>& all);
void add_cusparse_ilu_apply(std::vector<Implementation>& all);
void add_cusparse_gauss_seidel(std::vector<Implementation>& all);
void add_kokkos_kernels_ilu(std::vector<Implementation>& all);
void add_mkl_ilu(std::vector<Implementation>& all);

}  // namespace quintet::perf
