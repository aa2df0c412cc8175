#pragma once

#include "backends/common/sptrsv/sync_free.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::sptrsv::generic {

/// Plain substitution, which reads its dependencies from x. There is nothing in it to tune, so
/// every backend uses it.
template <class Scalar, class Ordinal, class Offset>
struct Substitute {
  CsrLayout<Scalar, Ordinal, Offset> layout;
  System<Scalar> system;

  KOKKOS_FUNCTION void operator()(Index /*thread*/) const {
    layout.triangle.is_upper ? substitute<true>() : substitute<false>();
  }

  template <bool IsUpper>
  KOKKOS_FUNCTION void substitute() const {
    // Copies, which no store to x can change.
    CsrLayout<Scalar, Ordinal, Offset> A = layout;
    const System<Scalar> io = system;
    A.triangle.is_upper = IsUpper;
    for (Index index = 0; index < A.triangle.pattern.rows; ++index) {
      const Index row = A.triangle.flip(index);
      const Pivot<Scalar> pivot(diagonal_at(A.diagonal, index));
      Scalar rest = io.b.data[row * io.b.row_stride];
      A.triangle.for_each_dependency(index, [&](Offset entry, Ordinal dependency) {
        rest -= A.values[entry] * io.x.data[A.triangle.flip(dependency) * io.x.row_stride];
      });
      io.x.data[row * io.x.row_stride] = pivot.divide(rest);
    }
  }
};

}  // namespace quintet::detail::sptrsv::generic
