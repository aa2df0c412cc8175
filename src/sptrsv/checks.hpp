#pragma once

#include "runtime/operands.hpp"

namespace quintet::detail::sptrsv {

template <class Exec, class Scalar, class Ordinal, class Offset>
void require_operands(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                      const System<Scalar>& io) {
  to_string(op);  // refuses a value that is no Op
  const Index rows = A.pattern.rows;
  if (io.b.rows != rows || io.x.rows != rows) {
    throw ShapeError("a ", rows, " x ", rows, " matrix needs b and x of ", rows,
                     " rows, but b has ", io.b.rows, " and x has ", io.x.rows);
  }
  require_vectors(exec, A, {io.b, "b"}, {io.x, "x"}, InPlace::allowed);
}

}  // namespace quintet::detail::sptrsv
