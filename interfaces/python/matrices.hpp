// From the three arrays of a CSR matrix to the library's types.
#pragma once

#include <nanobind/stl/tuple.h>

#include <quintet/graph.hpp>

#include "places.hpp"

namespace quintet::python {

/// The columns, and then the arrays of row offsets, column indices and values.
template <class Array>
using Csr = std::tuple<Index, Array, Array, Array>;

inline quintet_type code_of(nb::dlpack::dtype type, bool is_index) {
  const auto is = [&](Code code, int bits) {
    return type.code == static_cast<int>(code) && type.bits == bits &&
           is_index == (code == Code::Int);
  };
  if (is(Code::Int, 32)) return QUINTET_INT32;
  if (is(Code::Int, 64)) return QUINTET_INT64;
  if (is(Code::Float, 32)) return QUINTET_FLOAT32;
  if (is(Code::Float, 64)) return QUINTET_FLOAT64;
  if (is(Code::Complex, 64)) return QUINTET_COMPLEX64;
  if (is(Code::Complex, 128)) return QUINTET_COMPLEX128;
  throw c::UnsupportedError("the matrix's ", is_index ? "indices" : "values", " are of ",
                            name_of(type), ", but must be ",
                            is_index ? "int32 or int64" : "real or complex, of 32 or 64 bits");
}

/// Calls use(c::PatternTypes<...>()).
template <class Use>
void with_pattern_of(const Input& offsets, const Input& columns, const Use& use) {
  require_gpu_build(is_on_gpu(offsets));
  c::with_pattern_types({is_on_gpu(offsets) ? QUINTET_DEVICE : QUINTET_HOST,
                         code_of(offsets.dtype(), true), code_of(columns.dtype(), true)},
                        use);
}

/// Calls use(types, scalar).
template <class Use>
void with_types_of(const Csr<Input>& A, const Use& use) {
  with_pattern_of(std::get<1>(A), std::get<2>(A), [&](auto types) {
    c::with_scalar(code_of(std::get<3>(A).dtype(), false),
                   [&](auto scalar) { use(types, scalar); });
  });
}

template <class Types, class Scalar, class Array>
auto matrix_of(const Csr<Array>& A) {
  using Exec = typename Types::Exec;
  constexpr bool is_const = std::is_same_v<Array, Input>;
  using Offset = std::conditional_t<is_const, const typename Types::Offset, typename Types::Offset>;
  using Ordinal =
      std::conditional_t<is_const, const typename Types::Ordinal, typename Types::Ordinal>;
  using Value = std::conditional_t<is_const, const Scalar, Scalar>;
  return CsrMatrix(std::get<0>(A), contiguous_of<Exec, Offset>(std::get<1>(A), "the row offsets"),
                   contiguous_of<Exec, Ordinal>(std::get<2>(A), "the column indices"),
                   contiguous_of<Exec, Value>(std::get<3>(A), "the matrix"));
}

template <class Types>
auto graph_of(const Csr<Input>& A) {
  using Exec = typename Types::Exec;
  return CsrGraph(
      std::get<0>(A),
      contiguous_of<Exec, const typename Types::Offset>(std::get<1>(A), "the row offsets"),
      contiguous_of<Exec, const typename Types::Ordinal>(std::get<2>(A), "the column indices"));
}

}  // namespace quintet::python
