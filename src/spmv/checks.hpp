// The checks of an SpMV call's arguments.
#pragma once

#include <quintet/error.hpp>

#include "core/aliasing.hpp"
#include "core/device.hpp"
#include "spmv/options.hpp"

namespace quintet::detail::spmv {

template <class Exec, class Scalar, class Ordinal, class Offset>
void require_operands(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                      const Operands<Scalar>& io) {
  const std::string_view op_name = to_string(op);  // refuses a value that is no Op
  const Index inputs = op == Op::none ? A.pattern.cols : A.pattern.rows;
  const Index outputs = op == Op::none ? A.pattern.rows : A.pattern.cols;
  if (io.x.rows != inputs || io.y.rows != outputs) {
    throw ShapeError("a ", A.pattern.rows, " x ", A.pattern.cols, " matrix with Op::", op_name,
                     " needs x of ", inputs, " rows and y of ", outputs, ", but x has ", io.x.rows,
                     " and y has ", io.y.rows);
  }
  if (io.x.cols != io.y.cols) {
    throw ShapeError("x holds ", io.x.cols, " vectors, but y holds ", io.y.cols);
  }

  const Footprint y = footprint(io.y);
  if (overlap(y, footprint(io.x))) {
    throw AliasError("x at ", io.x.data, " and y at ", io.y.data, " share memory");
  }
  if (overlap(y, A)) throw AliasError("y at ", io.y.data, " shares memory with the matrix");
  if (overlaps_itself(y)) {
    throw AliasError("elements of y share memory: its strides are ", io.y.row_stride, " and ",
                     io.y.col_stride);
  }
  require_on_device(exec, io.x, "x");
  require_on_device(exec, io.y, "y");
}

}  // namespace quintet::detail::spmv
