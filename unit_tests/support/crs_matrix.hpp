// Kokkos Kernels' matrix, with its default type of offsets where that is compiled.
#pragma once

#include <KokkosSparse_CrsMatrix.hpp>

#include "support/spaces.hpp"

namespace quintet::test {

using CrsOffset = std::conditional_t<QUINTET_ENABLE_OFFSET_INT64 != 0, std::size_t, int>;
using Crs = KokkosSparse::CrsMatrix<double, int, Kokkos::DefaultExecutionSpace::device_type, void,
                                    CrsOffset>;

inline Crs crs_of(const Kokkos::DefaultExecutionSpace& exec, const HostMatrix& host) {
  const auto A = to_device<double, int, CrsOffset>(exec, host);
  return {"A",
          static_cast<int>(A.rows()),
          static_cast<int>(A.cols()),
          static_cast<CrsOffset>(A.nnz()),
          A.values(),
          A.row_offsets(),
          A.columns()};
}

}  // namespace quintet::test
