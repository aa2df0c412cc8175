// Makes the recording that recording.hpp describes, from the patterns of A, B and C.
#pragma once

#include <algorithm>
#include <optional>

#include "backends/common/spgemm/recording.hpp"
#include "primitives/load_balance.hpp"
#include "spgemm/heavy_rows.hpp"

namespace quintet::detail::spgemm {

template <class Offset>
struct Recorded : Recording<Offset> {
  HeavyRows<Offset> heavy = {};
};

inline int position_bytes_for(const RowStats& all) {
  return all.entries.most <= 1 << 8 ? 1 : all.entries.most <= 1 << 16 ? 2 : 4;
}

/// Of a recording and C's columns, or nothing if the product is past what one can describe.
inline std::optional<Index> recording_bytes(const Problem& problem, const RowStats& all) {
  if (all.products.sum > largest<std::int32_t>) return std::nullopt;
  const model::TypeBytes& bytes = problem.types;
  return all.products.sum * position_bytes_for(all) +
         (problem.A.entries + 1) * (bytes.offset + Index{sizeof(std::uint32_t)}) +
         (problem.A.rows + 1) * bytes.offset + all.entries.sum * bytes.ordinal;
}

/// Sets which rows are light.
template <class Offset>
void shape_light_rows(Recording<Offset>& recording, const Problem& problem, const RowStats& all) {
  constexpr int fewest_lanes = 4;
  constexpr int most_lanes = 32;
  constexpr Index shared_bytes_a_lane = 128;
  constexpr Index fewest_steps = 160;
  // Lanes must not meet in a column that a row of B repeats.
  if (!problem.machine.is_tuned() || !problem.is_sorted) return;
  const Index entries_a_lane = shared_bytes_a_lane / problem.types.scalar;
  // Fewer lanes than a run is long idle less, as long as there are rows enough to fill the device.
  const Index run = ceil_div(all.products.sum, problem.A.entries);
  const bool has_many_rows = problem.A.rows * run > 4 * problem.machine.concurrency;
  const Index for_runs =
      has_many_rows ? ceil_div(2 * all.products.sum, 3 * problem.A.entries) : run;
  const Index for_sums = ceil_div(2 * all.entries.sum, problem.A.rows * entries_a_lane);
  recording.lanes = static_cast<int>(
      std::clamp<Index>(power_of_two_from(max(for_runs, for_sums)), fewest_lanes, most_lanes));
  recording.most_entries =
      static_cast<int>(min(all.entries.most, recording.lanes * entries_a_lane));
  // No row should take longer than the whole device takes for all.
  const Index steps = problem.A.entries + all.products.sum / recording.lanes;
  recording.most_steps =
      max(fewest_steps, 2 * steps * recording.lanes / problem.machine.concurrency);
}

/// Then a GPU adds every entry's products in a fixed order.
template <class Offset>
bool are_all_light(const Problem& problem, const RowStats& all) {
  Recording<Offset> shape;
  shape_light_rows(shape, problem, all);
  return shape.is_light(all.entries.most, all.b_rows.most, all.products.most);
}

/// Finds the columns of one run's products in their row of C. Each run is `1 << lane_bits` items.
template <class Ordinal, class Offset>
struct FindPositions {
  Recording<Offset> recording;
  int lane_bits;
  const Ordinal* b_columns;
  const Ordinal* c_columns;

  KOKKOS_FUNCTION void operator()(Index item, SegmentCursor& rows) const {
    const Index run = item >> lane_bits;
    const Index row = rows.advance(recording.a_offsets, recording.rows, run);
    const std::uint32_t first = recording.first_products[run];
    const auto length = static_cast<int>(recording.first_products[run + 1] - first);
    const Ordinal* wanted = b_columns + recording.run_starts[run];
    const Ordinal* columns = c_columns + recording.c_offsets[row];
    const auto entries = static_cast<int>(recording.entries(row));
    const int lanes = 1 << lane_bits;
    for (auto i = static_cast<int>(item & (lanes - 1)); i < length; i += lanes) {
      const Ordinal column = wanted[i];
      int position = 0;
      for (int left = entries; left > 1; left -= left >> 1) {
        position += columns[position + (left >> 1)] <= column ? left >> 1 : 0;
      }
      recording.with_positions([&](auto* all) {
        all[first + i] = static_cast<std::remove_pointer_t<decltype(all)>>(position);
      });
    }
  }
};

/// The same on a CPU, by a table of B's columns for each thread. No entry of it is read before its
/// row has written it.
template <class Position, class Exec, class Ordinal, class Offset>
void look_up_positions(Context<Exec>& context, const char* label,
                       const Recording<Offset>& recording, const CsrPattern<Ordinal, Offset>& B,
                       const Ordinal* c_columns, Position* positions) {
  const Index threads = context.exec.concurrency();
  auto* tables = context.template temporary<Position>(threads * B.cols);
  const auto first_row = [&](Index thread) {
    const Index products = Index{recording.first_product(recording.rows)} * thread / threads;
    const Offset* runs = recording.a_offsets;
    const auto is_earlier = [&](Offset run) { return recording.first_products[run] < products; };
    return Index{std::partition_point(runs, runs + recording.rows, is_earlier) - runs};
  };
  for_each(context.exec, label, threads, [&](Index thread) {
    const Recording<Offset> own = recording;  // a copy, which no store of a byte can change
    const Ordinal* b_columns = B.columns;
    Position* table = tables + thread * B.cols;
    for (Index row = first_row(thread), end = first_row(thread + 1); row < end; ++row) {
      const Ordinal* columns = c_columns + own.c_offsets[row];
      for (Index j = 0, count = own.entries(row); j < count; ++j)
        table[columns[j]] = static_cast<Position>(j);
      Position* next = positions + own.first_product(row);
      for (Offset k = own.a_offsets[row], last = own.a_offsets[row + 1]; k < last; ++k) {
        const Ordinal* wanted = b_columns + own.run_starts[k];
        for (Position* run_end = positions + own.first_products[k + 1]; next < run_end;)
          *next++ = table[*wanted++];
      }
    }
  });
}

template <class Exec, class Ordinal, class Offset>
void record_runs(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                 const CsrPattern<Ordinal, Offset>& B, Offset* run_starts,
                 std::uint32_t* first_products) {
  auto* lengths = context.template temporary<int>(A.entries);
  for_each(
      context.exec, "quintet::spgemm::record_runs", A.entries, KOKKOS_LAMBDA(Index k) {
        lengths[k] = static_cast<int>(row_length(B, A.columns[k]));
        run_starts[k] = B.offsets[A.columns[k]];
      });
  scan_sizes(context, lengths, A.entries, AnyOffsets{first_products, false});
}

/// For a product that has recording_bytes, and some products. C's offsets must last as the plan
/// does. Waits for the instance.
template <class Exec, class Ordinal, class Offset>
Recorded<Offset> record(Context<Exec>& context, const Problem& problem, const RowStats& all,
                        const CsrPattern<Ordinal, Offset>& A, const CsrPattern<Ordinal, Offset>& B,
                        const CsrPattern<Ordinal, Index>& C) {
  constexpr const char* label = "quintet::spgemm::recording";
  const int position_bytes = position_bytes_for(all);
  const auto arrays =
      context.template persistent_together<Offset, Offset, std::uint32_t, std::byte>(
          label, A.rows + 1, A.entries, A.entries + 1, all.products.sum * position_bytes);
  Offset* run_starts = std::get<1>(arrays);
  std::uint32_t* first_products = std::get<2>(arrays);
  copy(context.exec, label, A.rows + 1, A.offsets, std::get<0>(arrays));
  record_runs(context, A, B, run_starts, first_products);
  Recorded<Offset> made = {{A.rows, std::get<0>(arrays), C.offsets, run_starts, first_products,
                            std::get<3>(arrays), position_bytes}};
  constexpr const char* positions_label = "quintet::spgemm::record_positions";
  if constexpr (is_host<Exec>) {
    if (B.cols * context.exec.concurrency() <= all.products.sum) {
      made.with_positions([&]<class Position>(Position* positions) {
        look_up_positions<Position, Exec, Ordinal, Offset>(context, positions_label, made, B,
                                                           C.columns, positions);
      });
      return made;
    }
  }
  constexpr Index products_a_lane = 8;
  const int lane_bits =
      is_host<Exec> ? 0 : min(bits_for(ceil_div(all.products.sum, products_a_lane * A.entries)), 5);
  for_each_rising(context.exec, positions_label, A.entries << lane_bits,
                  FindPositions<Ordinal, Offset>{made, lane_bits, B.columns, C.columns});
  if constexpr (!is_host<Exec>) {
    shape_light_rows(made, problem, all);
    if (!are_all_light<Offset>(problem, all))
      made.heavy = find_heavy_rows<Exec, Offset>(context, cutter_for<Offset>(made, problem, all));
  }
  return made;
}

}  // namespace quintet::detail::spgemm
