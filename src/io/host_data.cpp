#include "io/host_data.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace quintet::detail {

void require_consistent(const HostMatrix& A) {
  const auto& offsets = A.row_offsets;
  if (A.rows < 0 || A.cols < 0 || std::ssize(offsets) - 1 != A.rows || offsets.front() != 0 ||
      offsets.back() != A.nnz() || !std::is_sorted(offsets.begin(), offsets.end())) {
    throw StructureError("a ", A.rows, " x ", A.cols,
                         " matrix needs one more row offset than rows, ", "rising from 0 to its ",
                         A.nnz(), " entries; it has ", offsets.size());
  }
  if (A.values.size() != A.columns.size()) {
    throw StructureError("the matrix has ", A.nnz(), " column indices but ", A.values.size(),
                         " values");
  }
  for (const std::int64_t col : A.columns) {
    if (col < 0 || col >= A.cols) {
      throw StructureError("the matrix has an entry in column ", col, ", but ", A.cols,
                           " columns, counted from 0");
    }
  }
}

void require_consistent(const HostArray& x) {
  const auto count = static_cast<std::int64_t>(x.values.size());
  const bool fits = x.cols == 0 ? count == 0 : count % x.cols == 0 && count / x.cols == x.rows;
  if (x.rows < 0 || x.cols < 0 || !fits) {
    throw StructureError("a ", x.rows, " x ", x.cols, " array cannot have ", count, " values");
  }
}

namespace io {

HostMatrix compress(const Triplets& triplets) {
  HostMatrix A{triplets.rows, triplets.cols};
  auto& offsets = A.row_offsets;
  offsets.assign(static_cast<std::size_t>(A.rows) + 1, 0);
  for (const std::int64_t row : triplets.row_of) ++offsets[row];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  // Filled backwards, which walks each offset down from the row's end to its start.
  std::vector<std::size_t> order(triplets.row_of.size());
  for (std::size_t k = order.size(); k-- > 0;) order[--offsets[triplets.row_of[k]]] = k;
  const auto comes_first = [&](std::size_t a, std::size_t b) {
    return std::pair(triplets.col_of[a], a) < std::pair(triplets.col_of[b], b);
  };
  for (std::int64_t row = 0; row < A.rows; ++row) {
    std::sort(order.begin() + offsets[row], order.begin() + offsets[row + 1], comes_first);
  }

  A.values.is_complex = triplets.values.is_complex;
  A.values.parts.reserve(triplets.values.parts.size());
  A.columns.reserve(order.size());
  for (const std::size_t k : order) {
    A.columns.push_back(triplets.col_of[k]);
    A.values.push_back(triplets.values[k]);
  }
  return A;
}

HostArray densify(const HostMatrix& A) {
  const std::int64_t parts = A.values.is_complex ? 2 : 1;
  if (A.cols > 0 && A.rows > std::numeric_limits<std::int64_t>::max() / parts / A.cols) {
    throw OverflowError("a dense ", A.rows, " x ", A.cols, " array is too large to count");
  }
  HostArray x{A.rows, A.cols, {A.values.is_complex, std::vector<double>(A.rows * A.cols * parts)}};
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      for (std::int64_t part = 0; part < parts; ++part) {
        double& sum = x.values.parts[(A.columns[k] * A.rows + row) * parts + part];
        const double value = A.values.parts[k * parts + part];
        sum = sum == 0 ? value : sum + value;  // keeps the sign of a lone -0
      }
    }
  }
  return x;
}

HostMatrix sparsify(const HostArray& x) {
  HostMatrix A{x.rows, x.cols};
  A.values.is_complex = x.values.is_complex;
  for (std::int64_t row = 0; row < x.rows; ++row) {
    for (std::int64_t col = 0; col < x.cols; ++col) {
      A.columns.push_back(col);
      A.values.push_back(x.values[col * x.rows + row]);
    }
    A.row_offsets.push_back(A.nnz());
  }
  return A;
}

}  // namespace io
}  // namespace quintet::detail
