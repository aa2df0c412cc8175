// bitmap: one walk sets a bit for each column, and the bits before a column's own then give its
// place in the row, where a second walk adds the products. Columns that span more than the bitmap
// are taken a window at a time.
#pragma once

#include "backends/common/spgemm/walk.hpp"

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

  template <class Crew>
  QUINTET_FUNCTION void mark(Ordinal column) const {
    if (holds(column)) Crew::set_bits(bits[word_of(column)], bit_of(column));
  }

  QUINTET_FUNCTION int place_of(Ordinal column) const {
    return before[word_of(column)] + popcount(bits[word_of(column)] & (bit_of(column) - 1));
  }

  /// Returns the number of marks, and on request fills in `before`.
  template <class Crew>
  QUINTET_FUNCTION int count(const Crew& crew, bool keeps_places) const {
    // An odd number of words keeps the threads in different banks of shared memory.
    const int each = ((words + crew.size - 1) >> countr_zero(crew.size)) | 1;
    const int first = crew.rank * each;
    const int end = min(first + each, words);
    int mine = 0;
    for (int word = first; word < end; ++word) mine += popcount(bits[word]);
    int total = 0;
    int earlier = crew.scan(mine, total);
    for (int word = first; keeps_places && word < end; ++word) {
      before[word] = earlier;
      earlier += popcount(bits[word]);
    }
    crew.sync();
    return total;
  }

  /// Writes the word's columns, where they are among the first `count` that are marked.
  QUINTET_FUNCTION void list_word(int word, int count, Ordinal* columns) const {
    std::uint32_t left = bits[word];
    if (left == 0) return;
    for (int place = before[word]; left != 0 && place < count; left &= left - 1) {
      columns[place++] = first_column + word * word_bits + countr_zero(left);
    }
  }
};

struct BitmapAccumulator {
  template <class Crew, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Crew& crew, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    const bool knows_columns = has_values<Scalar> && !job.writes_columns;
    int done = 0;
    for (auto [first, end] = extent_of(crew, job, row); crew.any(first < end);) {
      const auto words = min<Index>((end - first + word_bits - 1) / word_bits, job.shape.words);
      const Window<Ordinal> window = {static_cast<Ordinal>(first), static_cast<int>(words),
                                      scratch.template keys<std::uint32_t>(),
                                      scratch.template spare<int>()};
      for (int word = crew.rank; word < window.words; word += crew.size) window.bits[word] = 0;
      crew.sync();
      if (knows_columns) {
        for (int entry = done + crew.rank; entry < row.size; entry += crew.size) {
          window.template mark<Crew>(row.columns[entry]);
        }
        crew.sync();
      } else {
        walk(crew, job.factors.patterns(), row, scratch.lists, job.shape.walk,
             [&](Ordinal column, const auto& /*add_to*/) { window.template mark<Crew>(column); });
      }
      int found = window.count(crew, has_values<Scalar>);
      if constexpr (has_values<Scalar>) {
        found = min(found, row.size - done);
        fill(crew, job, {row.begin, row.length, found, row.columns + done, row.values + done},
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
  template <class Crew, class Scalar, class Ordinal, class Offset>
  static QUINTET_FUNCTION Extent extent_of(const Crew& crew,
                                           const Job<Scalar, Ordinal, Offset>& job,
                                           const Row<Scalar, Ordinal, Offset>& row) {
    const Index cols = job.factors.B.pattern.cols;
    if (job.band.below >= cols) return {0, row.size == 0 ? 0 : cols};
    Ordinal lowest = largest<Ordinal>;
    Ordinal highest = 0;
    for (Index index = crew.rank; index < row.length; index += crew.size) {
      const Ordinal column = job.factors.A.pattern.columns[row.begin + index];
      lowest = min(lowest, column);
      highest = max(highest, column);
    }
    lowest = crew.least(lowest);
    highest = -crew.least(-highest);
    if (row.size == 0 || row.length == 0) return {0, 0};
    const Index end = min(job.band.middle(highest) + job.band.above + 1, cols);
    return {min(max(job.band.middle(lowest) - job.band.below, Index{0}), end), end};
  }

  /// `part` is the window's part of the row. It is put together in scratch if it fits there.
  template <class Crew, class Scalar, class Ordinal, class Offset>
  static QUINTET_FUNCTION void fill(const Crew& crew, const Job<Scalar, Ordinal, Offset>& job,
                                    const Row<Scalar, Ordinal, Offset>& part,
                                    const Window<Ordinal>& window,
                                    const Scratch<Scalar, Ordinal>& scratch) {
    const bool fits = !Crew::is_solo && part.size <= job.shape.capacity;
    Scalar* sums = scratch.values();
    if (job.writes_columns) {
      auto* staged = reinterpret_cast<Ordinal*>(sums);
      for (int word = crew.rank; word < window.words; word += crew.size) {
        window.list_word(word, part.size, fits ? staged : part.columns);
      }
      crew.sync();
      for (int i = crew.rank; fits && i < part.size; i += crew.size) part.columns[i] = staged[i];
      crew.sync();
    }
    for (int i = crew.rank; i < part.size; i += crew.size) {
      (fits ? sums : part.values)[i] = Scalar(0);
    }
    crew.sync();
    walk(crew, job.factors, part, scratch.lists, job.shape.walk,
         [&](Ordinal column, const auto& add_to) {
           const int place = window.holds(column) ? window.place_of(column) : part.size;
           if (place >= part.size) return;
           // Two calls, so that each knows which memory it writes.
           if (fits) {
             add_to(sums[place]);
           } else {
             add_to(part.values[place]);
           }
         });
    for (int i = crew.rank; fits && i < part.size; i += crew.size) part.values[i] = sums[i];
  }
};

}  // namespace quintet::detail::spgemm
