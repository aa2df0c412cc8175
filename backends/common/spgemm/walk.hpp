// Visits the products of one row of C. A list is a row of B, scaled by an entry of A.
#pragma once

#include "backends/common/spgemm/job.hpp"

namespace quintet::detail::spgemm {

/// Aligned so that one load reads the usual kinds whole.
template <class Scalar, class Offset>
struct alignas(has_values<Scalar> ? 16 : 8) List {
  Offset begin;
  Offset end;
  [[no_unique_address]] Scalar factor;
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
  return smaller(first, count - 1);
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
  const int run = smaller(crew.size, longest_run);
  const int run_bits = lowest_one(larger(crew.size / longest_run, 1));
  const auto last_position = static_cast<Count>(factors.B.pattern.entries - 1);
  auto* lists = reinterpret_cast<List<Scalar, Offset>*>(memory);
  Count walked = 0;
  for (Offset left = row.length; crew.any(left > 0); left = larger<Offset>(left - crew.size, 0)) {
    const int count = static_cast<int>(smaller<Offset>(left, crew.size));
    auto list =
        list_of<Crew>(factors, row, crew.rank < count ? row.length - left + crew.rank : row.length);
    const auto length = static_cast<Count>(list.end - list.begin);
    Count total = 0;
    const Count start = crew.scan(length, total);
    total = smaller<Count>(total, largest<Offset>);
    // From here `end` counts products, and `begin` turns a product's number into its position.
    lists[crew.rank] = {static_cast<Offset>(list.begin - start),
                        static_cast<Offset>(start + length), list.factor};
    crew.sync();

    const Count share = ((total >> run_bits) + longest_run) / longest_run * longest_run;
    const Count first = share * (crew.rank / longest_run);
    const Count end = smaller(first + share, total);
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
            factors.B, smaller<Count>(list.begin + number, last_position), list.factor);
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

/// Calls visit(column, value) for `width` products of one list at a time.
template <class Crew, class Scalar, class Ordinal, class Offset, class AnyRow, class Visit>
QUINTET_FUNCTION void walk_by_rows(const Crew& crew,
                                   const Factors<Scalar, Ordinal, Offset>& factors,
                                   const AnyRow& row, std::byte* memory, int width,
                                   const Visit& visit) {
  auto* lists = reinterpret_cast<List<Scalar, Offset>*>(memory);
  for (Offset left = row.length; crew.any(left > 0); left = larger<Offset>(left - crew.size, 0)) {
    const int count = static_cast<int>(smaller<Offset>(left, crew.size));
    lists[crew.rank] =
        list_of<Crew>(factors, row, crew.rank < count ? row.length - left + crew.rank : row.length);
    crew.sync();
    int next = 0;
    List<Scalar, Offset> list = {0, 0, Scalar(0)};
    while (crew.any(next < count || list.begin < list.end)) {
      Product<Scalar, Ordinal> products[loads_ahead];
      QUINTET_UNROLL
      for (auto& product : products) {
        if (list.begin >= list.end && next < count) list = lists[next++];
        const Offset taken = smaller<Offset>(list.end - list.begin, width);
        if (crew.rank < taken) {
          product = product.template at<Crew>(factors.B, list.begin + crew.rank, list.factor);
        }
        list.begin += taken;
      }
      QUINTET_UNROLL
      for (const auto& [column, factor, value] : products) {
        if (column >= 0) visit(column, factor * value);
        if constexpr (has_values<Scalar>) crew.sync();
      }
    }
    crew.sync();
  }
}

/// As walk_evenly, for a crew of any size.
template <class Crew, class Scalar, class Ordinal, class Offset, class AnyRow, class Visit>
QUINTET_FUNCTION auto walk_numbered(const Crew& crew,
                                    const Factors<Scalar, Ordinal, Offset>& factors,
                                    const AnyRow& row, std::byte* memory, const Visit& visit) {
  if constexpr (Crew::is_solo) {
    const Ordinal* columns = factors.B.pattern.columns;
    const Scalar* values = factors.B.values;
    std::uint64_t number = 0;
    for (Offset index = 0; index < row.length; ++index) {
      const auto list = list_of<Crew>(factors, row, index);
      for (Offset at = list.begin; at < list.end; ++at) {
        visit(columns[at], list.factor * read_value<Crew>(values, at), number++);
      }
    }
    return number;
  } else {
    return walk_evenly(crew, factors, row, memory, visit);
  }
}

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
  if constexpr (!Crew::is_solo) {
    if (how != Walk::evenly) {
      return walk_by_rows(
          crew, factors, row, memory, how == Walk::alone ? 1 : crew.size,
          [&](Ordinal column, Scalar value) { visit(column, PlainAdd<Scalar>{value}); });
    }
  }
  walk_numbered(crew, factors, row, memory, [&](Ordinal column, Scalar value, auto /*number*/) {
    visit(column, AtomicAdd<Crew, Scalar>{value});
  });
}

}  // namespace quintet::detail::spgemm
