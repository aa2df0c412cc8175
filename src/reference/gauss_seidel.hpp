#pragma once

#include <quintet/gauss_seidel_options.hpp>

#include "reference/expected.hpp"

namespace quintet::reference {

/// x after one sweep of SOR on A * x = b, by the plain loop. x has a row for each of A's columns,
/// and those past A's rows are only read. The slack is tight only where the diagonal dominates.
Expected gauss_seidel(const HostMatrix& A, Sweep sweep, double omega, const HostArray& b,
                      const HostArray& x);

}  // namespace quintet::reference
