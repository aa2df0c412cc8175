// From DLPack arrays, whose types are known only at run time, to the library's operands.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "interfaces/c/types.hpp"

namespace quintet::python {

namespace nb = nanobind;
using c::DeviceExec;
using c::HostExec;
using detail::concat;
using detail::Index;

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;
using Code = nb::dlpack::dtype_code;

template <class T>
nb::dlpack::dtype dtype_of() {
  using Plain = std::remove_const_t<T>;
  Code code = std::is_integral_v<Plain> ? Code::Int : Code::Float;
  if constexpr (requires(Plain value) { value.imag(); }) code = Code::Complex;
#if KOKKOS_VERSION >= 40000
  if (sizeof(Plain) == 2 && std::is_same_v<Plain, Kokkos::Experimental::bhalf_t>)
    code = Code::Bfloat;
#endif
  return {static_cast<std::uint8_t>(code), 8 * sizeof(Plain), 1};
}

inline std::string name_of(nb::dlpack::dtype type) {
  constexpr std::array kinds = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return concat(type.code < kinds.size() ? kinds.at(type.code) : "type", int{type.bits});
}

template <class Array>
bool is_on_gpu(const Array& array) {
  return array.device_type() != nb::device::cpu::value &&
         array.device_type() != nb::device::cuda_host::value;
}

/// The first element, once the array is known to be of T, on Exec's side, and readable as it is.
template <class Exec, class T, class Array>
T* data_of(const Array& array, const char* name) {
  if (array.dtype() != dtype_of<T>()) {
    throw nb::type_error(
        concat(name, " is of ", name_of(array.dtype()), ", but must be of ", name_of(dtype_of<T>()))
            .c_str());
  }
  if (is_on_gpu(array) == std::is_same_v<Exec, HostExec>) {
    throw DeviceError("this call runs on ", is_on_gpu(array) ? "the host" : "a GPU", ", where ",
                      name, " is not");
  }
  if (reinterpret_cast<std::uintptr_t>(array.data()) % alignof(T) != 0) {
    throw ArgumentError("the elements of ", name, " are not aligned: make a copy");
  }
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    if (array.stride(axis) < 0 && array.shape(axis) > 1) {
      throw ShapeError("a stride of ", name, " is negative: make a copy");
    }
  }
  return static_cast<T*>(array.data());
}

/// A vector is one column.
template <class Exec, class T, class Array>
detail::DenseArray<T> dense_of(const Array& array, const char* name) {
  if (array.ndim() != 1 && array.ndim() != 2) {
    throw ShapeError("there are ", array.ndim(), " axes in ", name, ", but there must be 1 or 2");
  }
  const auto rows = static_cast<Index>(array.shape(0));
  const Index cols = array.ndim() == 2 ? static_cast<Index>(array.shape(1)) : 1;
  return {data_of<Exec, T>(array, name), rows, cols, rows > 1 ? array.stride(0) : cols,
          cols > 1 ? array.stride(1) : 1};
}

template <class Exec, class T, class Array>
auto columns_of(const Array& array, const char* name) {
  const auto dense = dense_of<Exec, T>(array, name);
  return Kokkos::View<T**, Kokkos::LayoutStride, typename Exec::memory_space>(
      dense.data, Kokkos::LayoutStride(dense.rows, dense.row_stride, dense.cols, dense.col_stride));
}

template <class Exec, class T, class Array>
auto contiguous_of(const Array& array, const char* name) {
  if (array.ndim() != 1 || (array.shape(0) > 1 && array.stride(0) != 1)) {
    throw ShapeError("there must be one axis and no gaps in ", name);
  }
  return Kokkos::View<T*, typename Exec::memory_space>(data_of<Exec, T>(array, name),
                                                       array.shape(0));
}

}  // namespace quintet::python
