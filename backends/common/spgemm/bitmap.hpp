// bitmap: one traversal sets a bit for each column. The bits before a column's own then give its
// position in the row, where a second traversal adds the products. A row that spans more columns
// than the bitmap has bits is taken a window of columns at a time.
#pragma once

#include "backends/common/spgemm/sum_cache.hpp"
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

// A row so long that one thread group would hold up the device is split into parts. They share one
// bitmap in the workspace, and each stage is a launch. A part takes a chunk of the row of A, except
// for entries that select a long row of B. Those are listed, and each part takes a chunk of each.

inline constexpr int cached_sums = 1024;

/// The number of thread groups that a stage needs.
template <class Job>
QUINTET_FUNCTION Index tasks_of(const Job& job) {
  if (job.stage == Stage::list && job.shape.capacity == 0) return 0;
  return job.rows * (job.stage == Stage::count ? 1 : job.shape.parts);
}

template <class Group, class Scalar, class Ordinal, class Offset>
class SplitBitmap {
 public:
  QUINTET_FUNCTION SplitBitmap(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                               Index task, std::byte* b_rows)
      : group_(group),
        job_(job),
        b_rows_(b_rows),
        position_(task % job.rows),
        part_(task / job.rows),
        row_(job.open(position_)) {
    const Scratch<Scalar, Ordinal> scratch = {
        b_rows, job.tables + position_ * job.shape.table_bytes, job.shape};
    window_ = {0, job.shape.words, scratch.template keys<std::uint32_t>(),
               scratch.template spare<int>()};
    listed_ = reinterpret_cast<Offset*>(scratch.values());
  }

  QUINTET_FUNCTION void run() const {
    if (job_.stage == Stage::clear) clear();
    if (job_.stage == Stage::list) list();
    if (job_.stage == Stage::mark) mark();
    if (job_.stage == Stage::count) count();
    if constexpr (has_values<Scalar>) {
      if (job_.stage == Stage::add) add();
    }
  }

 private:
  static constexpr Offset vacant = -1;

  /// Where this part's chunk of `count` items starts, or with `next` = 1 ends.
  QUINTET_FUNCTION Index start(Index count, int next = 0) const {
    return min(ceil_div(count, job_.shape.parts) * (part_ + next), count);
  }

  template <class Body>
  QUINTET_FUNCTION void for_chunk(Index count, const Body& body) const {
    const Index end = start(count, 1);
    for (Index i = start(count) + group_.rank; i < end; i += group_.size) body(i);
  }

  template <class AnyFactors, class Visit>
  QUINTET_FUNCTION void traverse_chunk(const AnyFactors& factors, const Visit& visit) const {
    const Index first = start(row_.length);
    const Row<Scalar, Ordinal, Offset> chunk = {static_cast<Offset>(row_.begin + first),
                                                static_cast<Offset>(start(row_.length, 1) - first)};
    traverse_evenly(group_, factors, chunk, b_rows_, visit, job_.shape.longest_own);
    for (Index slot = 0; slot < job_.shape.capacity && listed_[slot] != vacant; ++slot) {
      const auto b_row = b_row_of<Group>(factors, row_, listed_[slot]);
      for_chunk(b_row.end - b_row.begin, [&](Index i) {
        visit(factors.B.pattern.columns[b_row.begin + i],
              b_row.factor() * read_value<Group>(factors.B.values, b_row.begin + i), i);
      });
    }
    group_.sync();
  }

  QUINTET_FUNCTION void list() const {
    for_chunk(row_.length, [&](Index index) {
      const auto entry = static_cast<Offset>(index);
      const auto b_row = b_row_of<Group>(job_.factors.patterns(), row_, entry);
      if (b_row.end - b_row.begin <= job_.shape.longest_own) return;
      for (Index slot = 0; slot < job_.shape.capacity; ++slot) {
        if (Group::claim(listed_[slot], vacant, entry) == vacant) return;
      }
    });
  }

  QUINTET_FUNCTION void clear() const {
    for_chunk(job_.shape.capacity, [&](Index slot) { listed_[slot] = vacant; });
    for_chunk(window_.words, [&](Index word) { window_.bits[word] = 0; });
    if constexpr (has_values<Scalar>) {
      for_chunk(row_.size, [&](Index entry) { row_.values[entry] = Scalar(0); });
    }
  }

  QUINTET_FUNCTION void mark() const {
    const auto mark_column = [&](Ordinal column, auto... /*unused*/) {
      window_.template mark<Group>(column);
    };
    if (!has_values<Scalar> || job_.writes_columns)
      return static_cast<void>(traverse_chunk(job_.factors.patterns(), mark_column));
    for_chunk(row_.size, [&](Index entry) { mark_column(row_.columns[entry]); });
  }

  QUINTET_FUNCTION void count() const {
    const int size = window_.count(group_, has_values<Scalar>);
    if (!has_values<Scalar> && group_.rank == 0) job_.sizes[job_.row_at(position_)] = size;
  }

  QUINTET_FUNCTION void add() const {
    if (job_.writes_columns) {
      for_chunk(window_.words, [&](Index word) {
        window_.write_columns(static_cast<int>(word), row_.size, row_.columns);
      });
    }
    const SumCache<Scalar, cached_sums> sums(b_rows_ + job_.shape.traversal_bytes -
                                             sum_cache_bytes(cached_sums, sizeof(Scalar)));
    sums.clear(group_);
    traverse_chunk(job_.factors, [&](Ordinal column, Scalar value, auto /*number*/) {
      const int position = window_.holds(column) ? window_.position_of(column) : row_.size;
      if (position < row_.size) sums.template add<Group>(row_.values, position, value);
    });
    sums.flush(group_, row_.values);
  }

  const Group& group_;
  const Job<Scalar, Ordinal, Offset>& job_;
  std::byte* b_rows_;
  Index position_;
  Index part_;
  Row<Scalar, Ordinal, Offset> row_;
  Window<Ordinal> window_;
  Offset* listed_;  // entries of the row of A
};

template <class Group, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void run_stage(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                Index task, std::byte* b_rows) {
  SplitBitmap<Group, Scalar, Ordinal, Offset>(group, job, task, b_rows).run();
}

}  // namespace quintet::detail::spgemm
