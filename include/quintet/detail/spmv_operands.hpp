// The dense side of an SpMV, free of Kokkos.
#pragma once

#include <quintet/detail/arrays.hpp>

namespace quintet::detail::spmv {

template <class Real, class T>
struct WithReal {
  using type = Real;
};

template <class Real, template <class> class Complex, class Part>
struct WithReal<Real, Complex<Part>> {
  using type = Complex<Real>;
};

/// A real or complex type in each precision.
template <class T>
using Single = typename WithReal<float, T>::type;
template <class T>
using Double = typename WithReal<double, T>::type;

/// What a product does with a row's sum, s.
enum class Epilogue {
  product,     // y = alpha * s + beta * y
  dot,         // the same, and then dot = x^H y
  residual,    // y = b - s, with alpha = -1 and beta = 0
  relax,       // y = x - alpha * scale * (b - s) + beta * (x - y)
  add_scaled,  // y += alpha * scale * s: the later passes of a relaxation
};

template <class Scalar>
struct Operands {
  Scalar alpha;
  DenseArray<const Scalar> x;
  Scalar beta;
  DenseArray<Scalar> y;
  Epilogue epilogue = Epilogue::product;
  DenseArray<const Scalar> b = {};
  DenseArray<const Scalar> scale = {};  // one vector
  Scalar* dot = nullptr;
  Scalar* dot_terms = nullptr;  // where a kernel that forms the dot product leaves its parts
  Index first_row = 0;          // of the vectors, for a kernel that has a range of the rows
  ProductChecks checks = {};
};

/// Operands of a matrix's own type, or of that type in double precision.
template <class Scalar>
struct AnyOperands {
  bool is_own;
  Operands<Scalar> own = {};
  Operands<Double<Scalar>> wider = {};
};

}  // namespace quintet::detail::spmv
