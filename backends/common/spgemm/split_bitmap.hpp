// bitmap, for rows so long that one crew would hold up the device. Each row is cut into parts that
// share one bitmap in the workspace, and each stage is a launch.
#pragma once

#include "backends/common/spgemm/bitmap.hpp"

namespace quintet::detail::spgemm {

inline constexpr int near_sums = 1024;

QUINTET_FUNCTION int near_sum_bytes(Index scalar_bytes) {
  return near_sums * static_cast<int>(scalar_bytes + sizeof(int));
}

/// The crews that a stage takes.
template <class Job>
QUINTET_FUNCTION Index tasks_of(const Job& job) {
  return job.rows * (job.stage == Stage::count ? 1 : job.shape.parts);
}

/// Additions to one entry of C take turns, and a long row often has a few entries that most of its
/// lists meet in. So a part sums the first entries to come in scratch, and adds each to C once.
template <class Scalar>
class NearSums {
 public:
  /// They take the end of `memory`.
  QUINTET_FUNCTION NearSums(std::byte* memory, int bytes)
      : sums_(reinterpret_cast<Scalar*>(memory + bytes - near_sum_bytes(sizeof(Scalar)))),
        entries_(reinterpret_cast<int*>(sums_ + near_sums)) {}

  template <class Crew>
  QUINTET_FUNCTION void clear(const Crew& crew) const {
    for (int slot = crew.rank; slot < near_sums; slot += crew.size) {
      entries_[slot] = vacant;
      sums_[slot] = Scalar(0);
    }
    crew.sync();
  }

  template <class Crew>
  QUINTET_FUNCTION void add(Scalar* row, int entry, Scalar value) const {
    const int slot = entry % near_sums;
    const int held = Crew::claim(entries_[slot], vacant, entry);
    if (held == vacant || held == entry) {
      Crew::add(sums_[slot], value);
    } else {
      Crew::add(row[entry], value);
    }
  }

  /// After a barrier.
  template <class Crew>
  QUINTET_FUNCTION void flush(const Crew& crew, Scalar* row) const {
    for (int slot = crew.rank; slot < near_sums; slot += crew.size) {
      if (entries_[slot] != vacant) Crew::add(row[entries_[slot]], sums_[slot]);
    }
  }

 private:
  static constexpr int vacant = -1;

  Scalar* sums_;
  int* entries_;
};

template <class Crew, class Scalar, class Ordinal, class Offset>
class SplitBitmap {
 public:
  QUINTET_FUNCTION SplitBitmap(const Crew& crew, const Job<Scalar, Ordinal, Offset>& job,
                               Index task, std::byte* lists)
      : crew_(crew),
        job_(job),
        lists_(lists),
        place_(task % job.rows),
        part_(task / job.rows),
        row_(job.open(place_)) {
    const Scratch<Scalar, Ordinal> scratch = {lists, job.tables + place_ * job.shape.table_bytes,
                                              job.shape};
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
  /// This part's share of `count` things starts here, and ends where the next one's does.
  QUINTET_FUNCTION Index start(Index count, int next = 0) const {
    return min(ceil_div(count, job_.shape.parts) * (part_ + next), count);
  }

  template <class Body>
  QUINTET_FUNCTION void for_share(Index count, const Body& body) const {
    const Index end = start(count, 1);
    for (Index i = start(count) + crew_.rank; i < end; i += crew_.size) body(i);
  }

  template <class AnyFactors, class Visit>
  QUINTET_FUNCTION void walk_share(const AnyFactors& factors, const Visit& visit) const {
    const Index first = start(row_.length);
    const Row<Scalar, Ordinal, Offset> share = {static_cast<Offset>(row_.begin + first),
                                                static_cast<Offset>(start(row_.length, 1) - first)};
    walk_evenly(crew_, factors, share, lists_, visit);
  }

  QUINTET_FUNCTION void clear() const {
    for_share(window_.words, [&](Index word) { window_.bits[word] = 0; });
    if constexpr (has_values<Scalar>) {
      for_share(row_.size, [&](Index entry) { row_.values[entry] = Scalar(0); });
    }
  }

  QUINTET_FUNCTION void mark() const {
    const auto mark_column = [&](Ordinal column, auto... /*unused*/) {
      window_.template mark<Crew>(column);
    };
    if (!has_values<Scalar> || job_.writes_columns)
      return static_cast<void>(walk_share(job_.factors.patterns(), mark_column));
    for_share(row_.size, [&](Index entry) { mark_column(row_.columns[entry]); });
  }

  QUINTET_FUNCTION void count() const {
    const int size = window_.count(crew_, has_values<Scalar>);
    if (!has_values<Scalar> && crew_.rank == 0) job_.sizes[job_.row_at(place_)] = size;
  }

  QUINTET_FUNCTION void add() const {
    if (job_.writes_columns) {
      for_share(window_.words, [&](Index word) {
        window_.list_word(static_cast<int>(word), row_.size, row_.columns);
      });
    }
    const NearSums<Scalar> sums(lists_, job_.shape.list_bytes);
    sums.clear(crew_);
    walk_share(job_.factors, [&](Ordinal column, Scalar value, auto /*number*/) {
      const int place = window_.holds(column) ? window_.place_of(column) : row_.size;
      if (place < row_.size) sums.template add<Crew>(row_.values, place, value);
    });
    sums.flush(crew_, row_.values);
  }

  const Crew& crew_;
  const Job<Scalar, Ordinal, Offset>& job_;
  std::byte* lists_;
  Index place_;
  Index part_;
  Row<Scalar, Ordinal, Offset> row_;
  Window<Ordinal> window_;
};

template <class Crew, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void run_stage(const Crew& crew, const Job<Scalar, Ordinal, Offset>& job,
                                Index task, std::byte* lists) {
  SplitBitmap<Crew, Scalar, Ordinal, Offset>(crew, job, task, lists).run();
}

}  // namespace quintet::detail::spgemm
