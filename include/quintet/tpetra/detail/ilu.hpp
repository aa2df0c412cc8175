// The incomplete LU factorisation with no fill, on the host.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace quintet::detail::tpetra {

/// A square matrix whose rows are sorted and name no column twice.
template <class Scalar, class Ordinal, class Offset>
struct SortedRows {
  using Entry = std::pair<Ordinal, Scalar>;

  std::vector<Offset> offsets = {0};
  std::vector<Ordinal> columns;
  std::vector<Scalar> values;

  Ordinal rows() const { return static_cast<Ordinal>(offsets.size() - 1); }

  /// Takes the entries in any order, and adds up those of one column.
  void append_row(std::vector<Entry>& entries) {
    std::sort(entries.begin(), entries.end(),
              [](const Entry& a, const Entry& b) { return a.first < b.first; });
    const std::size_t start = columns.size();
    for (const auto& [column, value] : entries) {
      if (columns.size() > start && columns.back() == column) {
        values.back() += value;
      } else {
        columns.push_back(column);
        values.push_back(value);
      }
    }
    offsets.push_back(static_cast<Offset>(columns.size()));
  }
};

/// Overwrites A with U and, below the diagonal, with L, whose own diagonal is ones. Stops at the
/// first row whose pivot is missing or zero, and returns it.
template <class Scalar, class Ordinal, class Offset>
std::optional<Ordinal> factor_in_place(SortedRows<Scalar, Ordinal, Offset>& A) {
  std::vector<Offset> pivot_of(A.rows());
  std::vector<Scalar*> in_this_row(A.rows(), nullptr);  // by column
  for (Ordinal row = 0; row < A.rows(); ++row) {
    const Offset first = A.offsets[row];
    const Offset end = A.offsets[row + 1];
    for (Offset k = first; k < end; ++k) in_this_row[A.columns[k]] = &A.values[k];

    Offset k = first;
    for (; k < end && A.columns[k] < row; ++k) {
      const Ordinal above = A.columns[k];
      A.values[k] /= A.values[pivot_of[above]];
      for (Offset u = pivot_of[above] + 1; u < A.offsets[above + 1]; ++u) {
        if (Scalar* entry = in_this_row[A.columns[u]]) *entry -= A.values[k] * A.values[u];
      }
    }
    if (k == end || A.columns[k] != row || A.values[k] == Scalar(0)) return row;
    pivot_of[row] = k;

    for (k = first; k < end; ++k) in_this_row[A.columns[k]] = nullptr;
  }
  return std::nullopt;
}

}  // namespace quintet::detail::tpetra
