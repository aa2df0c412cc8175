#include "io/host_data.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <limits>
#include <memory>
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
namespace {

/// Asks for huge pages, since faulting in small ones takes a quarter of the time of reading a file.
template <class T>
void reserve_huge_pages(std::vector<T>& array, std::size_t count) {
  array.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  void* start = array.data();
  std::size_t bytes = count * sizeof(T);
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) {
    madvise(start, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
#endif
}

/// Places each entry in its row of `A`, whose offsets are set, and keeps their order within a row.
void scatter_to_rows(const Triplets& triplets, HostMatrix& A) {
  const std::size_t parts = triplets.values.is_complex ? 2 : 1;
  reserve_huge_pages(A.columns, triplets.col_of.size());
  reserve_huge_pages(A.values.parts, triplets.values.parts.size());
  A.columns.resize(triplets.col_of.size());
  A.values.parts.resize(triplets.values.parts.size());
  A.values.is_complex = triplets.values.is_complex;
  // Each offset walks from its row's start to its end, and so has to be moved back afterwards.
  auto& offsets = A.row_offsets;
  for (std::size_t k = 0; k < triplets.row_of.size(); ++k) {
    const std::int64_t to = offsets[triplets.row_of[k]]++;
    A.columns[to] = triplets.col_of[k];
    for (std::size_t part = 0; part < parts; ++part) {
      A.values.parts[to * parts + part] = triplets.values.parts[k * parts + part];
    }
  }
  std::shift_right(offsets.begin(), offsets.end(), 1);
  offsets.front() = 0;
}

/// Repeated entries keep their order.
void sort_rows(HostMatrix& A) {
  const std::int64_t parts = A.values.is_complex ? 2 : 1;
  std::vector<std::pair<std::int64_t, std::int64_t>> order;  // a column, and its place in the row
  std::vector<double> unsorted;
  for (std::int64_t row = 0; row < A.rows; ++row) {
    const std::int64_t length = A.row_offsets[row + 1] - A.row_offsets[row];
    std::int64_t* columns = A.columns.data() + A.row_offsets[row];
    if (std::is_sorted(columns, columns + length)) continue;
    double* values = A.values.parts.data() + A.row_offsets[row] * parts;
    unsorted.assign(values, values + length * parts);
    order.clear();
    for (std::int64_t k = 0; k < length; ++k) order.emplace_back(columns[k], k);
    std::sort(order.begin(), order.end());
    for (const auto& [column, k] : order) {
      *columns++ = column;
      for (std::int64_t part = 0; part < parts; ++part) *values++ = unsorted[k * parts + part];
    }
  }
}

}  // namespace

void Triplets::reserve(std::size_t count) {
  reserve_huge_pages(row_of, count);
  reserve_huge_pages(col_of, count);
  reserve_huge_pages(values.parts, values.is_complex ? 2 * count : count);
}

HostMatrix compress(Triplets triplets) {
  HostMatrix A{triplets.rows, triplets.cols};
  auto& offsets = A.row_offsets;
  offsets.assign(static_cast<std::size_t>(A.rows) + 1, 0);
  for (const std::int64_t row : triplets.row_of) ++offsets[row + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (std::is_sorted(triplets.row_of.begin(), triplets.row_of.end())) {
    A.columns = std::move(triplets.col_of);
    A.values = std::move(triplets.values);
  } else {
    scatter_to_rows(triplets, A);
  }
  sort_rows(A);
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
