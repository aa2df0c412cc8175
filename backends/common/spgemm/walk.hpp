// Visits the products of one row of C. A list is a row of B, scaled by an entry of A.
#pragma once

#include "backends/common/spgemm/job.hpp"

namespace quintet::detail::spgemm {

/// Aligned so that one load reads the usual kinds whole.
template <class Scalar, class Offset>
struct alignas(16) List {
  Offset begin;
  Offset end;
  Scalar scale;

  QUINTET_FUNCTION Scalar factor() const { return scale; }
};

/// nvcc 13.0 indexes arrays wrongly if this is said with [[no_unique_address]].
template <class Offset>
struct alignas(8) List<NoValue, Offset> {
  Offset begin;
  Offset end;

  List() = default;
  QUINTET_FUNCTION List(Offset first, Offset last, NoValue /*scale*/) : begin(first), end(last) {}
  QUINTET_FUNCTION NoValue factor() const { return {}; }
};

/// Empty past the row's end.
template <class Crew, class Scalar, class Ordinal, class Offset, class AnyRow>
QUINTET_FUNCTION List<Scalar, Offset> list_of(const Factors<Scalar, Ordinal, Offset>& factors,
                                              const AnyRow& row, Offset index) {
  if (index >= row.length) return {0, 0, Scalar(0)};
  const auto& [A, B] = factors;
  const Offset* bounds =
      B.pattern.offsets + Crew::Loads::reused(A.pattern.columns + (row.begin + index));
  return {Crew::Loads::reused(bounds), Crew::Loads::reused(bounds + 1),
          read_value<Crew>(A.values, row.begin + index)};
}

/// The products that a thread loads before it uses any, so that their latencies overlap.
inline constexpr int loads_ahead = 4;

template <class Scalar, class Ordinal>
struct Product {
  Ordinal column = -1;  // for none
  Scalar factor;
  Scalar value;

  template <class Crew, class Offset, class Position>
  static QUINTET_FUNCTION Product at(const CsrArrays<Scalar, Ordinal, Offset>& B, Position position,
                                     Scalar factor) {
    return {Crew::Loads::reused(B.pattern.columns + position), factor,
            read_value<Crew>(B.values, position)};
  }
};

/// The list that holds product `number`, which comes after the list `known`.
template <class AnyList, class Count>
QUINTET_FUNCTION int list_holding(const AnyList* lists, int count, int known, Count number) {
  int first = known + 1;
  int last = count - 1;
  for (int probe = first; first < last; probe = (first + last) / 2) {
    if (static_cast<Count>(lists[probe].end) <= number) {
      first = probe + 1;
    } else {
      last = probe;
    }
  }
  return min(first, count - 1);
}

/// Calls visit(column, value, number), where `number` counts the row's products in order, and
/// returns how many there are. Counts are unsigned and positions clamped, as operands that are not
/// a plan's own may have any number of products.
template <class Crew, class Scalar, class Ordinal, class Offset, class AnyRow, class Visit>
QUINTET_FUNCTION auto walk_evenly(const Crew& crew, const Factors<Scalar, Ordinal, Offset>& factors,
                                  const AnyRow& row, std::byte* memory, const Visit& visit) {
  using Count = std::make_unsigned_t<Offset>;
  // A run of threads takes consecutive products, and so mostly stays within its list.
  constexpr int longest_run = 32;
  const int run = min(crew.size, longest_run);
  const int run_bits = countr_zero(max(crew.size / longest_run, 1));
  const auto last_position = static_cast<Count>(factors.B.pattern.entries - 1);
  auto* lists = reinterpret_cast<List<Scalar, Offset>*>(memory);
  Count walked = 0;
  for (Offset left = row.length; crew.any(left > 0); left = max<Offset>(left - crew.size, 0)) {
    const int count = static_cast<int>(min<Offset>(left, crew.size));
    auto list =
        list_of<Crew>(factors, row, crew.rank < count ? row.length - left + crew.rank : row.length);
    const auto length = static_cast<Count>(list.end - list.begin);
    Count total = 0;
    const Count start = crew.scan(length, total);
    total = min<Count>(total, largest<Offset>);
    // From here `end` counts products, and `begin` turns a product's number into its position.
    lists[crew.rank] = {static_cast<Offset>(list.begin - start),
                        static_cast<Offset>(start + length), list.factor()};
    crew.sync();

    const Count share = ((total >> run_bits) + longest_run) / longest_run * longest_run;
    const Count first = share * (crew.rank / longest_run);
    const Count end = min(first + share, total);
    int current = -1;
    list.end = 0;
    for (Count next = first + crew.rank % longest_run; next < end; next += loads_ahead * run) {
      Product<Scalar, Ordinal> products[loads_ahead];
      QUINTET_UNROLL
      for (int i = 0; i < loads_ahead; ++i) {
        const Count number = next + i * run;
        if (number >= end) continue;
        if (number >= static_cast<Count>(list.end)) {
          current = list_holding(lists, count, current, number);
          list = lists[current];
        }
        products[i] = products[i].template at<Crew>(
            factors.B, min<Count>(list.begin + number, last_position), list.factor());
      }
      QUINTET_UNROLL
      for (int i = 0; i < loads_ahead; ++i) {
        const auto& [column, factor, value] = products[i];
        if (column >= 0) visit(column, factor * value, walked + next + i * run);
      }
    }
    walked += total;
    crew.sync();
  }
  return walked;
}

/// The same for `width` products of one list at a time, with a barrier after each if it
/// `IsOrdered`. The crew has at least loads_ahead threads, and that many lists take turns.
template <bool IsOrdered, class Crew, class Scalar, class Ordinal, class Offset, class AnyRow,
          class Visit>
QUINTET_FUNCTION auto walk_by_rows(const Crew& crew,
                                   const Factors<Scalar, Ordinal, Offset>& factors,
                                   const AnyRow& row, std::byte* memory, int width,
                                   const Visit& visit) {
  using Count = std::make_unsigned_t<Offset>;
  auto* lists = reinterpret_cast<List<Scalar, Offset>*>(memory);
  const Count own = crew.rank < width ? crew.rank : largest<Offset>;
  Count walked = 0;
  for (Offset left = row.length; crew.any(left > 0); left = max<Offset>(left - crew.size, 0)) {
    const int count = static_cast<int>(min<Offset>(left, crew.size));
    auto list =
        list_of<Crew>(factors, row, crew.rank < count ? row.length - left + crew.rank : row.length);
    list.end -= list.begin;  // and so its length
    lists[crew.rank] = list;
    crew.sync();
    for (int next = 0; crew.any(next < count); next += loads_ahead) {
      List<Scalar, Offset> held[loads_ahead];
      Count firsts[loads_ahead];
      Count longest = 0;
      QUINTET_UNROLL
      for (int i = 0; i < loads_ahead; ++i) {
        held[i] = lists[next + i];
        firsts[i] = walked;
        walked += held[i].end;
        longest = max<Count>(longest, held[i].end);
      }
      QUINTET_KEEP_LOOP
      for (Count done = 0; crew.any(done < longest); done += width) {
        const Count place = done + own;
        Product<Scalar, Ordinal> products[loads_ahead];
        QUINTET_UNROLL
        for (int i = 0; i < loads_ahead; ++i) {
          if (place >= static_cast<Count>(held[i].end)) continue;
          products[i] =
              products[i].template at<Crew>(factors.B, held[i].begin + place, held[i].factor());
        }
        QUINTET_UNROLL
        for (int i = 0; i < loads_ahead; ++i) {
          if (place < static_cast<Count>(held[i].end)) {
            visit(products[i].column, held[i].factor() * products[i].value, firsts[i] + place);
          }
          if constexpr (IsOrdered) crew.sync();
        }
      }
    }
    crew.sync();
  }
  return walked;
}

/// Either walk, for visits that do not meet and a crew of any size. Ends with a barrier.
template <class Crew, class Scalar, class Ordinal, class Offset, class AnyRow, class Visit>
QUINTET_FUNCTION auto walk_numbered(const Crew& crew,
                                    const Factors<Scalar, Ordinal, Offset>& factors,
                                    const AnyRow& row, std::byte* memory, Walk how,
                                    const Visit& visit) {
  if constexpr (Crew::is_solo) {
    const Ordinal* columns = factors.B.pattern.columns;
    const Scalar* values = factors.B.values;
    std::uint64_t number = 0;
    for (Offset index = 0; index < row.length; ++index) {
      const auto list = list_of<Crew>(factors, row, index);
      for (Offset at = list.begin; at < list.end; ++at) {
        visit(columns[at], list.factor() * read_value<Crew>(values, at), number++);
      }
    }
    return number;
  } else {
    if (how == Walk::evenly) return walk_evenly(crew, factors, row, memory, visit);
    return walk_by_rows<false>(crew, factors, row, memory, crew.size, visit);
  }
}

/// For a list whose products each have a sum of their own. Operands that are not a plan's own can
/// repeat a column or fill a hash table, and then threads race here. That is left so, as the cure
/// is atomics: their C is meaningless anyway, and no address depends on a sum.
template <class Scalar>
struct PlainAdd {
  Scalar value;

  QUINTET_FUNCTION void operator()(Scalar& sum) const { sum += value; }
};

template <class Crew, class Scalar>
struct AtomicAdd {
  Scalar value;

  QUINTET_FUNCTION void operator()(Scalar& sum) const { Crew::add(sum, value); }
};

/// Calls visit(column, add_to), where add_to(sum) adds the product in the way that `how` needs.
/// Ends with a barrier.
template <class Crew, class Scalar, class Ordinal, class Offset, class AnyRow, class Visit>
QUINTET_FUNCTION void walk(const Crew& crew, const Factors<Scalar, Ordinal, Offset>& factors,
                           const AnyRow& row, std::byte* memory, Walk how, const Visit& visit) {
  const auto add_atomically = [&](Ordinal column, Scalar value, auto /*number*/) {
    visit(column, AtomicAdd<Crew, Scalar>{value});
  };
  if constexpr (Crew::is_solo || !has_values<Scalar>) {
    walk_numbered(crew, factors, row, memory, how, add_atomically);
  } else if (how == Walk::evenly) {
    walk_evenly(crew, factors, row, memory, add_atomically);
  } else {
    walk_by_rows<true>(crew, factors, row, memory, how == Walk::alone ? 1 : crew.size,
                       [&](Ordinal column, Scalar value, auto /*number*/) {
                         visit(column, PlainAdd<Scalar>{value});
                       });
  }
}

}  // namespace quintet::detail::spgemm
