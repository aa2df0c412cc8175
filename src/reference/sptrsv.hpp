#pragma once

#include <quintet/sptrsv_options.hpp>

#include "reference/expected.hpp"

namespace quintet::reference {

/// op(T) * x = b, where T is a triangle of A.
struct TriangularSystem {
  const HostMatrix& A;
  const HostArray& b;
  Triangle triangle = Triangle::lower;
  Diagonal diagonal = Diagonal::stored;
  Op op = Op::none;
};

/// By plain substitution. Its slack adds up along the dependencies, so it is tight only where the
/// diagonal dominates.
Expected sptrsv(const TriangularSystem& system);

/// What substitution gives for each row from the other rows of `x`. It is tight however
/// ill-conditioned the triangle is.
Expected sptrsv_given(const TriangularSystem& system, const HostArray& x);

}  // namespace quintet::reference
