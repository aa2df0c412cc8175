#include "runtime/aliasing.hpp"

#include <algorithm>
#include <numeric>

namespace quintet::detail {
namespace {

/// One vector: equally spaced elements.
struct Run {
  Index start;
  Index element;
  Index count;
  Index stride;

  Index end() const { return start + (count - 1) * stride + element; }

  /// Whether any element touches the bytes [first, last).
  bool touches(Index first, Index last) const {
    const Index gap = first - start - element;
    const Index first_ending_later = gap < 0 ? 0 : gap / stride + 1;
    return first_ending_later < count && start + first_ending_later * stride < last;
  }
};

Run column_of(const Footprint& array, Index col) {
  const Index start = array.start + col * array.col_stride;
  if (array.row_stride == 0) return {start, array.element, 1, array.element};
  return {start, array.element, array.rows, array.row_stride};
}

bool runs_overlap(const Run& a, const Run& b) {
  if (a.end() <= b.start || b.end() <= a.start) return false;
  // The two fall into step every `period` elements of a, so one period of the part where both exist
  // settles it, plus the element at its edge.
  const Index period = b.stride / std::gcd(a.stride, b.stride);
  const Index first = std::max(Index{0}, (b.start - a.start) / a.stride);
  for (Index i = first; i < std::min(a.count, first + period + 1); ++i) {
    const Index start = a.start + i * a.stride;
    if (b.touches(start, start + a.element)) return true;
  }
  return false;
}

bool is_empty(const Footprint& array) { return array.rows == 0 || array.cols == 0; }

Index end_of(const Footprint& array) { return column_of(array, array.cols - 1).end(); }

}  // namespace

bool overlap(const Footprint& a, const Footprint& b) {
  if (is_empty(a) || is_empty(b) || end_of(a) <= b.start || end_of(b) <= a.start) return false;
  for (Index i = 0; i < a.cols; ++i) {
    for (Index j = 0; j < b.cols; ++j) {
      if (runs_overlap(column_of(a, i), column_of(b, j))) return true;
    }
  }
  return false;
}

bool overlaps_itself(const Footprint& array) {
  if (is_empty(array)) return false;
  if (array.rows > 1 && array.row_stride == 0) return true;
  // Any two columns lie as the first does to some later one.
  for (Index col = 1; col < array.cols; ++col) {
    if (runs_overlap(column_of(array, 0), column_of(array, col))) return true;
  }
  return false;
}

}  // namespace quintet::detail
