#pragma once

#include <quintet/options.hpp>

#include "reference/expected.hpp"

namespace quintet::reference {

/// y = alpha * op(A) * x + beta * y by the plain CSR loop. Reads no y when beta is 0.
Expected spmv(Op op, std::complex<double> alpha, const HostMatrix& A, const HostArray& x,
              std::complex<double> beta = 0, const HostArray& y = {});

/// x + weight * scale .* (b - A * x) + momentum * (x - previous). Reads no `previous` when the
/// momentum is 0.
Expected relax(const HostMatrix& A, const HostArray& b, const HostArray& scale, const HostArray& x,
               const HostArray& previous, std::complex<double> weight,
               std::complex<double> momentum);

/// x^H y, of one vector each.
Expected dot(const HostArray& x, const HostArray& y);

/// A with each part of each value rounded to float.
HostMatrix rounded_to_float(HostMatrix A);

}  // namespace quintet::reference
