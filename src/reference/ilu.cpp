#include "reference/ilu.hpp"

#include <cmath>
#include <iomanip>
#include <map>
#include <quintet/error.hpp>

#include "reference/sptrsv.hpp"

namespace quintet::reference {
namespace {

template <class Number>
class Elimination {
 public:
  Elimination(const HostMatrix& A, Factorization factorization, double shift)
      : is_hermitian_(factorization == Factorization::ic0), pivots_(A.rows), in_row_(A.rows, -1) {
    expected_.LU = HostMatrix{.rows = A.rows, .cols = A.cols, .values = {A.values.is_complex, {}}};
    for (const auto& row : merged_rows(A, shift)) {
      for (const auto& [col, sum] : row) {
        expected_.LU.columns.push_back(col);
        sums_.push_back(sum);
      }
      expected_.LU.row_offsets.push_back(expected_.LU.nnz());
    }
    expected_.slack.resize(sums_.size());
    for (std::int64_t row = 0; row < A.rows && !expected_.singular_row; ++row) {
      if (!eliminate(row)) expected_.singular_row = row;
    }
    for (const Sum<Number>& sum : sums_) expected_.LU.values.push_back(sum.value);
  }

  ExpectedFactors& expected() { return expected_; }

 private:
  using Row = std::map<std::int64_t, Sum<Number>>;

  static bool is_upper_only(const HostMatrix& A) {
    bool has_upper = false;
    for (std::int64_t row = 0; row < A.rows; ++row) {
      for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
        if (A.columns[k] < row) return false;
        has_upper = has_upper || A.columns[k] > row;
      }
    }
    return has_upper;
  }

  std::vector<Row> merged_rows(const HostMatrix& A, double shift) const {
    const bool skips_upper = is_hermitian_ && !is_upper_only(A);
    std::vector<Row> rows(A.rows);
    for (std::int64_t row = 0; row < A.rows; ++row) {
      for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
        const std::int64_t col = A.columns[k];
        if (skips_upper && col > row) continue;
        rows[row][col].add(as<Number>(A.values[k]));
        if (is_hermitian_ && col != row) rows[col][row].add(as<Number>(std::conj(A.values[k])));
      }
      if (rows[row].contains(row)) rows[row][row].add(shift);
    }
    return rows;
  }

  /// Returns whether the row has a pivot.
  bool eliminate(std::int64_t row) {
    const HostMatrix& LU = expected_.LU;
    std::vector<double>& slack = expected_.slack;
    const std::int64_t first = LU.row_offsets[row];
    const std::int64_t end = LU.row_offsets[row + 1];
    for (std::int64_t k = first; k < end; ++k) in_row_[LU.columns[k]] = k;
    for (std::int64_t k = first; k < end; ++k) {
      slack[k] += (sums_[k].terms + other_roundings) * sums_[k].magnitude;
      const std::int64_t above = LU.columns[k];
      if (above >= row) continue;
      const std::int64_t pivot = pivots_[above];
      const Number factor = sums_[k].value /= sums_[pivot].value;
      const double size = std::abs(factor);
      slack[k] = (slack[k] + size * slack[pivot]) / std::abs(sums_[pivot].value);
      for (std::int64_t u = pivot + 1; u < LU.row_offsets[above + 1]; ++u) {
        const std::int64_t target = in_row_[LU.columns[u]];
        if (target < first) continue;
        sums_[target].add(-factor * sums_[u].value);
        slack[target] += size * slack[u] + slack[k] * std::abs(sums_[u].value);
      }
    }
    pivots_[row] = in_row_[row];
    if (pivots_[row] < first) return false;
    const Number pivot = sums_[pivots_[row]].value;
    return std::isfinite(std::abs(pivot)) && (is_hermitian_ ? std::real(pivot) > 0 : pivot != 0.0);
  }

  bool is_hermitian_;
  std::vector<Sum<Number>> sums_;     // of each entry
  std::vector<std::int64_t> pivots_;  // each finished row's diagonal entry
  std::vector<std::int64_t> in_row_;  // by column: its entry in the latest row that had one
  ExpectedFactors expected_;
};

/// Sizes on the diagonal and negated sizes off it. Its inverse bounds that of any of A's triangles.
HostMatrix comparison_matrix(const HostMatrix& A) {
  HostMatrix result = {A.rows, A.cols, A.row_offsets, A.columns};
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k)
      result.values.push_back(std::abs(A.values[k]) * (A.columns[k] == row ? 1 : -1));
  }
  return result;
}

}  // namespace

std::string ExpectedFactors::first_difference(const HostMatrix& actual, double epsilon) const {
  if (actual.cols != LU.cols || actual.row_offsets != LU.row_offsets ||
      actual.columns != LU.columns) {
    return "the factors have another pattern";
  }
  // Below the normal numbers, errors no longer shrink with the values.
  const double underflow =
      epsilon > 1e-10 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  for (std::int64_t row = 0; row < LU.rows; ++row) {
    for (std::int64_t k = LU.row_offsets[row]; k < LU.row_offsets[row + 1]; ++k) {
      const double tolerance = slack[k] * epsilon + underflow;
      if (agrees(actual.values[k], LU.values[k], tolerance, LU.values.is_complex)) continue;
      return detail::concat(std::setprecision(17), "the factors' entry (", row + 1, ", ",
                            LU.columns[k] + 1, ") is ", actual.values[k], ", not ", LU.values[k]);
    }
  }
  return {};
}

ExpectedFactors ilu(const HostMatrix& A, Factorization factorization, double shift) {
  if (A.values.is_complex)
    return std::move(Elimination<Complex>(A, factorization, shift).expected());
  return std::move(Elimination<double>(A, factorization, shift).expected());
}

Expected ilu_apply(const HostMatrix& LU, const HostArray& r) {
  const Expected y = sptrsv({LU, r, Triangle::lower, Diagonal::unit});
  Expected z = sptrsv({LU, y.y, Triangle::upper});
  const HostMatrix bound = comparison_matrix(LU);
  const HostArray y_slack = {r.rows, r.cols, {false, y.slack}};
  const Expected inherited = sptrsv({bound, y_slack, Triangle::upper});
  for (std::size_t i = 0; i < z.slack.size(); ++i) z.slack[i] += inherited.y.values.parts[i];
  return z;
}

}  // namespace quintet::reference
