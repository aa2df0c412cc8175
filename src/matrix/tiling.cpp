#include "matrix/tiling.hpp"

#include "backends/common/bits.hpp"
#include "instances.hpp"
#include "primitives/hash.hpp"
#include "primitives/sort.hpp"

namespace quintet::detail {
namespace {

constexpr const char* label = "quintet::core::cut_into_tiles";

/// All entries, tile by tile.
template <class Ordinal, class Offset>
struct Order {
  const Ordinal* rows;  // of the entries as they are in A
  const Ordinal* columns;
  const Offset* sources;
  int shift;

  KOKKOS_FUNCTION Ordinal row_block(Index i) const { return rows[sources[i]] >> shift; }
  KOKKOS_FUNCTION Ordinal col_block(Index i) const { return columns[sources[i]] >> shift; }

  KOKKOS_FUNCTION std::uint16_t coordinates_of(Offset source) const {
    const Ordinal within = (1 << shift) - 1;
    return static_cast<std::uint16_t>((rows[source] & within) << shift |
                                      (columns[source] & within));
  }
};

/// In two stable sorts, since a tile's two coordinates and an entry's position may not fit one key.
template <class Exec, class Ordinal, class Offset>
Order<Ordinal, Offset> order_by_tile(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                     int shift) {
  const Exec& exec = context.exec;
  const SortKeys across((A.cols >> shift) + 1, A.entries);
  const SortKeys down((A.rows >> shift) + 1, A.entries);
  auto* rows = context.template temporary<Ordinal>(A.entries);
  auto* sources = context.template temporary<Offset>(A.entries);
  auto* keys = context.template temporary<std::uint64_t>(A.entries);
  for_each(
      exec, label, A.entries, KOKKOS_LAMBDA(Index k) {
        rows[k] = static_cast<Ordinal>(segment_of(A.offsets, A.rows, k));
        keys[k] = across.pack(A.columns[k] >> shift, k);
      });
  const std::uint64_t* by_col_block = radix_sort(context, across, keys, A.entries);
  for_each(
      exec, label, A.entries, KOKKOS_LAMBDA(Index i) {
        const Index k = across.index(by_col_block[i]);
        keys[i] = down.pack(rows[k] >> shift, k);
      });
  const std::uint64_t* by_tile = radix_sort(context, down, keys, A.entries);
  for_each(
      exec, label, A.entries,
      KOKKOS_LAMBDA(Index i) { sources[i] = static_cast<Offset>(down.index(by_tile[i])); });
  return {rows, A.columns, sources, shift};
}

/// Fills in the tiles, and marks their entries in `is_tiled`.
template <class Exec, class Ordinal, class Offset>
void list_tiles(Context<Exec>& context, const Order<Ordinal, Offset>& order, Index entries,
                int least_entries, bool* is_tiled, Tiling<Ordinal, Offset>& tiling) {
  const Exec& exec = context.exec;
  auto* runs = context.template temporary<Offset>(entries + 1);
  const Index run_count = find_segments(
      exec, label, entries, runs, KOKKOS_LAMBDA(Index i) {
        return order.row_block(i) != order.row_block(i - 1) ||
               order.col_block(i) != order.col_block(i - 1);
      });
  const auto is_kept = KOKKOS_LAMBDA(Index run) {
    return run < run_count && runs[run + 1] - runs[run] >= least_entries;
  };
  const Index most_tiles = entries / least_entries;
  auto* run_of = context.template temporary<Offset>(most_tiles);
  auto* row_blocks = context.template temporary<Ordinal>(most_tiles);
  auto* col_blocks = context.template temporary<Ordinal>(most_tiles);
  const Index count = scan(
      exec, label, run_count, KOKKOS_LAMBDA(Index run) { return is_kept(run) ? 1 : 0; },
      KOKKOS_LAMBDA(Index run, Index tile) {
        if (!is_kept(run)) return;
        run_of[tile] = static_cast<Offset>(run);
        row_blocks[tile] = order.row_block(runs[run]);
        col_blocks[tile] = order.col_block(runs[run]);
      });
  auto* tile_starts = context.template temporary<Offset>(count + 1);
  tiling.entries = scan(
      exec, label, count,
      KOKKOS_LAMBDA(Index tile) { return runs[run_of[tile] + 1] - runs[run_of[tile]]; },
      KOKKOS_LAMBDA(Index tile, Index start) { tile_starts[tile] = static_cast<Offset>(start); });
  auto* row_block_starts = context.template temporary<Offset>(tiling.row_block_count + 1);
  for_each(
      exec, label, tiling.row_block_count + 1, KOKKOS_LAMBDA(Index row_block) {
        const auto is_earlier = [&](Index tile) { return row_blocks[tile] < row_block; };
        row_block_starts[row_block] = static_cast<Offset>(partition_point(0, count, is_earlier));
      });
  auto* coordinates = context.template temporary<std::uint16_t>(tiling.entries);
  auto* sources = context.template temporary<Offset>(tiling.entries);
  for_each(
      exec, label, tiling.entries, KOKKOS_LAMBDA(Index entry) {
        const Index tile = segment_of(tile_starts, count, entry);
        const Offset source = order.sources[runs[run_of[tile]] + (entry - tile_starts[tile])];
        sources[entry] = source;
        coordinates[entry] = order.coordinates_of(source);
        is_tiled[source] = true;
      });
  tiling.count = count;
  tiling.row_block_starts = row_block_starts;
  tiling.row_blocks = row_blocks;
  tiling.col_blocks = col_blocks;
  tiling.tile_starts = tile_starts;
  tiling.coordinates = coordinates;
  tiling.sources = sources;
}

template <class Exec, class Ordinal, class Offset>
void list_side(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, const bool* is_tiled,
               Tiling<Ordinal, Offset>& tiling) {
  const Index entries = A.entries - tiling.entries;
  auto* offsets = context.template temporary<Offset>(A.rows + 1);
  auto* columns = context.template temporary<Ordinal>(entries);
  auto* sources = context.template temporary<Offset>(entries);
  scan(
      context.exec, label, A.entries, KOKKOS_LAMBDA(Index k) { return is_tiled[k] ? 0 : 1; },
      KOKKOS_LAMBDA(Index k, Index position) {
        if (k == A.entries || is_tiled[k]) return;
        columns[position] = A.columns[k];
        sources[position] = static_cast<Offset>(k);
      });
  for_each(
      context.exec, label, A.rows + 1, KOKKOS_LAMBDA(Index row) {
        const auto is_earlier = [&](Index position) { return sources[position] < A.offsets[row]; };
        offsets[row] = static_cast<Offset>(partition_point(0, entries, is_earlier));
      });
  tiling.side = {A.rows, A.cols, entries, offsets, columns};
  tiling.side_sources = sources;
}

constexpr const char* tile_estimate_label = "quintet::core::estimate_tiles";
constexpr int tile_width_count = most_tile_shift - least_tile_shift + 1;
constexpr int widest_tile = 1 << most_tile_shift;

/// A thread for each sampled entry and each row of its widest tile.
template <class Ordinal, class Offset>
struct CountNeighbours {
  CsrPattern<Ordinal, Offset> A;
  Index samples;
  int* counts;  // of the entries in each sample's tile of each width

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr Index long_row = 4 * Index{widest_tile};
    const Index sample = i / widest_tile;
    const Index entry = sample_position(sample, samples, A.entries);
    const Index own_row = segment_of(A.offsets, A.rows, entry);
    const Index own_column = A.columns[entry];
    const Index row = own_row / widest_tile * widest_tile + i % widest_tile;
    if (row >= A.rows) return;
    Index first = A.offsets[row];
    Index end = A.offsets[row + 1];
    if (end - first > long_row) {
      // Taken to be sorted. If it is not, only the estimate suffers.
      const Index left = own_column / widest_tile * widest_tile;
      first = partition_point(first, end, [&](Index k) { return A.columns[k] < left; });
      end = min(end, first + widest_tile);
    }
    int found[tile_width_count] = {};
    for (Index k = first; k < end; ++k) {
      const Index distance = (row ^ own_row) | (A.columns[k] ^ own_column);
      for (int w = 0; w < tile_width_count; ++w)
        found[w] += distance >> (least_tile_shift + w) == 0;
    }
    for (int w = 0; w < tile_width_count; ++w) {
      if (found[w] > 0) Kokkos::atomic_add(counts + sample * tile_width_count + w, found[w]);
    }
  }
};

}  // namespace

template <class Exec, class Ordinal, class Offset>
Tiling<Ordinal, Offset> cut_into_tiles(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                       int shift, int least_entries) {
  Tiling<Ordinal, Offset> tiling = {};
  tiling.row_block_count = ceil_div(A.rows, Index{1} << shift);
  auto* is_tiled = context.template temporary<bool>(A.entries);
  fill(context.exec, label, A.entries, is_tiled, false);
  list_tiles(context, order_by_tile(context, A, shift), A.entries, least_entries, is_tiled, tiling);
  list_side(context, A, is_tiled, tiling);
  return tiling;
}

template <class Exec, class Ordinal, class Offset>
TileEstimate estimate_tiles(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                            int least_entries) {
  constexpr Index most_samples = 1024;
  constexpr Index entries_a_sample = 256;
  TileEstimate estimate;
  if (A.entries == 0) return estimate;
  const Exec& exec = context.exec;
  const Index samples = min(most_samples, ceil_div(A.entries, entries_a_sample));
  int* counts = context.template temporary<int>(samples * tile_width_count);
  fill(exec, tile_estimate_label, samples * tile_width_count, counts, 0);
  for_each(exec, tile_estimate_label, samples * widest_tile,
           CountNeighbours<Ordinal, Offset>{A, samples, counts});

  const std::vector<int> found = fetch(exec, counts, samples * tile_width_count);
  const double weight = static_cast<double>(A.entries) / static_cast<double>(samples);
  estimate.scatter = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double count = max(found[i], 1);
    const std::size_t w = i % tile_width_count;
    if (1 << (least_tile_shift + w) == word_bits) {
      estimate.scatter += 1 / (count * static_cast<double>(samples));
    }
    if (count < least_entries) continue;
    estimate.widths.at(w).entries += weight;
    estimate.widths.at(w).tiles += weight / count;
  }
  return estimate;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                               \
  template Tiling<Ordinal, Offset> cut_into_tiles(Context<Exec>&,                                \
                                                  const CsrPattern<Ordinal, Offset>&, int, int); \
  template TileEstimate estimate_tiles(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, int);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
