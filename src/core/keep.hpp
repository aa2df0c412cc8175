// From a temporary to an array of the plan.
#pragma once

#include "core/context.hpp"

namespace quintet::detail {

/// A copy that is valid as long as the plan.
template <class Exec, class T>
const T* keep(Context<Exec>& context, const char* label, const T* from, Index count) {
  if (!context.is_for_plan()) return from;
  T* kept = context.template lasting<T>(label, count);
  copy(context.exec, label, count, from, kept);
  return kept;
}

template <class Exec, class Ordinal, class Offset>
CsrPattern<Ordinal, Offset> keep(Context<Exec>& context, const char* label,
                                 const CsrPattern<Ordinal, Offset>& A) {
  return {A.rows, A.cols, A.entries, keep(context, label, A.offsets, A.rows + 1),
          keep(context, label, A.columns, A.entries)};
}

}  // namespace quintet::detail
