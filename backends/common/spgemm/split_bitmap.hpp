// bitmap, for rows so long that one thread group would hold up the device. Each row is cut into
// parts that share one bitmap in the workspace, and each stage is a launch.
#pragma once

#include "backends/common/spgemm/bitmap.hpp"

namespace quintet::detail::spgemm {

inline constexpr int cached_sums = 1024;

QUINTET_FUNCTION int sum_cache_bytes(Index scalar_bytes) {
  return cached_sums * static_cast<int>(scalar_bytes + sizeof(int));
}

/// The number of thread groups that a stage needs.
template <class Job>
QUINTET_FUNCTION Index tasks_of(const Job& job) {
  return job.rows * (job.stage == Stage::count ? 1 : job.shape.parts);
}

/// Atomic additions to one entry of C are serialised, and a long row often has a few entries that
/// most of its rows of B add to. So a part sums the first entries to come in scratch, and adds each
/// to C once.
template <class Scalar>
class SumCache {
 public:
  /// Uses the end of `memory`.
  QUINTET_FUNCTION SumCache(std::byte* memory, int bytes)
      : sums_(reinterpret_cast<Scalar*>(memory + bytes - sum_cache_bytes(sizeof(Scalar)))),
        entries_(reinterpret_cast<int*>(sums_ + cached_sums)) {}

  template <class Group>
  QUINTET_FUNCTION void clear(const Group& group) const {
    for (int slot = group.rank; slot < cached_sums; slot += group.size) {
      entries_[slot] = vacant;
      sums_[slot] = Scalar(0);
    }
    group.sync();
  }

  template <class Group>
  QUINTET_FUNCTION void add(Scalar* row, int entry, Scalar value) const {
    const int slot = entry % cached_sums;
    const int held = Group::claim(entries_[slot], vacant, entry);
    if (held == vacant || held == entry) {
      Group::add(sums_[slot], value);
    } else {
      Group::add(row[entry], value);
    }
  }

  /// Needs a barrier after the last `add`.
  template <class Group>
  QUINTET_FUNCTION void flush(const Group& group, Scalar* row) const {
    for (int slot = group.rank; slot < cached_sums; slot += group.size) {
      if (entries_[slot] != vacant) Group::add(row[entries_[slot]], sums_[slot]);
    }
  }

 private:
  static constexpr int vacant = -1;

  Scalar* sums_;
  int* entries_;
};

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
  }

  QUINTET_FUNCTION void run() const {
    if (job_.stage == Stage::clear) clear();
    if (job_.stage == Stage::mark) mark();
    if (job_.stage == Stage::count) count();
    if constexpr (has_values<Scalar>) {
      if (job_.stage == Stage::add) add();
    }
  }

 private:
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
    traverse_evenly(group_, factors, chunk, b_rows_, visit);
  }

  QUINTET_FUNCTION void clear() const {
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
    const SumCache<Scalar> sums(b_rows_, job_.shape.traversal_bytes);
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
};

template <class Group, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void run_stage(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                Index task, std::byte* b_rows) {
  SplitBitmap<Group, Scalar, Ordinal, Offset>(group, job, task, b_rows).run();
}

}  // namespace quintet::detail::spgemm
