// From a temporary to an array of the plan.
#pragma once

#include "primitives/parallel.hpp"
#include "runtime/context.hpp"

namespace quintet::detail {

/// A copy that is valid as long as the plan.
template <class Exec, class T>
const T* persist(Context<Exec>& context, const char* label, const T* from, Index count) {
  if (!context.is_for_plan()) return from;
  T* kept = context.template persistent<T>(label, count);
  copy(context.exec, label, count, from, kept);
  return kept;
}

template <class Exec, class Ordinal, class Offset>
CsrPattern<Ordinal, Offset> persist(Context<Exec>& context, const char* label,
                                    const CsrPattern<Ordinal, Offset>& A) {
  return {A.rows, A.cols, A.entries, persist(context, label, A.offsets, A.rows + 1),
          persist(context, label, A.columns, A.entries)};
}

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
