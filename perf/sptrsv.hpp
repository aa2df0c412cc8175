// L * out = in, where L is an input's lower triangle with a dominant diagonal.
#pragma once

#include <quintet/sptrsv_options.hpp>

#include "operation.hpp"

namespace quintet::perf {

Operation sptrsv_operation();

Call cusparse_solve(const Problem<double>& problem, Triangle triangle, Diagonal diagonal);
void add_cusparse_solves(std::vector<Implementation>& all);
void add_kokkos_kernels_solves(std::vector<Implementation>& all);

}  // namespace quintet::perf
