// Reading x and writing y, for one vector or a few at once.
#pragma once

#include "backends/common/host_device.hpp"

namespace quintet::detail::spmv {

/// Kernels in which threads own rows serve this many vectors in one pass over the matrix.
inline constexpr int vectors_per_pass = 4;

/// One row of `Count` vectors, held in registers.
template <class Scalar, int Count>
struct Pack {
  Scalar of[Count] = {};

  static QUINTET_FUNCTION Pack all(const Scalar& value) {
    Pack pack;
    for (int v = 0; v < Count; ++v) pack.of[v] = value;
    return pack;
  }

  QUINTET_FUNCTION Pack& operator+=(const Pack& other) {
    for (int v = 0; v < Count; ++v) of[v] += other.of[v];
    return *this;
  }

  template <class Stored>
  QUINTET_FUNCTION void add_product(const Stored& value, const Pack& x) {
    for (int v = 0; v < Count; ++v) of[v] += static_cast<Scalar>(value) * x.of[v];
  }
};

/// Row `col` of x. Vectors past the last are zero.
template <int Count, class Loads = PlainLoads, class Scalar>
QUINTET_FUNCTION Pack<Scalar, Count> gather(const DenseArray<const Scalar>& x, Index col) {
  Pack<Scalar, Count> pack;
  for (int v = 0; v < Count; ++v) {
    if (v == 0 || v < x.cols) {
      pack.of[v] = Loads::reused(x.data + col * x.row_stride + v * x.col_stride);
    }
  }
  return pack;
}

/// y = alpha * sum + beta * y, where beta == 0 must not read y: it may hold NaN.
template <class Scalar>
QUINTET_FUNCTION void store(const Operands<Scalar>& io, Index row, const Scalar& sum,
                            Index vector = 0) {
  Scalar& y = io.y.data[row * io.y.row_stride + vector * io.y.col_stride];
  y = io.beta == Scalar(0) ? io.alpha * sum : io.alpha * sum + io.beta * y;
}

template <class Scalar, int Count>
QUINTET_FUNCTION void store(const Operands<Scalar>& io, Index row,
                            const Pack<Scalar, Count>& sums) {
  for (int v = 0; v < Count; ++v) {
    if (v == 0 || v < io.y.cols) store(io, row, sums.of[v], v);
  }
}

/// Adds to a row of y that beta has already been applied to.
template <class Scalar>
QUINTET_FUNCTION void accumulate(const Operands<Scalar>& io, Index row, const Scalar& sum) {
  io.y.data[row * io.y.row_stride] += io.alpha * sum;
}

}  // namespace quintet::detail::spmv
