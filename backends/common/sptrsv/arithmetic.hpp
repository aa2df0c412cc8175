// The arithmetic that all the solve's kernels share.
#pragma once

#include <cmath>

#include "backends/common/sptrsv/ready_flags.hpp"

namespace quintet::detail::sptrsv {

/// A matrix's values as a plan reads them: in the type of the solve, or rounded to float.
template <class Scalar>
struct StoredValues {
  static constexpr int parts = Parts<Scalar>::count;

  const Scalar* exact = nullptr;
  const float* rounded = nullptr;  // part by part; if not null, it takes the place of `exact`

  template <class Loads = PlainLoads>
  QUINTET_FUNCTION Scalar rounded_at(Index k) const {
    if constexpr (parts == 1) {
      return Scalar(Loads::once(rounded + k));
    } else {
      return Scalar(Loads::once(rounded + 2 * k), Loads::once(rounded + 2 * k + 1));
    }
  }

  QUINTET_FUNCTION bool is_rounded() const {
    return sizeof(Scalar) > parts * sizeof(float) && rounded != nullptr;
  }

  template <class Loads = PlainLoads>
  QUINTET_FUNCTION Scalar at(Index k) const {
    return is_rounded() ? rounded_at<Loads>(k) : Loads::once(exact + k);
  }
};

/// Rounds alike wherever it is inlined. HIP's compiler would fuse it in some places only.
template <class Scalar>
QUINTET_FUNCTION void subtract_product(Scalar& rest, const Scalar& a, const Scalar& x) {
#ifdef __HIP_DEVICE_COMPILE__
  if constexpr (Parts<Scalar>::count == 1) {
    rest = std::fma(-a, x, rest);
  } else {
    rest = Scalar(std::fma(a.imag(), x.imag(), std::fma(-a.real(), x.real(), rest.real())),
                  std::fma(-a.imag(), x.real(), std::fma(-a.real(), x.imag(), rest.imag())));
  }
#else
  rest -= a * x;
#endif
}

/// Keeps a GPU's compiler from putting off `value`'s computation until after a wait.
template <class T>
QUINTET_FUNCTION void materialise([[maybe_unused]] T& value) {
#ifdef __CUDA_ARCH__
  auto bits = Flag<T>::of(value);
  for (auto& word : bits.words) {
    if constexpr (sizeof(word) == sizeof(std::uint32_t)) {
      asm volatile("" : "+r"(word));
    } else {
      asm volatile("" : "+l"(word));
    }
  }
  value = bits.value();
#endif
}

/// Division by a diagonal entry, with the slow part done before the dividend is known.
template <class Scalar>
class Pivot {
  using Real = typename Parts<Scalar>::Part;

 public:
  QUINTET_FUNCTION explicit Pivot(const Scalar& diagonal) {
    if constexpr (Parts<Scalar>::count == 1) {
      scale_ = scale_for(magnitude(diagonal));
      inverse_ = 1 / (diagonal * scale_);
    } else {
      scale_ = scale_for(max(magnitude(diagonal.real()), magnitude(diagonal.imag())));
      inverse_ = complex_inverse(diagonal.real() * scale_, diagonal.imag() * scale_);
    }
    materialise(inverse_);
    materialise(scale_);
  }

  /// What a plan keeps of a diagonal entry: a real one's reciprocal, unless it needs scaling. The
  /// reciprocal then needs none either, by which the two are told apart.
  static QUINTET_FUNCTION Scalar to_stored(const Scalar& diagonal) {
    if constexpr (Parts<Scalar>::count == 1) {
      if (is_moderate(diagonal)) return 1 / diagonal;
    }
    return diagonal;
  }

  /// Then what a plan keeps is the reciprocal.
  static QUINTET_FUNCTION bool is_moderate([[maybe_unused]] const Scalar& value) {
    if constexpr (Parts<Scalar>::count == 1) {
      return magnitude(value) <= huge && magnitude(value) >= 1 / huge;
    } else {
      return false;
    }
  }

  /// A unit diagonal is null.
  template <class Loads = PlainLoads>
  static QUINTET_FUNCTION Scalar stored_at(const Scalar* diagonal, Index position) {
    return diagonal == nullptr ? Scalar(1) : Loads::once(diagonal + position);
  }

  /// Divides by that diagonal entry over omega.
  static QUINTET_FUNCTION Pivot from_stored(const Scalar& stored, double omega) {
    Pivot pivot(stored, Real{1});
    if (!is_moderate(stored)) pivot = Pivot(stored);
    pivot.scale_ *= static_cast<Real>(omega);
    return pivot;
  }

  template <class Loads = PlainLoads>
  static QUINTET_FUNCTION Pivot at(const Scalar* diagonal, Index position, double omega) {
    return from_stored(stored_at<Loads>(diagonal, position), omega);
  }

  QUINTET_FUNCTION Scalar divide(const Scalar& dividend) const {
    return dividend * inverse_ * scale_;
  }

 private:
  static constexpr auto huge =
      static_cast<Real>(sizeof(Real) == sizeof(float) ? 0x1p120 : 0x1p1000);

  QUINTET_FUNCTION Pivot(const Scalar& inverse, Real scale) : inverse_(inverse), scale_(scale) {}

  static QUINTET_FUNCTION Real magnitude(Real part) { return std::abs(part); }

  /// Near either end of the range a reciprocal would overflow or lose digits. A power of two moves
  /// the entry away from there, exactly.
  static QUINTET_FUNCTION Real scale_for(Real size) {
    constexpr auto shift = static_cast<Real>(0x1p64);
    return size > huge ? 1 / shift : size < 1 / huge ? shift : Real{1};
  }

  /// Smith's method, which squares nothing.
  static QUINTET_FUNCTION Scalar complex_inverse(Real re, Real im) {
    const bool is_wide = magnitude(re) >= magnitude(im);
    const Real major = is_wide ? re : im;
    const Real minor = is_wide ? im : re;
    const Real ratio = minor / major;
    const Real scale = 1 / (major + minor * ratio);
    return is_wide ? Scalar(scale, -ratio * scale) : Scalar(ratio * scale, -scale);
  }

  Scalar inverse_;
  Real scale_;
};

}  // namespace quintet::detail::sptrsv
