// The multiway merges: reg_spgemm and smem_spgemm (Liu et al., PPoPP 2018), and reg_merge (Liu et
// al., IJPP 2019). Each thread of a subwarp holds the heads of several rows of B in registers, and
// a reduction finds the next column. The columns in each row of B must rise strictly.
#pragma once

#include "backends/common/spgemm/traversal.hpp"

namespace quintet::detail::spgemm {

/// A thread's inputs to a merge: rows of B, or if `IsStaged` their products in scratch. Every loop
/// is unrolled, since an array that is indexed at run time would leave the registers.
template <int Count, bool IsStaged, class Scalar, class Ordinal, class Offset>
class Heads {
 public:
  static constexpr Ordinal none = largest<Ordinal>;

  /// b_row_at(i) gives the thread's i-th input.
  template <class BRowAt>
  QUINTET_FUNCTION Heads(const Ordinal* columns, const Scalar* values, const BRowAt& b_row_at)
      : columns_(columns), values_(values) {
    QUINTET_UNROLL
    for (int i = 0; i < Count; ++i) b_rows_[i] = b_row_at(i);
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
        taken[i] = matches[i] ? values_[b_rows_[i].begin] : Scalar(0);
      b_rows_[i].begin += matches[i] ? 1 : 0;
      if (matches[i]) load_head(i);
    }
    auto sum = Scalar(0);
    if constexpr (has_values<Scalar>) {
      QUINTET_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (matches[i]) sum += IsStaged ? taken[i] : b_rows_[i].factor() * taken[i];
      }
    }
    return sum;
  }

  /// The number of products that are left.
  QUINTET_FUNCTION Index length() const {
    Index total = 0;
    QUINTET_UNROLL
    for (const auto& b_row : b_rows_) total += b_row.end - b_row.begin;
    return total;
  }

 private:
  QUINTET_FUNCTION void load_head(int i) {
    heads_[i] = b_rows_[i].begin < b_rows_[i].end ? columns_[b_rows_[i].begin] : none;
  }

  const Ordinal* columns_;
  const Scalar* values_;
  BRow<Scalar, Offset> b_rows_[Count];
  Ordinal heads_[Count];
};

/// The rows of B that the row's entries select, from entry `first` to `end` in steps of `stride`.
template <int Count, class Group, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION auto heads_of(const Factors<Scalar, Ordinal, Offset>& factors,
                               const Row<Scalar, Ordinal, Offset>& row, int first, int stride,
                               int end = largest<int>) {
  return Heads<Count, false, Scalar, Ordinal, Offset>(
      factors.B.pattern.columns, factors.B.values, [&](int i) {
        const int index = first + i * stride;
        return b_row_of<Group>(factors, row, index < end ? Offset{index} : row.length);
      });
}

/// Has the subwarp's first thread call emit(entry, column, sum) in order. Returns the entries.
template <class Subwarp, class AnyHeads, class Emit>
QUINTET_FUNCTION int merge(const Subwarp& subwarp, AnyHeads& heads, const Emit& emit) {
  int entries = 0;
  for (auto column = subwarp.least(heads.least()); subwarp.any(column != heads.none);
       column = subwarp.least(heads.least())) {
    const bool is_entry = column != heads.none;
    // No head is negative.
    const auto sum = subwarp.sum(heads.take(is_entry ? column : -1));
    if (is_entry && subwarp.rank == 0) emit(entries, column, sum);
    entries += is_entry ? 1 : 0;
  }
  return entries;
}

template <class Subwarp, class AnyHeads, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION int merge_into_row(const Subwarp& subwarp, AnyHeads& heads,
                                    const Job<Scalar, Ordinal, Offset>& job,
                                    const Row<Scalar, Ordinal, Offset>& row) {
  return merge(subwarp, heads,
               [&](int entry, Ordinal column, Scalar sum) { job.store(row, entry, column, sum); });
}

/// reg_spgemm, for a thread group that is one subwarp.
template <int HeadCount>
struct DirectMerge {
  static constexpr bool needs_no_scratch = true;

  template <class Group, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& /*scratch*/) const {
    auto heads = heads_of<HeadCount, Group>(job.factors, row, group.rank, group.size);
    return merge_into_row(group, heads, job, row);
  }
};

/// reg_merge: the thread group expands the products into scratch, where its first subwarp merges
/// them.
struct StagedMerge {
  template <class Group, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    const Index capacity = job.shape.capacity;
    traverse_numbered(group, job.factors, row, scratch.b_rows, Traversal::evenly,
                      [&](Ordinal column, [[maybe_unused]] Scalar value, auto number) {
                        if (number >= static_cast<std::uint64_t>(capacity)) return;
                        scratch.keys()[number] = column;
                        if constexpr (has_values<Scalar>) scratch.values()[number] = value;
                      });
    const auto subwarp = group.subwarp();
    const auto length_of = [&](int i) -> Index {
      const Offset index = group.rank < subwarp.size ? group.rank * thread_items + i : row.length;
      const auto b_row = b_row_of<Group>(job.factors.patterns(), row, index);
      return b_row.end - b_row.begin;
    };
    Index mine = 0;
    for (int i = 0; i < thread_items; ++i) mine += length_of(i);
    Index total = 0;
    Index next = subwarp.scan(mine, total);
    Heads<thread_items, true, Scalar, Ordinal, int> heads(
        scratch.keys(), scratch.values(), [&](int i) -> BRow<Scalar, int> {
          const Index begin = next;
          next += length_of(i);
          return {static_cast<int>(min(begin, capacity)), static_cast<int>(min(next, capacity)),
                  Scalar(0)};
        });
    return merge_into_row(subwarp, heads, job, row);
  }
};

/// The chunks into which smem_spgemm cuts a row of A. One subwarp must be able to merge that many,
/// and a block to hold a subwarp for each.
QUINTET_FUNCTION constexpr int chunks_for(int subwarp_size) {
  return subwarp_size == 1 ? thread_items : 16;
}

/// smem_spgemm: each subwarp merges a chunk of the rows of B into scratch, and the first merges
/// those.
struct TwoLevelMerge {
  template <class Group, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    const auto subwarp = group.subwarp();
    const int chunks = chunks_for(subwarp.size);
    const auto each =
        static_cast<int>(min<Index>(ceil_div(row.length, chunks), thread_items * subwarp.size));
    const Index capacity = job.shape.capacity;
    auto* partials = scratch.template spare<BRow<NoValue, int>>();
    Index used = 0;
    for (int first = 0; first < chunks; first += group.size / subwarp.size) {
      const int chunk = first + group.rank / subwarp.size;
      auto heads = heads_of<thread_items, Group>(job.factors, row, chunk * each + subwarp.rank,
                                                 subwarp.size, min(chunk + 1, chunks) * each);
      // A chunk gets room for all its products, as how many combine is not known yet.
      Index total = 0;
      const Index begin = min(used + group.scan(heads.length(), total), capacity);
      used += total;
      const int entries =
          merge(subwarp, heads, [&](int entry, Ordinal column, [[maybe_unused]] Scalar sum) {
            if (begin + entry >= capacity) return;
            scratch.keys()[begin + entry] = column;
            if constexpr (has_values<Scalar>) scratch.values()[begin + entry] = sum;
          });
      if (subwarp.rank == 0 && chunk < chunks) {
        partials[chunk] = {
            static_cast<int>(begin), static_cast<int>(min(begin + entries, capacity)), {}};
      }
    }
    group.sync();
    Heads<thread_items, true, Scalar, Ordinal, int> heads(
        scratch.keys(), scratch.values(), [&](int i) -> BRow<Scalar, int> {
          const int chunk = group.rank + i * subwarp.size;
          if (group.rank >= subwarp.size || chunk >= chunks) return {0, 0, Scalar(0)};
          return {partials[chunk].begin, partials[chunk].end, Scalar(0)};
        });
    return merge_into_row(subwarp, heads, job, row);
  }
};

}  // namespace quintet::detail::spgemm
