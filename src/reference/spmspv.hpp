#pragma once

#include <quintet/host_vector.hpp>
#include <quintet/options.hpp>
#include <quintet/semiring.hpp>

#include "reference/expected.hpp"

namespace quintet::reference {

struct ExpectedVector {
  HostSparseVector y;
  std::vector<double> slack;  // as Expected's

  /// Describes the first entry that is missing, extra, or further off than rounding explains.
  std::string first_difference(const HostSparseVector& actual,
                               double epsilon = std::numeric_limits<double>::epsilon()) const;
};

/// y = op(A) * x, by one pass over A. `allowed` is empty, or has an element for each of y.
ExpectedVector spmspv(Op op, Semiring semiring, const HostMatrix& A, const HostSparseVector& x,
                      const std::vector<bool>& allowed = {});

}  // namespace quintet::reference
