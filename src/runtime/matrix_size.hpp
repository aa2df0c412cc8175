#pragma once

#include <quintet/detail/arrays.hpp>

namespace quintet::detail {

struct MatrixSize {
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;

  bool operator==(const MatrixSize&) const = default;
};

template <class Arrays>
MatrixSize size_of(const Arrays& matrix) {
  return {matrix.rows, matrix.cols, matrix.entries};
}

/// In single entries, from a pattern of blocks.
template <class Ordinal, class Offset>
MatrixSize expanded_size(const CsrPattern<Ordinal, Offset>& blocks, int size) {
  return {blocks.rows * size, blocks.cols * size, blocks.entries * size * size};
}

/// 1 for any other than BlockArrays.
template <class Matrix>
int block_size_in([[maybe_unused]] const Matrix& A) {
  if constexpr (requires { A.size; }) {
    return A.size;
  } else {
    return 1;
  }
}

}  // namespace quintet::detail
