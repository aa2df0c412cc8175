#pragma once

#include <cstdint>
#include <new>
#include <quintet/error.hpp>
#include <quintet/host_io.hpp>
#include <vector>

namespace quintet::detail::io {

/// Entries in any order, counted from zero.
struct Triplets {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<std::int64_t> row_of = {};
  std::vector<std::int64_t> col_of = {};
  HostValues values = {};

  void reserve(std::size_t count);

  void add(std::int64_t row, std::int64_t col, std::complex<double> value) {
    row_of.push_back(row);
    col_of.push_back(col);
    values.push_back(value);
  }
};

/// Sorts by row and then column. Repeated entries stay, in the order they came.
HostMatrix compress(Triplets triplets);

/// Absent entries are zero, and repeated ones add up.
HostArray densify(const HostMatrix& A);

/// Every element becomes an entry.
HostMatrix sparsify(const HostArray& x);

/// Runs `build`, and reports a failed host allocation as the library's own error.
template <class Build>
auto naming_memory_errors(std::string_view subject, const Build& build) {
  try {
    return build();
  } catch (const std::bad_alloc&) {
    throw OutOfMemoryError("not enough host memory for ", subject);
  } catch (const std::length_error&) {
    throw OutOfMemoryError("not enough host memory for ", subject);
  }
}

}  // namespace quintet::detail::io
