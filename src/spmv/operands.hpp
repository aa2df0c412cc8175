// The checks of a product's operands.
#pragma once

#include <quintet/error.hpp>

#include "runtime/matrix_size.hpp"
#include "runtime/operands.hpp"
#include "spmv/format.hpp"

namespace quintet::detail::spmv {

/// Calls `use` with the operands, in their own type.
template <class Scalar, class Use>
void with_operands(const AnyOperands<Scalar>& any, const Use& use) {
  if constexpr (is_single<Scalar> && is_compiled<Double<Scalar>>) {
    if (!any.is_own) return use(any.wider);
  }
  use(any.own);
}

template <class Exec, class Matrix, class Scalar>
void require_dot(const Exec& exec, const Matrix& A, const Operands<Scalar>& io) {
  if (io.x.cols != 1) throw ShapeError("apply_dot takes one vector, but x holds ", io.x.cols);
  if (io.dot == nullptr) throw ArgumentError("dot is a View that has not been allocated");
  const Footprint dot = footprint(io.dot, 1);
  if (overlap(dot, footprint(io.x)) || overlap(dot, footprint(io.y)) || overlap(dot, A)) {
    throw AliasError("dot at ", io.dot, " shares memory with x, y or the matrix");
  }
  Device<Exec>::require_reachable(exec, io.dot, "dot");
}

template <class Exec, class Scalar>
void require_scale(const Exec& exec, const Operands<Scalar>& io) {
  if (io.scale.rows != io.y.rows || io.scale.cols != 1) {
    throw ShapeError("scale must be one vector of ", io.y.rows, " rows, but is ", io.scale.rows,
                     " x ", io.scale.cols);
  }
  if (overlap(footprint(io.y), footprint(io.scale))) {
    throw AliasError("scale at ", io.scale.data, " and next at ", io.y.data, " share memory");
  }
  require_on_device(exec, io.scale, "scale");
}

template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
void require_operands(const Exec& exec, Op op, const BlockArrays<Stored, Ordinal, Offset>& A,
                      const Operands<Scalar>& io) {
  const std::string_view op_name = to_string(op);  // refuses a value that is no Op
  const MatrixSize size = expanded_size(A.pattern, A.size);
  const bool relaxes = io.epilogue == Epilogue::relax;
  const bool has_b = relaxes || io.epilogue == Epilogue::residual;
  if ((relaxes || io.epilogue == Epilogue::dot) && size.rows != size.cols) {
    throw ShapeError(relaxes ? "relax" : "apply_dot", " needs a square matrix, but this one is ",
                     size.rows, " x ", size.cols);
  }
  const Named<Scalar> y = {io.y, relaxes ? "next" : has_b ? "r" : "y"};
  const Index inputs = op == Op::none ? size.cols : size.rows;
  const Index outputs = op == Op::none ? size.rows : size.cols;
  if (io.x.rows != inputs || io.y.rows != outputs) {
    throw ShapeError("a ", size.rows, " x ", size.cols, " matrix with Op::", op_name,
                     " needs x of ", inputs, " rows and ", y.name, " of ", outputs, ", but x has ",
                     io.x.rows, " and ", y.name, " has ", io.y.rows);
  }
  require_vectors(exec, A, Named<const Scalar>{io.x, "x"}, y, InPlace::refused);
  if (has_b) {
    if (io.b.rows != outputs) {
      throw ShapeError("the matrix has ", outputs, " rows, but b has ", io.b.rows);
    }
    require_vectors(exec, A, Named<const Scalar>{io.b, "b"}, y,
                    relaxes ? InPlace::refused : InPlace::allowed);
  }
  if (relaxes) require_scale(exec, io);
  if (io.epilogue == Epilogue::dot) require_dot(exec, A, io);
}

}  // namespace quintet::detail::spmv
