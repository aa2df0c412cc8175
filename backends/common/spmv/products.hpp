// The loads of the GPU kernels in which threads own entries.
#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/structure_checks.hpp"
#include "backends/common/spmv/vectors.hpp"

namespace quintet::detail::spmv {

/// products[u] = values[i] * x[columns[i]] for i = first + u * stride, or zero from `count` on.
/// All the columns are requested before any of x, so that the gathers overlap.
template <class Loads, class Scalar, class Ordinal>
QUINTET_FUNCTION void load_products(Scalar (&products)[entries_in_flight], const Ordinal* columns,
                                    const Scalar* values, int first, int stride, int count,
                                    const Operands<Scalar>& io) {
  Ordinal loaded[entries_in_flight];
  QUINTET_UNROLL
  for (int u = 0; u < entries_in_flight; ++u) {
    const int i = first + u * stride;
    loaded[u] = i < count ? Loads::once(columns + i) : 0;
    products[u] = i < count ? Loads::once(values + i) : Scalar(0);
  }
  ColumnClamp<Ordinal> clamp(io.x.rows);
  Pack<Scalar, 1> gathered[entries_in_flight];
  QUINTET_UNROLL
  for (int u = 0; u < entries_in_flight; ++u) {
    const Ordinal column = clamp(loaded[u]);
    if (first + u * stride < count) gathered[u] = gather<1, Loads>(io.x, column);
  }
  QUINTET_UNROLL
  for (int u = 0; u < entries_in_flight; ++u) products[u] = products[u] * gathered[u].of[0];
  if (!clamp.has_clamped()) return;
  const auto refused = clamp.template refuse<Scalar>(io.checks);
  QUINTET_UNROLL
  for (int u = 0; u < entries_in_flight; ++u) {
    if (clamp(loaded[u]) != loaded[u]) products[u] = refused;
  }
}

}  // namespace quintet::detail::spmv
