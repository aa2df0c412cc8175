#pragma once

#include <quintet/detail/sparse_arrays.hpp>

#include "runtime/operands.hpp"

namespace quintet::detail::spmspv {

template <class Exec, class Scalar, class Ordinal, class Offset>
void require_operands(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                      const SparseOperands<Scalar, Ordinal>& io) {
  const auto& [x, y, mask, y_size] = io;
  const Index rows = op == Op::none ? A.pattern.rows : A.pattern.cols;
  const Index cols = op == Op::none ? A.pattern.cols : A.pattern.rows;
  if (x.length != cols || y.length != rows) {
    throw ShapeError("op(A) is ", rows, " x ", cols, ", but x has a length of ", x.length,
                     " and y of ", y.length);
  }
  if (mask.element_bytes > 0 && mask.rows != rows) {
    throw ShapeError("the mask has ", mask.rows, " elements, but y has a length of ", rows);
  }
  const Index element = mask.element_bytes;
  const DenseArray<const std::byte> mask_bytes = {static_cast<const std::byte*>(mask.data),
                                                  mask.rows, element, mask.stride * element, 1};
  require_apart(
      exec, A.pattern,
      {operand("y's indices", y.indices, y.size), operand("y's values", y.values, y.size)},
      {operand("x's indices", x.indices, x.size), operand("x's values", x.values, x.size),
       operand("the mask", mask_bytes),
       operand("the matrix's values", A.values, A.pattern.entries)});
}

}  // namespace quintet::detail::spmspv
