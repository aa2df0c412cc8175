#pragma once

#include "reference/expected.hpp"

namespace quintet::reference {

struct ExpectedProduct {
  HostMatrix C;
  /// As Expected's, for each entry.
  std::vector<double> slack;

  /// Describes the first difference in the pattern, or in a value beyond rounding; empty if there
  /// is none.
  std::string first_difference(const HostMatrix& actual,
                               double epsilon = std::numeric_limits<double>::epsilon()) const;
};

/// A * B by Gustavson's loop, with sorted rows. Entries that cancel stay.
ExpectedProduct spgemm(const HostMatrix& A, const HostMatrix& B);

/// Sorted, with repeated entries in their old order.
HostMatrix transposed(const HostMatrix& A, bool conjugate = false);

}  // namespace quintet::reference
