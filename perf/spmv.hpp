// out = A * in.
#pragma once

#include "operation.hpp"

namespace quintet::perf {

Operation spmv_operation();

void add_cusparse_products(std::vector<Implementation>& all);
void add_kokkos_kernels_products(std::vector<Implementation>& all);

}  // namespace quintet::perf
