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

}  // namespace quintet::detail
