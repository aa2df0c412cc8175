// bitmap: one traversal sets a bit for each column. The bits before a column's own then give its
// position in the row, where a second traversal adds the products. A row that spans more columns
// than the bitmap has bits is taken a window of columns at a time.
#pragma once

#include "backends/common/spgemm/traversal.hpp"

namespace quintet::detail::spgemm {

template <class Ordinal>
struct Window {
  using Distance = std::make_unsigned_t<Ordinal>;

  Ordinal first_column;
  int words;
  std::uint32_t* bits;
  int* before;  // the bits that are set in earlier words

  QUINTET_FUNCTION Distance distance(Ordinal column) const {
    return static_cast<Distance>(column) - static_cast<Distance>(first_column);
  }
  QUINTET_FUNCTION bool holds(Ordinal column) const {
    return distance(column) < static_cast<Distance>(words * word_bits);
  }
  QUINTET_FUNCTION int word_of(Ordinal column) const {
    return static_cast<int>(distance(column) / word_bits);
  }
  QUINTET_FUNCTION std::uint32_t bit_of(Ordinal column) const {
    return 1U << distance(column) % word_bits;
  }

  template <class Group>
  QUINTET_FUNCTION void mark(Ordinal column) const {
    if (holds(column)) Group::set_bits(bits[word_of(column)], bit_of(column));
  }

  QUINTET_FUNCTION int position_of(Ordinal column) const {
    return before[word_of(column)] + popcount(bits[word_of(column)] & (bit_of(column) - 1));
  }

  /// Returns the number of set bits, and on request writes their prefix sums to `before`.
  template <class Group>
  QUINTET_FUNCTION int count(const Group& group, bool keeps_positions) const {
    // An odd number of words keeps the threads in different banks of shared memory.
    const int each = ((words + group.size - 1) >> countr_zero(group.size)) | 1;
    const int first = group.rank * each;
    const int end = min(first + each, words);
    int mine = 0;
    for (int word = first; word < end; ++word) mine += popcount(bits[word]);
    int total = 0;
    int earlier = group.scan(mine, total);
    for (int word = first; keeps_positions && word < end; ++word) {
      before[word] = earlier;
      earlier += popcount(bits[word]);
    }
    group.sync();
    return total;
  }

  /// Writes the word's columns, where they are among the first `count` that are marked.
  QUINTET_FUNCTION void write_columns(int word, int count, Ordinal* columns) const {
    std::uint32_t left = bits[word];
    if (left == 0) return;
    for (int position = before[word]; left != 0 && position < count; left &= left - 1) {
      columns[position++] = first_column + word * word_bits + countr_zero(left);
    }
  }
};

struct BitmapAccumulator {
  template <class Group, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    const bool knows_columns = has_values<Scalar> && !job.writes_columns;
    int done = 0;
    for (auto [first, end] = extent_of(group, job, row); group.any(first < end);) {
      const auto words = min<Index>((end - first + word_bits - 1) / word_bits, job.shape.words);
      const Window<Ordinal> window = {static_cast<Ordinal>(first), static_cast<int>(words),
                                      scratch.template keys<std::uint32_t>(),
                                      scratch.template spare<int>()};
      for (int word = group.rank; word < window.words; word += group.size) window.bits[word] = 0;
      group.sync();
      if (knows_columns) {
        for (int entry = done + group.rank; entry < row.size; entry += group.size) {
          window.template mark<Group>(row.columns[entry]);
        }
        group.sync();
      } else {
        traverse(
            group, job.factors.patterns(), row, scratch.b_rows, job.shape.traversal,
            [&](Ordinal column, const auto& /*add_to*/) { window.template mark<Group>(column); });
      }
      int found = window.count(group, has_values<Scalar>);
      if constexpr (has_values<Scalar>) {
        found = min(found, row.size - done);
        fill(group, job, {row.begin, row.length, found, row.columns + done, row.values + done},
             window, scratch);
      }
      done += found;
      first += min(words * word_bits, end - first);
    }
    return done;
  }

 private:
  struct Extent {
    Index first;
    Index end;
  };

  /// Bounds the row's columns without reading B.
  template <class Group, class Scalar, class Ordinal, class Offset>
  static QUINTET_FUNCTION Extent extent_of(const Group& group,
                                           const Job<Scalar, Ordinal, Offset>& job,
                                           const Row<Scalar, Ordinal, Offset>& row) {
    const Index cols = job.factors.B.pattern.cols;
    if (job.band.below >= cols) return {0, row.size == 0 ? 0 : cols};
    Ordinal lowest = largest<Ordinal>;
    Ordinal highest = 0;
    for (Index index = group.rank; index < row.length; index += group.size) {
      const Ordinal column = job.factors.A.pattern.columns[row.begin + index];
      lowest = min(lowest, column);
      highest = max(highest, column);
    }
    lowest = group.least(lowest);
    highest = -group.least(-highest);
    if (row.size == 0 || row.length == 0) return {0, 0};
    const Index end = min(job.band.middle(highest) + job.band.above + 1, cols);
    return {min(max(job.band.middle(lowest) - job.band.below, Index{0}), end), end};
  }

  /// `part` is the window's part of the row. It is put together in scratch if it fits there.
  template <class Group, class Scalar, class Ordinal, class Offset>
  static QUINTET_FUNCTION void fill(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                    const Row<Scalar, Ordinal, Offset>& part,
                                    const Window<Ordinal>& window,
                                    const Scratch<Scalar, Ordinal>& scratch) {
    const bool fits = !Group::is_single_thread && part.size <= job.shape.capacity;
    Scalar* sums = scratch.values();
    if (job.writes_columns) {
      auto* staged = reinterpret_cast<Ordinal*>(sums);
      for (int word = group.rank; word < window.words; word += group.size) {
        window.write_columns(word, part.size, fits ? staged : part.columns);
      }
      group.sync();
      for (int i = group.rank; fits && i < part.size; i += group.size) part.columns[i] = staged[i];
      group.sync();
    }
    for (int i = group.rank; i < part.size; i += group.size) {
      (fits ? sums : part.values)[i] = Scalar(0);
    }
    group.sync();
    traverse(group, job.factors, part, scratch.b_rows, job.shape.traversal,
             [&](Ordinal column, const auto& add_to) {
               const int position = window.holds(column) ? window.position_of(column) : part.size;
               if (position >= part.size) return;
               // Two calls, so that each knows which memory it writes.
               if (fits) {
                 add_to(sums[position]);
               } else {
                 add_to(part.values[position]);
               }
             });
    for (int i = group.rank; fits && i < part.size; i += group.size) part.values[i] = sums[i];
  }
};

}  // namespace quintet::detail::spgemm
