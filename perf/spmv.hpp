// out = A * in, for one vector or a block of them.
#pragma once

#include "operation.hpp"

namespace quintet::perf {

/// With a plan, with float storage, in one shot, and with symmetric values.
std::vector<Operation> spmv_operations();
Operation spmm_operation(BlockShape shape);

void add_cusparse_products(std::vector<Implementation>& all);
/// With float values, and double vectors and sums.
void add_cusparse_mixed_products(std::vector<Implementation>& all);
/// With no preprocessing.
void add_cusparse_one_shots(std::vector<Implementation>& all, Op op);
void add_cusparse_block_products(std::vector<Implementation>& all, BlockShape shape);
void add_kokkos_kernels_products(std::vector<Implementation>& all);
void add_mkl_products(std::vector<Implementation>& all);
void add_mkl_block_products(std::vector<Implementation>& all, BlockShape shape);

}  // namespace quintet::perf
