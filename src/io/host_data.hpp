#pragma once

#include <cstdint>
#include <quintet/error.hpp>
#include <quintet/host_io.hpp>
#include <vector>

#include "runtime/host_memory.hpp"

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

}  // namespace quintet::detail::io
