// Checks the order of x, which the other kernels rely on, and makes its tiles.
#pragma once

#include "backends/common/spmspv/layout.hpp"
#include "primitives/load_balance.hpp"

namespace quintet::detail::spmspv {

inline constexpr const char* tile_vector_label = "quintet::spmspv::tile_vector";

namespace generic {

template <class Exec, class Scalar, class Ordinal>
bool is_in_order(const Exec& exec, const TiledVector<Scalar, Ordinal>& x) {
  return 0 == reduce<Kokkos::Sum>(
                  exec, "quintet::spmspv::check_order", x.size,
                  KOKKOS_LAMBDA(Index i, Index & faults) { faults += x.is_in_order(i) ? 0 : 1; });
}

template <class Exec, class Scalar, class Ordinal>
void tile_vector(const Exec& exec, const TiledVector<Scalar, Ordinal>& x) {
  if (x.is_full()) return;
  fill(exec, tile_vector_label, vector_tiles_for(x.length), x.tiles, VectorTile<Ordinal>{});
  for_each(
      exec, tile_vector_label, x.size, KOKKOS_LAMBDA(Index i) { x.tile(i); });
}

}  // namespace generic
}  // namespace quintet::detail::spmspv
