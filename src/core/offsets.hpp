#pragma once

#include "core/parallel.hpp"

namespace quintet::detail {

template <class Offset>
struct CopyOffset {
  const Offset* from;
  AnyOffsets to;

  KOKKOS_FUNCTION void operator()(Index row) const {
    set_offset(to, row, from == nullptr ? 0 : from[row]);
  }
};

/// Sets a result's row offsets, to zeros if `from` is null. One with no rows need have none.
template <class Exec, class Offset>
void copy_offsets(const Exec& exec, const char* label, Index rows, const Offset* from,
                  const AnyOffsets& to) {
  if (to.data != nullptr) for_each(exec, label, rows + 1, CopyOffset<Offset>{from, to});
}

}  // namespace quintet::detail
