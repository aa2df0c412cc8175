#include "reference/spgemm.hpp"

#include <algorithm>
#include <iomanip>
#include <numeric>
#include <quintet/error.hpp>
#include <utility>

namespace quintet::reference {
namespace {

template <class Number>
ExpectedProduct spgemm_in(const HostMatrix& A, const HostMatrix& B) {
  ExpectedProduct expected = {{.rows = A.rows, .cols = B.cols}, {}};
  HostMatrix& C = expected.C;
  C.values.is_complex = std::is_same_v<Number, Complex>;
  std::vector<Sum<Number>> sums(B.cols);
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t a = A.row_offsets[row]; a < A.row_offsets[row + 1]; ++a) {
      const std::int64_t inner = A.columns[a];
      for (std::int64_t b = B.row_offsets[inner]; b < B.row_offsets[inner + 1]; ++b) {
        Sum<Number>& sum = sums[B.columns[b]];
        if (sum.terms == 0) C.columns.push_back(B.columns[b]);
        sum.add(as<Number>(A.values[a]) * as<Number>(B.values[b]));
      }
    }
    std::sort(C.columns.begin() + C.row_offsets.back(), C.columns.end());
    for (std::int64_t k = C.row_offsets.back(); k < C.nnz(); ++k) {
      const Sum<Number> sum = std::exchange(sums[C.columns[k]], {});
      C.values.push_back(sum.value);
      expected.slack.push_back((sum.terms + other_roundings) * sum.magnitude);
    }
    C.row_offsets.push_back(C.nnz());
  }
  return expected;
}

/// Keeps sums for B's occupied columns alone, as there may be no memory for one a column.
ExpectedProduct spgemm_of_wide(const HostMatrix& A, const HostMatrix& B) {
  std::vector<std::int64_t> occupied = B.columns;
  std::sort(occupied.begin(), occupied.end());
  HostMatrix narrow = B;
  narrow.cols = B.nnz();
  for (std::int64_t& col : narrow.columns) {
    col = std::lower_bound(occupied.begin(), occupied.end(), col) - occupied.begin();
  }
  ExpectedProduct expected = spgemm(A, narrow);
  expected.C.cols = B.cols;
  for (std::int64_t& col : expected.C.columns) col = occupied[col];
  return expected;
}

}  // namespace

std::string ExpectedProduct::first_difference(const HostMatrix& actual, double epsilon) const {
  using detail::concat;
  if (actual.rows != C.rows || actual.cols != C.cols || actual.nnz() != C.nnz()) {
    return concat("the result is ", actual.rows, " x ", actual.cols, " with ", actual.nnz(),
                  " entries, not ", C.rows, " x ", C.cols, " with ", C.nnz());
  }
  for (std::int64_t row = 0; row <= C.rows; ++row) {
    if (actual.row_offsets[row] == C.row_offsets[row]) continue;
    return concat("row offset ", row, " is ", actual.row_offsets[row], ", not ",
                  C.row_offsets[row]);
  }
  for (std::int64_t row = 0; row < C.rows; ++row) {
    for (std::int64_t k = C.row_offsets[row]; k < C.row_offsets[row + 1]; ++k) {
      if (actual.columns[k] == C.columns[k] &&
          agrees(actual.values[k], C.values[k], slack[k] * epsilon, C.values.is_complex)) {
        continue;
      }
      return concat(std::setprecision(17), "row ", row + 1, " has ", actual.values[k],
                    " in column ", actual.columns[k] + 1, ", not ", C.values[k], " in column ",
                    C.columns[k] + 1);
    }
  }
  return {};
}

ExpectedProduct spgemm(const HostMatrix& A, const HostMatrix& B) {
  if (B.cols > B.nnz()) return spgemm_of_wide(A, B);
  if (A.values.is_complex || B.values.is_complex) return spgemm_in<Complex>(A, B);
  return spgemm_in<double>(A, B);
}

HostMatrix transposed(const HostMatrix& A, bool conjugate) {
  HostMatrix T = {
      A.cols, A.rows, std::vector<std::int64_t>(A.cols + 1), A.columns, {A.values.is_complex, {}}};
  for (const std::int64_t col : A.columns) ++T.row_offsets[col + 1];
  std::partial_sum(T.row_offsets.begin(), T.row_offsets.end(), T.row_offsets.begin());
  std::vector<std::int64_t> next = T.row_offsets;
  std::vector<std::int64_t> sources(A.nnz());
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const std::int64_t position = next[A.columns[k]]++;
      T.columns[position] = row;
      sources[position] = k;
    }
  }
  for (const std::int64_t k : sources) {
    T.values.push_back(conjugate ? std::conj(A.values[k]) : A.values[k]);
  }
  return T;
}

}  // namespace quintet::reference
