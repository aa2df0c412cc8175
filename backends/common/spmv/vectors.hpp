// Reading x, for one vector or a few at once, and the epilogue by which every kernel writes y.
#pragma once

#include <cstddef>
#include <type_traits>

#include "backends/common/prefetch.hpp"
#include "backends/common/spmv/values.hpp"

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
    for (int v = 0; v < Count; ++v) of[v] += converted<Scalar>(value) * x.of[v];
  }
};

/// Where row `col` of x starts. Unsigned and in bytes, that takes a GPU two instructions.
template <class Scalar, class Ordinal>
QUINTET_FUNCTION const Scalar* row_of(const Scalar* x, Index row_stride, Ordinal col) {
  const std::size_t stride = static_cast<std::size_t>(row_stride) * sizeof(Scalar);
  return reinterpret_cast<const Scalar*>(reinterpret_cast<const std::byte*>(x) +
                                         static_cast<std::make_unsigned_t<Ordinal>>(col) * stride);
}

/// Row `col` of x. Vectors past the last are zero.
template <int Count, class Loads = PlainLoads, class Scalar, class Ordinal>
QUINTET_FUNCTION Pack<Scalar, Count> gather(const DenseArray<const Scalar>& x, Ordinal col) {
  Pack<Scalar, Count> pack;
  for (int v = 0; v < Count; ++v) {
    if (v == 0 || v < x.cols)
      pack.of[v] = Loads::reused(row_of(x.data, x.row_stride, col) + v * x.col_stride);
  }
  return pack;
}

template <class T>
QUINTET_FUNCTION T& element(const DenseArray<T>& array, Index row, Index vector = 0) {
  return array.data[row * array.row_stride + vector * array.col_stride];
}

/// `finished`, for the epilogues that read more than y. `row` counts from the vectors' first.
template <class Scalar>
QUINTET_FUNCTION Scalar stepped(const Operands<Scalar>& io, Index row, const Scalar& sum,
                                Index vector) {
  const Scalar& y = element(io.y, row, vector);
  if (io.epilogue == Epilogue::add_scaled) return y + io.alpha * element(io.scale, row) * sum;
  Scalar residual = element(io.b, row, vector);
  residual -= sum;
  if (io.epilogue == Epilogue::residual) return residual;

  Scalar step = element(io.x, row, vector);
  Scalar next = step;
  next -= io.alpha * element(io.scale, row) * residual;
  if (io.beta == Scalar(0)) return next;
  step -= y;
  return next + io.beta * step;
}

/// What an element of y becomes: see Epilogue. With beta == 0 it does not read y, which may hold
/// NaN.
template <class Scalar>
QUINTET_FUNCTION Scalar finished(const Operands<Scalar>& io, Index row, const Scalar& sum,
                                 Index vector = 0) {
  row += io.first_row;
  if (io.epilogue > Epilogue::dot) return stepped(io, row, sum, vector);
  if (io.beta == Scalar(0)) return io.alpha * sum;
  return io.alpha * sum + io.beta * element(io.y, row, vector);
}

/// Requests what `finished` will read, so that it does not wait for memory once more.
template <class Scalar>
QUINTET_FUNCTION void prefetch_epilogue(const Operands<Scalar>& io, Index row) {
  if (io.epilogue <= Epilogue::dot && io.beta == Scalar(0)) return;
  row += io.first_row;
  if (!(io.beta == Scalar(0))) prefetch_to_l2(&element(io.y, row));
  if (io.b.data != nullptr) prefetch_to_l2(&element(io.b, row));
  if (io.scale.data != nullptr) prefetch_to_l2(&element(io.scale, row));
}

/// Returns what it has stored.
template <class Scalar>
QUINTET_FUNCTION Scalar store(const Operands<Scalar>& io, Index row, const Scalar& sum,
                              Index vector = 0) {
  const Scalar result = finished(io, row, sum, vector);
  element(io.y, io.first_row + row, vector) = result;
  return result;
}

/// Returns what it has stored in the first vector.
template <class Scalar, int Count>
QUINTET_FUNCTION Scalar store(const Operands<Scalar>& io, Index row,
                              const Pack<Scalar, Count>& sums) {
  QUINTET_UNROLL
  for (int v = 1; v < Count; ++v) {
    if (v < io.y.cols) store(io, row, sums.of[v], v);
  }
  return store(io, row, sums.of[0]);
}

/// The operands of a pass that adds more of each row's sum, after one that has stored.
template <class Scalar>
QUINTET_FUNCTION Operands<Scalar> adding(Operands<Scalar> io) {
  io.epilogue = io.epilogue >= Epilogue::relax ? Epilogue::add_scaled : Epilogue::product;
  io.beta = Scalar(1);
  return io;
}

/// Adds more of its sum to a row that has been stored.
template <class Scalar>
QUINTET_FUNCTION void accumulate(const Operands<Scalar>& io, Index row, const Scalar& sum) {
  store(adding(io), row, sum);
}

/// A row's part of x^H y.
template <class Scalar>
QUINTET_FUNCTION Scalar dot_term(const Operands<Scalar>& io, Index row, const Scalar& y) {
  return conjugated(element(io.x, row)) * y;
}

/// The operands of up to `count` of the vectors, which are `step` apart from `first` on.
template <class Scalar>
QUINTET_FUNCTION Operands<Scalar> some_vectors(Operands<Scalar> io, Index first, Index count,
                                               Index step = 1) {
  const Index left = io.y.cols - first;
  count = min(count, step == 1 ? left : ceil_div(left, step));
  const auto select = [&](auto& array) {
    if (array.data != nullptr) array.data += first * array.col_stride;
    array.cols = count;
    array.col_stride *= step;
  };
  select(io.x);
  select(io.y);
  select(io.b);
  return io;
}

}  // namespace quintet::detail::spmv
