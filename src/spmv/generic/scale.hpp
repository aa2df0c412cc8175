#pragma once

#include "core/parallel.hpp"

namespace quintet::detail::spmv::generic {

/// y = beta * y, where beta == 0 overwrites. Every backend uses this one: it runs at copy speed.
template <class Exec, class Scalar>
void scale(const Exec& exec, const Scalar& beta, const DenseArray<Scalar>& y) {
  if (beta == Scalar(1)) return;
  for_each(
      exec, "quintet::spmv::scale", y.rows, KOKKOS_LAMBDA(Index row) {
        for (Index v = 0; v < y.cols; ++v) {
          Scalar& element = y.data[row * y.row_stride + v * y.col_stride];
          element = beta == Scalar(0) ? Scalar(0) : beta * element;
        }
      });
}

}  // namespace quintet::detail::spmv::generic
