#pragma once

#include "primitives/atomics.hpp"
#include "primitives/parallel.hpp"
#include "runtime/context.hpp"

namespace quintet::detail {

template <class Ordinal, class Offset>
struct TransposedPattern {
  CsrPattern<Ordinal, Offset> pattern;  // with sorted rows
  const Offset* sources = nullptr;      // where each entry is in the original
};

/// The same on every run. Waits for the instance.
template <class Exec, class Ordinal, class Offset>
TransposedPattern<Ordinal, Offset> transpose_pattern(Context<Exec>& context,
                                                     const CsrPattern<Ordinal, Offset>& A);

/// Writes the whole transpose, whose offsets have A's type. Waits for the instance.
template <class Exec, class Scalar, class Ordinal, class Offset>
void write_transpose(Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A,
                     Index longest_row, bool conjugate,
                     const ResultArrays<Scalar, Ordinal>& result);

template <class T, class Offset>
struct GatherElement {
  const Offset* sources;
  const T* from;
  T* to;
  bool conjugate;

  KOKKOS_FUNCTION void operator()(Index k) const {
    to[k] = sources[k] < 0 ? T(0) : conjugate_if(conjugate, from[sources[k]]);
  }
};

/// to[k] = from[sources[k]], conjugated on request. A negative source gives a zero.
template <class Exec, class T, class Offset>
void gather_values(const Exec& exec, Index count, const Offset* sources, const T* from, T* to,
                   bool conjugate = false) {
  for_each(exec, "quintet::core::gather_values", count,
           GatherElement<T, Offset>{sources, from, to, conjugate});
}

}  // namespace quintet::detail
