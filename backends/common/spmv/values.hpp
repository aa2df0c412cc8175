// A matrix's values as kernels see them. Their precision is known only at run time, so one kernel
// for each type of vector serves both.
#pragma once

#include <quintet/detail/spmv_operands.hpp>
#include <type_traits>

#include "backends/common/spmv/blocks.hpp"

namespace quintet::detail::spmv {

template <class T>
inline constexpr bool is_single = std::is_same_v<T, Single<T>>;

/// The same real or complex number in another precision.
template <class To, class From>
QUINTET_FUNCTION To converted(const From& value) {
  if constexpr (std::is_arithmetic_v<From>) {
    return static_cast<To>(value);
  } else {
    using Real = std::conditional_t<is_single<To>, float, double>;
    return To(static_cast<Real>(value.real()), static_cast<Real>(value.imag()));
  }
}

template <class Scalar>
QUINTET_FUNCTION Scalar conjugated(const Scalar& value) {
  if constexpr (std::is_arithmetic_v<Scalar>) {
    return value;
  } else {
    return Scalar(value.real(), -value.imag());
  }
}

/// They are complex if the vectors are, and never more precise than those.
struct StoredValues {
  void* data = nullptr;  // is written only where a plan owns it
  bool is_single = false;
};

template <class T>
StoredValues stored_values(const T* values) {
  return {const_cast<T*>(values), is_single<T>};
}

/// Calls `use` with the values' address, in their own type.
QUINTET_CALLS_EITHER_SIDE
template <class Scalar, class Use>
QUINTET_FUNCTION void with_values(const StoredValues& values, const Use& use) {
  if constexpr (!is_single<Scalar>) {
    if (!values.is_single) return use(static_cast<Scalar*>(values.data));
  }
  use(static_cast<Single<Scalar>*>(values.data));
}

/// CSR, or with a block size above 1 block CSR, whose pattern is of the blocks.
template <class Ordinal, class Offset>
struct StoredCsr {
  CsrPattern<Ordinal, Offset> pattern;
  StoredValues values = {};
  BlockSize block = {1, 0};

  QUINTET_FUNCTION bool has_blocks() const { return block.size > 1; }
  QUINTET_FUNCTION Index rows() const { return pattern.rows * block.size; }
  QUINTET_FUNCTION Index entries() const { return pattern.entries * block.values(); }
};

/// entries[u] = values[first + u * pitch] for u below `count`, and zero from there on.
template <class Loads, class Scalar, int Unroll>
QUINTET_FUNCTION void load_entries(Scalar (&entries)[Unroll], const StoredValues& values,
                                   Index first, Index pitch, int count) {
  with_values<Scalar>(values, [&](const auto* all) {
    QUINTET_UNROLL
    for (int u = 0; u < Unroll; ++u) {
      entries[u] = u < count ? converted<Scalar>(Loads::once(all + first + u * pitch)) : Scalar(0);
    }
  });
}

}  // namespace quintet::detail::spmv
