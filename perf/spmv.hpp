// out = A * in.
#pragma once

#include <iosfwd>

#include "operation.hpp"

namespace quintet::perf {

Operation spmv_operation();

void add_cusparse_products(std::vector<Implementation>& all);
void add_kokkos_kernels_products(std::vector<Implementation>& all);

/// Each input's speed-up over the peers, and how well the model predicted and chose.
void print_spmv_summary(std::ostream& out, const std::vector<Input>& inputs);

}  // namespace quintet::perf
