// The rows of a recording that one subwarp of a GPU cannot take, and how they are shared out.
#pragma once

#include "backends/common/spgemm/recording.hpp"
#include "backends/common/spgemm/sum_cache.hpp"
#include "primitives/load_balance.hpp"
#include "spgemm/phases.hpp"

namespace quintet::detail::spgemm {

/// The generic kernel takes them product by product, and the tuned one in chunks.
template <class Offset>
struct HeavyRows {
  Index count = 0;
  Index cleared = 0;  // entries, which are added to atomically
  Index items = 0;    // products or chunks
  const Index* rows = nullptr;
  // Of each, and an end:
  const Index* cleared_before = nullptr;
  const Index* items_before = nullptr;
  HeavyChunks<Offset> chunks = {};
};

template <class Offset>
struct ChunkCutter {
  Recording<Offset> recording;
  Index most_products = 1;  // of an item
  int most_sums = 0;
  int warps = 0;

  /// A chunk has far more products than sums, which it adds to C.
  KOKKOS_FUNCTION Index items_of(Index row) const {
    const Index sums = min<Index>(recording.entries(row), most_sums);
    return ceil_div(recording.products(row), max(most_products, 4 * sums));
  }

  KOKKOS_FUNCTION Index cleared_of(Index row) const {
    const Index entries = recording.entries(row);
    return entries <= most_sums && items_of(row) == 1 ? 0 : entries;
  }

  /// Writes the `warp`th run of the row's `part`th chunk, and with the first all its other fields.
  KOKKOS_FUNCTION void write(Index row, Index part, int warp, HeavyChunk<Offset>& chunk) const {
    const Index parts = items_of(row);
    const auto start = [&](Index i) {
      return static_cast<std::uint32_t>(recording.first_product(row) +
                                        recording.products(row) * i / parts);
    };
    const ChunkRange range = {start(part), start(part + 1)};
    const Offset first_run = recording.a_offsets[row];
    const Offset end_run = recording.a_offsets[row + 1];
    const std::uint32_t product = range.share_start(warp, warps);
    chunk.runs[warp] = static_cast<Offset>(partition_point(first_run, end_run, [&](Index run) {
      return recording.first_products[run + 1] <= product;
    }));
    if (warp > 0) return;
    static_cast<ChunkRange&>(chunk) = range;
    chunk.first_entry = recording.c_offsets[row];
    chunk.entries = static_cast<int>(recording.entries(row));
    chunk.is_whole_row = parts == 1;
    constexpr Index short_run = 16;
    chunk.has_short_runs = recording.products(row) < short_run * (end_run - first_run);
    chunk.end_run = end_run;
  }
};

template <class Offset>
ChunkCutter<Offset> cutter_for(const Recording<Offset>& recording, const Problem& problem,
                               const RowStats& all) {
  if (!problem.machine.is_tuned()) return {recording};
  constexpr Index least_products = 2048;
  constexpr Index resident_warps = 48;
  const auto room_for = [&](int warps) {
    constexpr Index reserved_bytes = 2048;
    const Index bytes = problem.machine.processor_scratch_bytes * warps / resident_warps;
    return (bytes - reserved_bytes -
            Index{warps} * sum_cache_bytes(warp_cached_sums, problem.types.scalar)) /
           problem.types.scalar;
  };
  // Smaller blocks overlap more of their barriers, but have room for fewer sums.
  const int warps = most_chunk_warps / (all.entries.most <= room_for(most_chunk_warps / 2) ? 2 : 1);
  const Index turns = all.products.sum / (8 * problem.machine.concurrency);
  return {recording, least_products * std::clamp<Index>(turns, 1, 16),
          static_cast<int>(min(room_for(warps), all.entries.most)), warps};
}

/// Waits for the instance.
template <class Exec, class Offset>
HeavyRows<Offset> find_heavy_rows(Context<Exec>& context, const ChunkCutter<Offset>& cutter) {
  constexpr const char* label = "quintet::spgemm::heavy_rows";
  const Recording<Offset> recording = cutter.recording;
  const auto is_heavy = KOKKOS_LAMBDA(Index row) {
    return recording.entries(row) > 0 && !recording.is_light(row);
  };
  auto* found = context.template temporary<Index>(recording.rows);
  const Index count = scan(
      context.exec, label, recording.rows,
      KOKKOS_LAMBDA(Index row) { return is_heavy(row) ? 1 : 0; },
      KOKKOS_LAMBDA(Index row, Index before) {
        if (row < recording.rows && is_heavy(row)) found[before] = row;
      });
  if (count == 0) return {};
  const auto [rows, cleared_before, items_before] =
      context.template persistent_together<Index, Index, Index>(label, count, count + 1, count + 1);
  copy(context.exec, label, count, found, rows);
  const Index cleared = offsets_from_sizes(
      context.exec, label, count, cleared_before,
      KOKKOS_LAMBDA(Index i) { return cutter.cleared_of(found[i]); });
  const Index items = offsets_from_sizes(
      context.exec, label, count, items_before,
      KOKKOS_LAMBDA(Index i) { return cutter.items_of(found[i]); });
  const HeavyRows<Offset> heavy = {count, cleared, items, rows, cleared_before, items_before};
  if (cutter.most_sums == 0) return heavy;

  auto* chunks = context.template persistent<HeavyChunk<Offset>>(label, items);
  for_each(
      context.exec, label, items * cutter.warps, KOKKOS_LAMBDA(Index i) {
        const Index item = i / cutter.warps;
        const Index nth = segment_of(heavy.items_before, heavy.count, item);
        cutter.write(heavy.rows[nth], item - heavy.items_before[nth],
                     static_cast<int>(i % cutter.warps), chunks[item]);
      });
  return {count,
          cleared,
          items,
          rows,
          cleared_before,
          items_before,
          {chunks, items, cutter.most_sums, cutter.warps}};
}

}  // namespace quintet::detail::spgemm
