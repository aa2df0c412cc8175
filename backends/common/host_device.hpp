// Helpers for code that the generic kernels and the tuned ones share. No Kokkos here.
#pragma once

#include <quintet/detail/arrays.hpp>

#if defined(__CUDACC__)
#define QUINTET_FUNCTION __host__ __device__ __forceinline__
#elif defined(__HIPCC__)
#define QUINTET_FUNCTION __host__ __device__ inline
#else
#define QUINTET_FUNCTION inline
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define QUINTET_DEVICE_PASS
#define QUINTET_UNROLL _Pragma("unroll")
#define QUINTET_KEEP_LOOP _Pragma("unroll 1")
#else
#define QUINTET_UNROLL
#define QUINTET_KEEP_LOOP
#endif

// Before a template that calls what it is given, which on a host may be host code.
#ifdef __NVCC__
#define QUINTET_CALLS_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define QUINTET_CALLS_EITHER_SIDE
#endif

namespace quintet::detail {

template <class T>
QUINTET_FUNCTION constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
QUINTET_FUNCTION constexpr T max(T a, T b) {
  return a < b ? b : a;
}

QUINTET_FUNCTION constexpr Index ceil_div(Index n, Index divisor) {
  return (n + divisor - 1) / divisor;
}

QUINTET_FUNCTION constexpr Index round_up(Index n, Index multiple) {
  return ceil_div(n, multiple) * multiple;
}

/// The first index in [first, last) that fails `holds`, given that all that pass come first.
template <class Predicate>
QUINTET_FUNCTION Index partition_point(Index first, Index last, const Predicate& holds) {
  while (first < last) {
    const Index middle = first + (last - first) / 2;
    if (holds(middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

/// The segment that holds `position`, where segment i spans [offsets[i], offsets[i + 1]).
template <class Offset>
QUINTET_FUNCTION Index segment_of(const Offset* offsets, Index segments, Index position) {
  return partition_point(0, segments, [&](Index i) { return offsets[i + 1] <= position; });
}

template <class Ordinal, class Offset>
QUINTET_FUNCTION Index row_length(const CsrPattern<Ordinal, Offset>& A, Index row) {
  return A.offsets[row + 1] - A.offsets[row];
}

QUINTET_FUNCTION Index offset_at(const AnyOffsets& offsets, Index row) {
  if (offsets.is_wide) return static_cast<const std::int64_t*>(offsets.data)[row];
  return static_cast<const std::int32_t*>(offsets.data)[row];
}

QUINTET_FUNCTION void set_offset(const AnyOffsets& offsets, Index row, Index offset) {
  if (offsets.is_wide) {
    static_cast<std::int64_t*>(offsets.data)[row] = offset;
  } else {
    static_cast<std::int32_t*>(offsets.data)[row] = static_cast<std::int32_t>(offset);
  }
}

/// How shared code reads memory. A tuned backend passes its own, with cache hints.
struct PlainLoads {
  /// Data that is read once in a product, such as the matrix.
  template <class T>
  static QUINTET_FUNCTION T once(const T* address) {
    return *address;
  }

  /// Data that other threads read too, such as x.
  template <class T>
  static QUINTET_FUNCTION T reused(const T* address) {
    return *address;
  }
};

}  // namespace quintet::detail
