// The traversal of the products of one row of C: each entry of A's row times a row of B.
#pragma once

#include "backends/common/spgemm/job.hpp"

namespace quintet::detail::spgemm {

/// A row of B, and the entry of A that scales it. Aligned, so that for most types one load reads
/// it.
template <class Scalar, class Offset>
struct alignas(16) BRow {
  Offset begin;
  Offset end;
  Scalar scale;

  QUINTET_FUNCTION Scalar factor() const { return scale; }
};

/// nvcc 13.0 indexes arrays wrongly if this is said with [[no_unique_address]].
template <class Offset>
struct alignas(8) BRow<NoValue, Offset> {
  Offset begin;
  Offset end;

  BRow() = default;
  QUINTET_FUNCTION BRow(Offset first, Offset last, NoValue /*scale*/) : begin(first), end(last) {}
  QUINTET_FUNCTION NoValue factor() const { return {}; }
};

/// The row of B that entry `index` of A's row selects, or an empty one past the row's end.
template <class Group, class Scalar, class Ordinal, class Offset, class AnyRow>
QUINTET_FUNCTION BRow<Scalar, Offset> b_row_of(const Factors<Scalar, Ordinal, Offset>& factors,
                                               const AnyRow& row, Offset index) {
  if (index >= row.length) return {0, 0, Scalar(0)};
  const auto& [A, B] = factors;
  const Offset* bounds =
      B.pattern.offsets + Group::Loads::reused(A.pattern.columns + (row.begin + index));
  return {Group::Loads::reused(bounds), Group::Loads::reused(bounds + 1),
          read_value<Group>(A.values, row.begin + index)};
}

/// The products that a thread loads before it uses any, so that their latencies overlap.
inline constexpr int loads_ahead = 4;

template <class Scalar, class Ordinal>
struct LoadedProduct {
  Ordinal column = -1;  // for none
  Scalar factor;
  Scalar value;

  template <class Group, class Offset, class Position>
  static QUINTET_FUNCTION LoadedProduct at(const CsrArrays<Scalar, Ordinal, Offset>& B,
                                           Position position, Scalar factor) {
    return {Group::Loads::reused(B.pattern.columns + position), factor,
            read_value<Group>(B.values, position)};
  }
};

/// Binary search for the row of B that holds product `number`, among those after `known`.
template <class AnyBRow, class Count>
QUINTET_FUNCTION int b_row_holding(const AnyBRow* b_rows, int count, int known, Count number) {
  int first = known + 1;
  int last = count - 1;
  for (int probe = first; first < last; probe = (first + last) / 2) {
    if (static_cast<Count>(b_rows[probe].end) <= number) {
      first = probe + 1;
    } else {
      last = probe;
    }
  }
  return min(first, count - 1);
}

/// Calls visit(column, value, number), where `number` counts the row's products in order, and
/// returns how many there are. Counts are unsigned and positions clamped, as operands that are not
/// a plan's own may have any number of products. It skips rows of B that are over `longest`.
template <class Group, class Scalar, class Ordinal, class Offset, class AnyRow, class Visit>
QUINTET_FUNCTION auto traverse_evenly(const Group& group,
                                      const Factors<Scalar, Ordinal, Offset>& factors,
                                      const AnyRow& row, std::byte* memory, const Visit& visit,
                                      Index longest = largest<Index>) {
  using Count = std::make_unsigned_t<Offset>;
  // A run of threads takes consecutive products, and so mostly stays within one row of B.
  constexpr int longest_run = 32;
  const int run = min(group.size, longest_run);
  const int run_bits = countr_zero(max(group.size / longest_run, 1));
  const auto last_position = static_cast<Count>(factors.B.pattern.entries - 1);
  auto* b_rows = reinterpret_cast<BRow<Scalar, Offset>*>(memory);
  Count visited = 0;
  for (Offset left = row.length; group.any(left > 0); left = max<Offset>(left - group.size, 0)) {
    const int count = static_cast<int>(min<Offset>(left, group.size));
    auto b_row = b_row_of<Group>(factors, row,
                                 group.rank < count ? row.length - left + group.rank : row.length);
    const auto length =
        static_cast<Count>(b_row.end - b_row.begin > longest ? 0 : b_row.end - b_row.begin);
    Count total = 0;
    const Count start = group.scan(length, total);
    total = min<Count>(total, largest<Offset>);
    // From here `end` counts products, and `begin` turns a product's number into its position.
    b_rows[group.rank] = {static_cast<Offset>(b_row.begin - start),
                          static_cast<Offset>(start + length), b_row.factor()};
    group.sync();

    const Count chunk = ((total >> run_bits) + longest_run) / longest_run * longest_run;
    const Count first = chunk * (group.rank / longest_run);
    const Count end = min(first + chunk, total);
    int current = -1;
    b_row.end = 0;
    for (Count next = first + group.rank % longest_run; next < end; next += loads_ahead * run) {
      LoadedProduct<Scalar, Ordinal> products[loads_ahead];
      QUINTET_UNROLL
      for (int i = 0; i < loads_ahead; ++i) {
        const Count number = next + i * run;
        if (number >= end) continue;
        if (number >= static_cast<Count>(b_row.end)) {
          current = b_row_holding(b_rows, count, current, number);
          b_row = b_rows[current];
        }
        products[i] = products[i].template at<Group>(
            factors.B, min<Count>(b_row.begin + number, last_position), b_row.factor());
      }
      QUINTET_UNROLL
      for (int i = 0; i < loads_ahead; ++i) {
        const auto& [column, factor, value] = products[i];
        if (column >= 0) visit(column, factor * value, visited + next + i * run);
      }
    }
    visited += total;
    group.sync();
  }
  return visited;
}

/// The same for `width` products of one row of B at a time, with a barrier after each step if it
/// `IsOrdered`. The group has at least loads_ahead threads, and that many rows of B take turns.
template <bool IsOrdered, class Group, class Scalar, class Ordinal, class Offset, class AnyRow,
          class Visit>
QUINTET_FUNCTION auto traverse_by_rows(const Group& group,
                                       const Factors<Scalar, Ordinal, Offset>& factors,
                                       const AnyRow& row, std::byte* memory, int width,
                                       const Visit& visit) {
  using Count = std::make_unsigned_t<Offset>;
  auto* b_rows = reinterpret_cast<BRow<Scalar, Offset>*>(memory);
  const Count own = group.rank < width ? group.rank : largest<Offset>;
  Count visited = 0;
  for (Offset left = row.length; group.any(left > 0); left = max<Offset>(left - group.size, 0)) {
    const int count = static_cast<int>(min<Offset>(left, group.size));
    auto b_row = b_row_of<Group>(factors, row,
                                 group.rank < count ? row.length - left + group.rank : row.length);
    b_row.end -= b_row.begin;  // and so its length
    b_rows[group.rank] = b_row;
    group.sync();
    for (int next = 0; group.any(next < count); next += loads_ahead) {
      BRow<Scalar, Offset> held[loads_ahead];
      Count firsts[loads_ahead];
      Count longest = 0;
      QUINTET_UNROLL
      for (int i = 0; i < loads_ahead; ++i) {
        held[i] = b_rows[next + i];
        firsts[i] = visited;
        visited += held[i].end;
        longest = max<Count>(longest, held[i].end);
      }
      QUINTET_KEEP_LOOP
      for (Count done = 0; group.any(done < longest); done += width) {
        const Count position = done + own;
        LoadedProduct<Scalar, Ordinal> products[loads_ahead];
        QUINTET_UNROLL
        for (int i = 0; i < loads_ahead; ++i) {
          if (position >= static_cast<Count>(held[i].end)) continue;
          products[i] =
              products[i].template at<Group>(factors.B, held[i].begin + position, held[i].factor());
        }
        QUINTET_UNROLL
        for (int i = 0; i < loads_ahead; ++i) {
          if (position < static_cast<Count>(held[i].end)) {
            visit(products[i].column, held[i].factor() * products[i].value, firsts[i] + position);
          }
          if constexpr (IsOrdered) group.sync();
        }
      }
    }
    group.sync();
  }
  return visited;
}

/// Either traversal, for a group of any size and visits that cannot conflict. Ends with a barrier.
template <class Group, class Scalar, class Ordinal, class Offset, class AnyRow, class Visit>
QUINTET_FUNCTION auto traverse_numbered(const Group& group,
                                        const Factors<Scalar, Ordinal, Offset>& factors,
                                        const AnyRow& row, std::byte* memory, Traversal how,
                                        const Visit& visit) {
  if constexpr (Group::is_single_thread) {
    const Ordinal* columns = factors.B.pattern.columns;
    const Scalar* values = factors.B.values;
    std::uint64_t number = 0;
    for (Offset index = 0; index < row.length; ++index) {
      const auto b_row = b_row_of<Group>(factors, row, index);
      for (Offset at = b_row.begin; at < b_row.end; ++at) {
        visit(columns[at], b_row.factor() * read_value<Group>(values, at), number++);
      }
    }
    return number;
  } else {
    if (how == Traversal::evenly) return traverse_evenly(group, factors, row, memory, visit);
    return traverse_by_rows<false>(group, factors, row, memory, group.size, visit);
  }
}

/// For a row of B whose products each go to a different sum. Operands that are not a plan's own can
/// repeat a column or fill a hash table, and then threads race here. That is left so, as the cure
/// is atomics: their C is meaningless anyway, and no address depends on a sum.
template <class Scalar>
struct PlainAdd {
  Scalar value;

  QUINTET_FUNCTION void operator()(Scalar& sum) const { sum += value; }
};

template <class Group, class Scalar>
struct AtomicAdd {
  Scalar value;

  QUINTET_FUNCTION void operator()(Scalar& sum) const { Group::add(sum, value); }
};

/// Calls visit(column, add_to), where add_to(sum) adds the product in the way that `how` needs.
/// Ends with a barrier.
template <class Group, class Scalar, class Ordinal, class Offset, class AnyRow, class Visit>
QUINTET_FUNCTION void traverse(const Group& group, const Factors<Scalar, Ordinal, Offset>& factors,
                               const AnyRow& row, std::byte* memory, Traversal how,
                               const Visit& visit) {
  const auto add_atomically = [&](Ordinal column, Scalar value, auto /*number*/) {
    visit(column, AtomicAdd<Group, Scalar>{value});
  };
  if constexpr (Group::is_single_thread || !has_values<Scalar>) {
    traverse_numbered(group, factors, row, memory, how, add_atomically);
  } else if (how == Traversal::evenly) {
    traverse_evenly(group, factors, row, memory, add_atomically);
  } else {
    traverse_by_rows<true>(group, factors, row, memory, how == Traversal::serially ? 1 : group.size,
                           [&](Ordinal column, Scalar value, auto /*number*/) {
                             visit(column, PlainAdd<Scalar>{value});
                           });
  }
}

}  // namespace quintet::detail::spgemm
