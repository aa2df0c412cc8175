// Compile-time checks that the library holds an instantiation for the caller's types.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <quintet/config.hpp>
#include <type_traits>

namespace quintet::detail {

/// Signed and unsigned indices of one size share an instantiation.
template <class Integer>
using CanonicalIndex = std::conditional_t<sizeof(Integer) == 8, std::int64_t, std::int32_t>;

template <class T, class... List>
inline constexpr bool is_one_of = (std::is_same_v<T, List> || ...);

template <class T>
inline constexpr bool is_index = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class Exec, class Ordinal, class Offset>
constexpr bool require_compiled_pattern() {
  static_assert(is_one_of<Exec, QUINTET_EXECUTION_SPACES>,
                "quintet: the first argument must be a Serial, OpenMP, Threads, Cuda or HIP "
                "execution space instance");
  static_assert(is_index<Ordinal> && is_index<Offset>,
                "quintet: columns and row offsets must be 32-bit or 64-bit integers");
  static_assert(QUINTET_ENABLE_ORDINAL_INT64 || sizeof(Ordinal) != 8,
                "quintet: build the library with -DQUINTET_ENABLE_ORDINAL_INT64=ON");
  static_assert(QUINTET_ENABLE_OFFSET_INT64 || sizeof(Offset) != 8,
                "quintet: build the library with -DQUINTET_ENABLE_OFFSET_INT64=ON");
  return true;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
constexpr bool require_compiled() {
  using ComplexFloat = Kokkos::complex<float>;
  using ComplexDouble = Kokkos::complex<double>;
  static_assert(is_one_of<Scalar, float, double, ComplexFloat, ComplexDouble>,
                "quintet: the scalar type must be float, double, or Kokkos::complex of either");
  static_assert(QUINTET_ENABLE_FLOAT || !std::is_same_v<Scalar, float>,
                "quintet: build the library with -DQUINTET_ENABLE_FLOAT=ON");
  static_assert(QUINTET_ENABLE_DOUBLE || !std::is_same_v<Scalar, double>,
                "quintet: build the library with -DQUINTET_ENABLE_DOUBLE=ON");
  static_assert(QUINTET_ENABLE_COMPLEX_FLOAT || !std::is_same_v<Scalar, ComplexFloat>,
                "quintet: build the library with -DQUINTET_ENABLE_COMPLEX_FLOAT=ON");
  static_assert(QUINTET_ENABLE_COMPLEX_DOUBLE || !std::is_same_v<Scalar, ComplexDouble>,
                "quintet: build the library with -DQUINTET_ENABLE_COMPLEX_DOUBLE=ON");
  return require_compiled_pattern<Exec, Ordinal, Offset>();
}

template <class Exec, class View>
constexpr bool require_reachable() {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "quintet: the execution space cannot reach this operand's memory space");
  return true;
}

}  // namespace quintet::detail
