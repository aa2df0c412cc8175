// Sorts items into the rows of a matrix by counting, and within each row by column and then by
// number. So the result is the same on every run.
//
// `Items` has count, rows and cols, and for item k
//   row(k)              or a negative number, to skip it
//   column(k, cursor)   with a cursor as in for_each_rising
//   has_rising_columns  whether the items come in the order of their columns (static)
// Each sorted item goes to place(position, column, k).
#pragma once

#include <algorithm>

#include "primitives/load_balance.hpp"
#include "primitives/sort.hpp"

namespace quintet::detail {

inline constexpr const char* counting_label = "quintet::core::counting_sort";

/// Keeps each item's column, and which item it was.
template <class Ordinal, class Offset>
struct PlaceSource {
  Ordinal* columns;
  Offset* sources;

  KOKKOS_FUNCTION void operator()(Index position, Index column, Index k) const {
    columns[position] = static_cast<Ordinal>(column);
    sources[position] = static_cast<Offset>(k);
  }
};

/// A CPU's threads each count a part of the items, and so keep their order.
template <class Exec, class Items, class Offset, class Place>
Index sort_by_threads(Context<Exec>& context, const Items& items, Offset* offsets,
                      const Place& place) {
  constexpr Index least_part = 1 << 14;
  const Exec& exec = context.exec;
  const Index rows = items.rows;
  const Index parts = std::clamp<Index>(items.count / max(rows, least_part), 1, exec.concurrency());
  auto* counters = context.template temporary<Offset>(parts * rows);
  const auto for_each_item = [&](const auto& visit) {
    for_each(exec, counting_label, parts, [&](Index part) {
      Offset* own = counters + part * rows;
      SegmentCursor cursor;
      const Index end = items.count * (part + 1) / parts;
      for (Index k = items.count * part / parts; k < end; ++k) {
        if (const Index row = items.row(k); row >= 0) visit(own[row]++, k, cursor);
      }
    });
  };
  fill(exec, counting_label, parts * rows, counters, Offset{0});
  for_each_item([](Offset /*position*/, Index /*k*/, SegmentCursor& /*cursor*/) {});
  fence(exec, counting_label);
  Offset total = 0;
  for (Index row = 0; row < rows; ++row) {
    offsets[row] = total;
    for (Index part = 0; part < parts; ++part)
      total += std::exchange(counters[part * rows + row], total);
  }
  offsets[rows] = total;

  if constexpr (Items::has_rising_columns) {
    for_each_item([&](Offset position, Index k, SegmentCursor& cursor) {
      place(position, items.column(k, cursor), k);
    });
  } else {
    const SortKeys format(items.cols, items.count);
    auto* keys = context.template temporary<std::uint64_t>(total);
    for_each_item([&](Offset position, Index k, SegmentCursor& cursor) {
      keys[position] = format.pack(items.column(k, cursor), k);
    });
    const auto items_before = [&](Index row) { return Index{offsets[row]}; };
    for_each_balanced(exec, counting_label, offsets, rows, total, items_before,
                      [&](Index first, Index end) {
                        for (Index row = first; row < end; ++row) {
                          std::sort(keys + offsets[row], keys + offsets[row + 1]);
                        }
                        for (Index p = offsets[first]; p < offsets[end]; ++p) {
                          place(p, format.bucket(keys[p]), format.index(keys[p]));
                        }
                      });
  }
  fence(exec, counting_label);
  return total;
}

/// For rows too long to rank: stable radix sorts by column, and then by row.
template <class Exec, class Items, class Place>
void sort_by_digits(Context<Exec>& context, const Items& items, Index total, const Place& place) {
  const SortKeys by_column(items.cols, items.count);
  const SortKeys by_row(items.rows + 1, items.count);
  auto* keys = context.template temporary<std::uint64_t>(items.count);
  for_each_rising(
      context.exec, counting_label, items.count, KOKKOS_LAMBDA(Index k, SegmentCursor & cursor) {
        keys[k] = by_column.pack(items.row(k) < 0 ? 0 : items.column(k, cursor), k);
      });
  const std::uint64_t* first =
      Items::has_rising_columns ? keys : radix_sort(context, by_column, keys, items.count);
  const std::uint64_t* second = sorted_keys(
      context, counting_label, by_row, items.count, KOKKOS_LAMBDA(Index i) {
        const Index row = items.row(by_column.index(first[i]));
        return by_row.pack(row < 0 ? items.rows : row, i);
      });
  for_each(
      context.exec, counting_label, total, KOKKOS_LAMBDA(Index position) {
        const std::uint64_t key = first[by_row.index(second[position])];
        place(position, by_column.bucket(key), by_column.index(key));
      });
}

/// A GPU's atomics count the items, and put them into their rows in any order. Each then finds its
/// rank by comparing itself with the rest of its row.
template <class Exec, class Items, class Offset, class Place>
Index sort_by_ranks(Context<Exec>& context, const Items& items, Offset* offsets,
                    const Place& place) {
  using Counter = std::make_unsigned_t<Offset>;
  // The comparisons an item that take as long as a radix sort does.
  constexpr Index most_comparisons = Items::has_rising_columns ? 128 : 320;
  constexpr Index longest_ranked = 1024;
  const Exec& exec = context.exec;
  auto* counters = context.template temporary<Counter>(items.rows + 1);
  Counter* most = counters + items.rows;
  auto* arrivals = context.template temporary<std::uint16_t>(items.count);
  fill(exec, counting_label, items.rows + 1, counters, Counter{0});
  for_each(
      exec, "quintet::core::count_items", items.count, KOKKOS_LAMBDA(Index k) {
        const Index row = items.row(k);
        if (row < 0) return;
        arrivals[k] =
            static_cast<std::uint16_t>(Kokkos::atomic_fetch_add(counters + row, Counter{1}));
      });
  const Index total = scan(
      exec, counting_label, items.rows,
      KOKKOS_LAMBDA(Index row) { return static_cast<Index>(counters[row]); },
      KOKKOS_LAMBDA(Index row, Index offset) { offsets[row] = static_cast<Offset>(offset); });
  const double comparisons = reduce<Kokkos::Sum, double>(
      exec, counting_label, items.rows, KOKKOS_LAMBDA(Index row, double& sum) {
        const auto length = static_cast<double>(counters[row]);
        sum += length * length;
        if (counters[row] > Atomics{}.peek(*most)) Kokkos::atomic_fetch_max(most, counters[row]);
      });
  const auto longest = static_cast<Index>(element_at(exec, most));
  if (longest > longest_ranked || comparisons > static_cast<double>(most_comparisons * total)) {
    sort_by_digits(context, items, total, place);
    return total;
  }

  const SortKeys format(items.cols, items.count);
  auto* keys = context.template temporary<std::uint64_t>(total);
  for_each_rising(
      exec, "quintet::core::scatter_items", items.count,
      KOKKOS_LAMBDA(Index k, SegmentCursor & cursor) {
        const Index row = items.row(k);
        if (row >= 0) keys[offsets[row] + arrivals[k]] = format.pack(items.column(k, cursor), k);
      });
  for_each_entry(
      exec, "quintet::core::rank_items", CsrPattern<Offset, Offset>{items.rows, 0, total, offsets},
      longest, KOKKOS_LAMBDA(Index row, Index position) {
        const std::uint64_t key = keys[position];
        const std::uint64_t* others = keys + offsets[row];
        const auto length = static_cast<int>(offsets[row + 1] - offsets[row]);
        int rank = 0;
        for (int i = 0; i < length; ++i) rank += others[i] < key ? 1 : 0;
        place(offsets[row] + rank, format.bucket(key), format.index(key));
      });
  return total;
}

/// Writes the rows' offsets, and returns the last. Waits for the instance, but may leave the
/// placing enqueued.
template <class Exec, class Items, class Offset, class Place>
Index counting_sort(Context<Exec>& context, const Items& items, Offset* offsets,
                    const Place& place) {
  if (items.count == 0 || items.rows == 0) {
    fill(context.exec, counting_label, items.rows + 1, offsets, Offset{0});
    return 0;
  }
  if constexpr (is_host<Exec>) {
    return sort_by_threads(context, items, offsets, place);
  } else {
    return sort_by_ranks(context, items, offsets, place);
  }
}

}  // namespace quintet::detail
