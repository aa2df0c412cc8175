// What the manual's samples take for granted. They are compiled but not linked.
#pragma once

#include <iostream>
#include <quintet/quintet.hpp>

namespace samples {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Matrix = quintet::CsrMatrix<double, Memory>;

extern Exec exec;
extern Matrix A, B, LU, P, mine;
extern Kokkos::View<double*> b, x, y, values;
extern Kokkos::View<int*> row_offsets, columns, indices, visited, sources, i, j;
extern double alpha, beta;
extern int rows, cols, nnz;
extern int *offsets_ptr, *columns_ptr;
extern double *values_ptr, *x_ptr, *y_ptr;
Matrix from_my_pool(std::int64_t entries);

namespace multigrid_md {
extern Kokkos::View<double*> ones, inverse_diagonal, coarse_b, coarse_x;
extern Kokkos::View<int*> aggregate_of_row;
extern Matrix R;
extern int aggregates;
extern double weight;
}  // namespace multigrid_md

namespace conv_md {
extern quintet::ConvLayer<Exec> layer;
extern quintet::KernelMap<Exec> map;
extern quintet::SparseTensor<float, Memory> x, y, dx, dy;
extern Kokkos::View<float*> scale, bias, db;
extern Kokkos::View<int**> voxels;
extern Kokkos::View<float**> features;
extern Kokkos::View<float***> weights, dw;
}  // namespace conv_md

namespace from_spconv_md {
using conv_md::features, conv_md::voxels;
extern Kokkos::View<float*****> weights;
extern Kokkos::View<float*> norm_weight, norm_bias, mean, variance;
}  // namespace from_spconv_md

}  // namespace samples
