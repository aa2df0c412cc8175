#pragma once

#include "primitives/parallel.hpp"

namespace quintet::detail::spmv::generic {

/// Clearing is a kernel of its own, so that not even a speculative load reads an unset y.
template <class Scalar, bool Clears>
struct ScaleRow {
  Scalar beta;
  DenseArray<Scalar> y;

  KOKKOS_FUNCTION void operator()(Index row) const {
    for (Index v = 0; v < y.cols; ++v) {
      Scalar& element = y.data[row * y.row_stride + v * y.col_stride];
      element = Clears ? Scalar(0) : beta * element;
    }
  }
};

/// y = beta * y, where beta == 0 overwrites. It is too simple to tune, so every backend uses it.
template <class Exec, class Scalar>
void scale(const Exec& exec, const Scalar& beta, const DenseArray<Scalar>& y) {
  constexpr const char* label = "quintet::spmv::scale";
  if (beta == Scalar(0)) return for_each(exec, label, y.rows, ScaleRow<Scalar, true>{beta, y});
  if (beta != Scalar(1)) for_each(exec, label, y.rows, ScaleRow<Scalar, false>{beta, y});
}

}  // namespace quintet::detail::spmv::generic
