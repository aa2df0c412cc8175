#pragma once

#include <quintet/options.hpp>

#include "reference/expected.hpp"

namespace quintet::reference {

/// y = alpha * op(A) * x + beta * y by the plain CSR loop. Reads no y when beta is 0.
Expected spmv(Op op, std::complex<double> alpha, const HostMatrix& A, const HostArray& x,
              std::complex<double> beta = 0, const HostArray& y = {});

}  // namespace quintet::reference
