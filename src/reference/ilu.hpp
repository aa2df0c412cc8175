#pragma once

#include <optional>
#include <quintet/ilu_options.hpp>

#include "reference/expected.hpp"

namespace quintet::reference {

/// L and U in one matrix with sorted rows. L's unit diagonal is not stored.
struct ExpectedFactors {
  HostMatrix LU;
  /// How far each value may be off in any order of summation, in units of epsilon.
  std::vector<double> slack = {};
  /// The first row whose pivot is missing, zero or not finite, or under ic0 not positive. That row
  /// and the later ones are then unfinished.
  std::optional<std::int64_t> singular_row = std::nullopt;

  /// Describes how `actual` differs in its pattern, or by more than rounding; empty if it does not.
  std::string first_difference(const HostMatrix& actual,
                               double epsilon = std::numeric_limits<double>::epsilon()) const;
};

/// Factors A + shift * I by plain elimination, row by row. Rows may be unsorted and repeat columns.
/// ic0 is ILU(0) of the Hermitian matrix that has A's lower triangle, or its upper one if it has
/// entries only there.
ExpectedFactors ilu(const HostMatrix& A, Factorization factorization = Factorization::ilu0,
                    double shift = 0);

/// Solves L * U * z = r, for factors in one matrix.
Expected ilu_apply(const HostMatrix& LU, const HostArray& r);

}  // namespace quintet::reference
