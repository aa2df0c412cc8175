// What analysis tells the model about a matrix. Plain C++.
#pragma once

#include <optional>
#include <quintet/detail/arrays.hpp>
#include <vector>

namespace quintet::detail::spmv {

/// The size of one way of slicing a matrix.
struct SliceTotals {
  int window = 1;  // of the sort by length; 1 keeps the rows' order
  Index slots = 0;
  Index code_bytes = 0;
};

struct Features {
  /// Rows are sampled in runs of this many, since neighbours in a warp wait for one another.
  static constexpr int sample_run = 32;

  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  Index longest_row = 0;
  std::vector<Index> sampled_lengths = {};
  std::optional<int> block = std::nullopt;  // the size of the dense blocks, where it was sought
  /// Until there are any, sliced ELL is ranked as if it had no padding and no columns.
  std::vector<SliceTotals> slicings = {};

  int scalar_bytes = 0;
  int ordinal_bytes = 0;
  int offset_bytes = 0;
};

/// With no look at the arrays: typical rows are of the mean length, but one may hold everything.
template <class Scalar, class Ordinal, class Offset>
Features assumed_features(const CsrArrays<Scalar, Ordinal, Offset>& A) {
  const auto& pattern = A.pattern;
  const Index mean = pattern.rows == 0 ? 0 : (pattern.entries + pattern.rows - 1) / pattern.rows;
  return {.rows = pattern.rows,
          .cols = pattern.cols,
          .entries = pattern.entries,
          .longest_row = pattern.entries,
          .sampled_lengths = std::vector<Index>(Features::sample_run, mean),
          .scalar_bytes = sizeof(Scalar),
          .ordinal_bytes = sizeof(Ordinal),
          .offset_bytes = sizeof(Offset)};
}

}  // namespace quintet::detail::spmv
