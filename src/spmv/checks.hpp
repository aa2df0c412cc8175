// The checks of an SpMV call's arguments.
#pragma once

#include <quintet/error.hpp>

#include "runtime/operands.hpp"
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
  require_vectors(exec, A, {io.x, "x"}, {io.y, "y"}, InPlace::refused);
}

}  // namespace quintet::detail::spmv
