// Element conversions and copies behind <quintet/io.hpp>.
#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <complex>
#include <quintet/error.hpp>
#include <quintet/host_io.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace quintet::detail {

template <class Scalar>
inline constexpr bool is_complex = !std::is_arithmetic_v<Scalar>;

/// Kokkos would end the process instead.
inline void require_kokkos_running() {
  if (Kokkos::is_initialized()) return;
  throw StateError("Kokkos is not running: call Quintet after Kokkos::initialize, and before ",
                   "Kokkos::finalize");
}

/// After a failure that has been reported, so that the caller's next look does not find it again.
inline void clear_device_error() {
#if defined(KOKKOS_ENABLE_CUDA)
  static_cast<void>(cudaGetLastError());
#elif defined(KOKKOS_ENABLE_HIP)
  static_cast<void>(hipGetLastError());
#endif
}

/// Allocates without initialising, and turns whatever Kokkos throws into OutOfMemoryError.
template <class View, class Exec, class... Extents>
View allocate_view(const Exec& exec, const std::string& label, Extents... extents) {
  require_kokkos_running();
  try {
    return View(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label),
                static_cast<std::size_t>(extents)...);
  } catch (const std::exception&) {
    clear_device_error();
    const std::size_t bytes =
        (sizeof(typename View::value_type) * ... * static_cast<std::size_t>(extents));
    throw OutOfMemoryError("cannot allocate ", bytes, " bytes of ", View::memory_space::name(),
                           " memory for ", label);
  }
}

template <class Real>
Real narrow(double value) {
  const auto narrowed = static_cast<Real>(value);
  if (std::isinf(narrowed) && !std::isinf(value)) {
    throw OverflowError("the value ", value, " is too large for float: use double");
  }
  return narrowed;
}

template <class Scalar>
Scalar scalar_at(const HostValues& values, std::size_t i) {
  if constexpr (is_complex<Scalar>) {
    using Real = typename Scalar::value_type;
    return {narrow<Real>(values[i].real()), narrow<Real>(values[i].imag())};
  } else {
    if (values.is_complex) {
      throw ArgumentError("the values are complex: use a Kokkos::complex scalar type");
    }
    return narrow<Scalar>(values.parts[i]);
  }
}

template <class Scalar>
std::complex<double> widen(const Scalar& value) {
  if constexpr (is_complex<Scalar>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

template <class T>
using HostSpan = Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
template <class T, class MemorySpace>
using DeviceSpan = Kokkos::View<T*, MemorySpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

/// Sets the i-th element in the memory of a contiguous View to `element(i)`.
template <class Exec, class View, class Element>
void upload(const Exec& exec, const View& view, const Element& element) {
  using T = typename View::value_type;
  std::vector<T> staged(view.size());
  for (std::size_t i = 0; i < staged.size(); ++i) staged[i] = static_cast<T>(element(i));
  Kokkos::deep_copy(exec, DeviceSpan<T, typename View::memory_space>(view.data(), staged.size()),
                    HostSpan<const T>(staged.data(), staged.size()));
  exec.fence();
}

/// All the memory that a View spans, the gaps of a strided one included.
template <class Exec, class View>
auto download(const Exec& exec, const View& view) {
  using T = typename View::non_const_value_type;
  require_kokkos_running();
  // Not View::span, which can reach past the last element of a strided View.
  std::size_t last = 0;
  for (int r = 0; r < static_cast<int>(View::rank); ++r)
    last += (view.extent(r) - 1) * view.stride(r);
  std::vector<T> staged(view.size() == 0 ? 0 : last + 1);
  Kokkos::deep_copy(exec, HostSpan<T>(staged.data(), staged.size()),
                    DeviceSpan<const T, typename View::memory_space>(view.data(), staged.size()));
  exec.fence();
  return staged;
}

}  // namespace quintet::detail
