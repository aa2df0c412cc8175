// The three merges, which need the columns in each row of B to rise strictly. Each thread of a
// squad holds the heads of several lists in registers, and the squad agrees on the next column.
#pragma once

#include "backends/common/spgemm/walk.hpp"

namespace quintet::detail::spgemm {

/// A thread's lists. They are rows of B, or `IsStaged` products in scratch. Every loop is unrolled,
/// since an array that is indexed at run time would leave the registers.
template <int Count, bool IsStaged, class Scalar, class Ordinal, class Offset>
class Heads {
 public:
  static constexpr Ordinal none = largest<Ordinal>;

  /// list_at(i) gives the thread's i-th list.
  template <class ListAt>
  QUINTET_FUNCTION Heads(const Ordinal* columns, const Scalar* values, const ListAt& list_at)
      : columns_(columns), values_(values) {
    QUINTET_UNROLL
    for (int i = 0; i < Count; ++i) lists_[i] = list_at(i);
    QUINTET_UNROLL
    for (int i = 0; i < Count; ++i) load_head(i);
  }

  QUINTET_FUNCTION Ordinal least() const {
    Ordinal column = heads_[0];
    QUINTET_UNROLL
    for (int i = 1; i < Count; ++i) column = min(column, heads_[i]);
    return column;
  }

  /// Sums the products in `column`, which is not `none`, and moves past them.
  QUINTET_FUNCTION Scalar take(Ordinal column) {
    [[maybe_unused]] Scalar taken[Count];
    bool matches[Count];
    // All loads come before the first sum, so that none waits for another.
    QUINTET_UNROLL
    for (int i = 0; i < Count; ++i) {
      matches[i] = heads_[i] == column;
      if constexpr (has_values<Scalar>)
        taken[i] = matches[i] ? values_[lists_[i].begin] : Scalar(0);
      lists_[i].begin += matches[i] ? 1 : 0;
      if (matches[i]) load_head(i);
    }
    auto sum = Scalar(0);
    if constexpr (has_values<Scalar>) {
      QUINTET_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (matches[i]) sum += IsStaged ? taken[i] : lists_[i].factor() * taken[i];
      }
    }
    return sum;
  }

  /// Of the lists' products that are left.
  QUINTET_FUNCTION Index length() const {
    Index total = 0;
    QUINTET_UNROLL
    for (const auto& list : lists_) total += list.end - list.begin;
    return total;
  }

 private:
  QUINTET_FUNCTION void load_head(int i) {
    heads_[i] = lists_[i].begin < lists_[i].end ? columns_[lists_[i].begin] : none;
  }

  const Ordinal* columns_;
  const Scalar* values_;
  List<Scalar, Offset> lists_[Count];
  Ordinal heads_[Count];
};

/// The lists of the row that start at `first`, `stride` apart, up to `end`.
template <int Count, class Crew, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION auto heads_of(const Factors<Scalar, Ordinal, Offset>& factors,
                               const Row<Scalar, Ordinal, Offset>& row, int first, int stride,
                               int end = largest<int>) {
  return Heads<Count, false, Scalar, Ordinal, Offset>(
      factors.B.pattern.columns, factors.B.values, [&](int i) {
        const int index = first + i * stride;
        return list_of<Crew>(factors, row, index < end ? Offset{index} : row.length);
      });
}

/// Has the squad's first thread call emit(entry, column, sum) in order. Returns the entries.
template <class Squad, class AnyHeads, class Emit>
QUINTET_FUNCTION int merge(const Squad& squad, AnyHeads& heads, const Emit& emit) {
  int entries = 0;
  for (auto column = squad.least(heads.least()); squad.any(column != heads.none);
       column = squad.least(heads.least())) {
    const bool is_entry = column != heads.none;
    // No head is negative.
    const auto sum = squad.sum(heads.take(is_entry ? column : -1));
    if (is_entry && squad.rank == 0) emit(entries, column, sum);
    entries += is_entry ? 1 : 0;
  }
  return entries;
}

template <class Squad, class AnyHeads, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION int merge_into_row(const Squad& squad, AnyHeads& heads,
                                    const Job<Scalar, Ordinal, Offset>& job,
                                    const Row<Scalar, Ordinal, Offset>& row) {
  return merge(squad, heads,
               [&](int entry, Ordinal column, Scalar sum) { job.store(row, entry, column, sum); });
}

/// reg_spgemm, for a crew that is one squad.
template <int HeadCount>
struct DirectMerge {
  static constexpr bool needs_no_scratch = true;

  template <class Crew, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Crew& crew, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& /*scratch*/) const {
    auto heads = heads_of<HeadCount, Crew>(job.factors, row, crew.rank, crew.size);
    return merge_into_row(crew, heads, job, row);
  }
};

/// reg_merge: the crew expands the products into scratch, where its first squad merges them.
struct StagedMerge {
  template <class Crew, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Crew& crew, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    const Index capacity = job.shape.capacity;
    walk_numbered(crew, job.factors, row, scratch.lists, Walk::evenly,
                  [&](Ordinal column, [[maybe_unused]] Scalar value, auto number) {
                    if (number >= static_cast<std::uint64_t>(capacity)) return;
                    scratch.keys()[number] = column;
                    if constexpr (has_values<Scalar>) scratch.values()[number] = value;
                  });
    const auto squad = crew.squad();
    const auto length_of = [&](int i) -> Index {
      const Offset index = crew.rank < squad.size ? crew.rank * thread_items + i : row.length;
      const auto list = list_of<Crew>(job.factors.patterns(), row, index);
      return list.end - list.begin;
    };
    Index mine = 0;
    for (int i = 0; i < thread_items; ++i) mine += length_of(i);
    Index total = 0;
    Index next = squad.scan(mine, total);
    Heads<thread_items, true, Scalar, Ordinal, int> heads(
        scratch.keys(), scratch.values(), [&](int i) -> List<Scalar, int> {
          const Index begin = next;
          next += length_of(i);
          return {static_cast<int>(min(begin, capacity)), static_cast<int>(min(next, capacity)),
                  Scalar(0)};
        });
    return merge_into_row(squad, heads, job, row);
  }
};

/// The shares into which smem_spgemm cuts a row of A: what one squad can merge, and a block hold.
QUINTET_FUNCTION constexpr int shares_for(int squad_size) {
  return squad_size == 1 ? thread_items : 16;
}

/// smem_spgemm: each squad merges a share of the lists into scratch, and the first merges those.
struct TwoLevelMerge {
  template <class Crew, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Crew& crew, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    const auto squad = crew.squad();
    const int shares = shares_for(squad.size);
    const auto each =
        static_cast<int>(min<Index>(ceil_div(row.length, shares), thread_items * squad.size));
    const Index capacity = job.shape.capacity;
    auto* partials = scratch.template spare<List<NoValue, int>>();
    Index used = 0;
    for (int first = 0; first < shares; first += crew.size / squad.size) {
      const int share = first + crew.rank / squad.size;
      auto heads = heads_of<thread_items, Crew>(job.factors, row, share * each + squad.rank,
                                                squad.size, min(share + 1, shares) * each);
      // A share gets room for all its products, as how many combine is not known yet.
      Index total = 0;
      const Index begin = min(used + crew.scan(heads.length(), total), capacity);
      used += total;
      const int entries =
          merge(squad, heads, [&](int entry, Ordinal column, [[maybe_unused]] Scalar sum) {
            if (begin + entry >= capacity) return;
            scratch.keys()[begin + entry] = column;
            if constexpr (has_values<Scalar>) scratch.values()[begin + entry] = sum;
          });
      if (squad.rank == 0 && share < shares) {
        partials[share] = {
            static_cast<int>(begin), static_cast<int>(min(begin + entries, capacity)), {}};
      }
    }
    crew.sync();
    Heads<thread_items, true, Scalar, Ordinal, int> heads(
        scratch.keys(), scratch.values(), [&](int i) -> List<Scalar, int> {
          const int share = crew.rank + i * squad.size;
          if (crew.rank >= squad.size || share >= shares) return {0, 0, Scalar(0)};
          return {partials[share].begin, partials[share].end, Scalar(0)};
        });
    return merge_into_row(squad, heads, job, row);
  }
};

}  // namespace quintet::detail::spgemm
