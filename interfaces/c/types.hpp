// From the types that a C caller names at run time to those that the library is compiled for.
#pragma once

#include <quintet/quintet.h>

#include <quintet/detail/transfer.hpp>
#include <quintet/matrix.hpp>
#include <quintet/options.hpp>

namespace quintet::c {

using detail::Index;
using HostExec = Kokkos::DefaultHostExecutionSpace;
using DeviceExec = Kokkos::DefaultExecutionSpace;
inline constexpr bool has_device = !std::is_same_v<HostExec, DeviceExec>;

struct UnsupportedError : Error {
  using Error::Error;
};

struct TypeCodes {
  quintet_place place = QUINTET_HOST;
  quintet_type offset = 0;
  quintet_type column = 0;
  quintet_type value = 0;  // 0 for a plan that has only a pattern
};

template <bool IsCompiled, class T, class Use>
void with_compiled(const char* option, const Use& use) {
  if constexpr (IsCompiled) {
    use(std::type_identity<T>());
  } else {
    throw UnsupportedError("this type needs a Quintet that is built with QUINTET_ENABLE_", option);
  }
}

template <bool HasWide, class Use>
void with_index(quintet_type type, const char* option, const Use& use) {
  if (type == QUINTET_INT32) return use(std::type_identity<std::int32_t>());
  if (type == QUINTET_INT64) return with_compiled<HasWide, std::int64_t>(option, use);
  throw ArgumentError("an index type is ", type, ", but must be QUINTET_INT32 or QUINTET_INT64");
}

template <class Use>
void with_scalar(quintet_type type, const Use& use) {
  using ComplexFloat = Kokkos::complex<float>;
  using ComplexDouble = Kokkos::complex<double>;
  switch (type) {
    case QUINTET_FLOAT32:
      return with_compiled<QUINTET_ENABLE_FLOAT, float>("FLOAT", use);
    case QUINTET_FLOAT64:
      return with_compiled<QUINTET_ENABLE_DOUBLE, double>("DOUBLE", use);
    case QUINTET_COMPLEX64:
      return with_compiled<QUINTET_ENABLE_COMPLEX_FLOAT, ComplexFloat>("COMPLEX_FLOAT", use);
    case QUINTET_COMPLEX128:
      return with_compiled<QUINTET_ENABLE_COMPLEX_DOUBLE, ComplexDouble>("COMPLEX_DOUBLE", use);
    default:
      throw ArgumentError("the value type is ", type, ", which is no real or complex type");
  }
}

template <class ExecType, class OrdinalType, class OffsetType>
struct PatternTypes {
  using Exec = ExecType;
  using Ordinal = OrdinalType;
  using Offset = OffsetType;
  template <class T>
  using Array = Kokkos::View<T*, typename Exec::memory_space>;
  template <class Scalar>
  using Csr = CsrMatrix<Scalar, typename Exec::memory_space, Ordinal, Offset>;
};

/// Calls use(PatternTypes<...>()).
template <class Use>
void with_pattern_types(const TypeCodes& codes, const Use& use) {
  with_index<QUINTET_ENABLE_ORDINAL_INT64>(codes.column, "ORDINAL_INT64", [&](auto column) {
    with_index<QUINTET_ENABLE_OFFSET_INT64>(codes.offset, "OFFSET_INT64", [&](auto offset) {
      using Ordinal = typename decltype(column)::type;
      using Offset = typename decltype(offset)::type;
      if (codes.place == QUINTET_HOST) return use(PatternTypes<HostExec, Ordinal, Offset>());
      use(PatternTypes<DeviceExec, Ordinal, Offset>());
    });
  });
}

/// The enumerator for a constant of the C interface, which has `count` of them in the same order.
template <class Enum>
Enum enumerator(int value, int count, const char* name) {
  if (value >= 0 && value < count) return static_cast<Enum>(value);
  throw ArgumentError(name, " is ", value, ", but must be from 0 to ", count - 1);
}

inline Op op_of(quintet_op op) { return enumerator<Op>(op, 3, "op"); }

}  // namespace quintet::c
