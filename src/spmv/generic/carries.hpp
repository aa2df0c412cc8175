#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/vectors.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::spmv::generic {

template <class Scalar, class Ordinal>
struct AddCarries {
  Carries<Scalar, Ordinal> carries;
  Operands<Scalar> io;

  KOKKOS_FUNCTION void operator()(Index first) const {
    if (!carries.starts_run(first)) return;
    const Ordinal row = carries.tile_rows[first + 1];
    const auto in_run = [&](Index tile) { return carries.tile_rows[tile + 1] == row; };
    // With the end known, a GPU can overlap the loads of a long run.
    const Index last =
        in_run(first + 1) ? partition_point(first + 2, carries.tiles, in_run) : first + 1;
    Scalar sum(0);
    for (Index tile = first; tile < last; ++tile) sum += carries.sums[tile];
    if (!(sum == Scalar(0))) accumulate(io, row, sum);
  }
};

template <class Exec, class Scalar, class Ordinal>
void multiply(const Exec& exec, const Carries<Scalar, Ordinal>& carries,
              const Operands<Scalar>& io) {
  for_each(exec, carries.label, carries.tiles, AddCarries<Scalar, Ordinal>{carries, io});
}

}  // namespace quintet::detail::spmv::generic
