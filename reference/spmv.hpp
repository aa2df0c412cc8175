#pragma once

#include <complex>
#include <limits>
#include <quintet/host_io.hpp>
#include <quintet/options.hpp>
#include <string>
#include <vector>

namespace quintet::reference {

struct Expected {
  HostArray y;
  /// How far each element may be off in any order of summation, in units of epsilon.
  std::vector<double> slack;

  /// Describes the first element of `actual` that rounding cannot explain; empty if there is none.
  std::string first_difference(const HostArray& actual,
                               double epsilon = std::numeric_limits<double>::epsilon()) const;
};

/// y = alpha * op(A) * x + beta * y by the plain CSR loop. Reads no y when beta is 0.
Expected spmv(Op op, std::complex<double> alpha, const HostMatrix& A, const HostArray& x,
              std::complex<double> beta = 0, const HostArray& y = {});

}  // namespace quintet::reference
