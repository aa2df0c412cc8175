#pragma once

#include "core/parallel.hpp"

namespace quintet::detail::spmv::generic {

template <class Scalar>
struct ScaleRow {
  Scalar beta;
  DenseArray<Scalar> y;

  KOKKOS_FUNCTION void operator()(Index row) const {
    for (Index v = 0; v < y.cols; ++v) {
      Scalar& element = y.data[row * y.row_stride + v * y.col_stride];
      element = beta == Scalar(0) ? Scalar(0) : beta * element;
    }
  }
};

/// y = beta * y, where beta == 0 overwrites. It is too simple to tune, so every backend uses it.
template <class Exec, class Scalar>
void scale(const Exec& exec, const Scalar& beta, const DenseArray<Scalar>& y) {
  if (beta == Scalar(1)) return;
  for_each(exec, "quintet::spmv::scale", y.rows, ScaleRow<Scalar>{beta, y});
}

}  // namespace quintet::detail::spmv::generic
