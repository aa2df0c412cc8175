// Finds the entries of several maps together: turn voxels into keys, search, scatter those of the
// transposed maps, and order the outputs into tiles.
#include "conv/map.hpp"
#include "conv/map_kernels.hpp"
#include "instances.hpp"
#include "primitives/sort.hpp"

namespace quintet::detail::conv {
namespace {

/// Takes the map's memory, and the search's temporaries.
template <class Exec>
MapJob job_for(Context<Exec>& context, const PendingMap& pending) {
  Map& map = *pending.map;
  // A CPU takes one row at a time, and does best with them in their own order.
  const Index ordered = is_host<Exec> ? 0 : map.entries.rows;
  const Index z_groups = map.entries.z_groups.count();
  std::tie(map.entries.words, map.tiled.entries.words, map.tiled.order, map.tiled.hits) =
      context.template borrowed<MapEntry, MapEntry, int, std::uint8_t>(
          "quintet::conv::map", map.memory, z_groups * map.entries.rows, z_groups * ordered,
          ordered, z_groups * map.tiled.tiles());
  if (is_host<Exec>) map.tiled.entries = map.entries;
  MapJob job = {};
  job.tiled = map.tiled;
  job.search.entries = map.entries;
  if (pending.reversed != nullptr) {
    job.reversed = pending.reversed->entries;
    return job;
  }

  const VoxelSet& input = *map.summary.input;
  const VoxelSet& output = *map.summary.output;
  const WindowKeys keys = keys_of(map.window, input, output);
  job.inputs = input.voxels;
  job.outputs = output.voxels;
  job.input_format = keys.input;
  job.output_format = keys.output;
  job.key_count = input.size() + (&input == &output ? 0 : output.size());
  job.keys = context.template temporary<Key>(job.key_count);
  job.search = Search{job.keys,
                      input.size(),
                      job.keys + (job.key_count - output.size()),
                      map.entries,
                      keys.shifts,
                      Search::blocks_of(input.size()) * z_groups,
                      nullptr,
                      context.template temporary<int>(1)};
  job.search.chunks = context.template temporary<QueryChunk>(job.search.most_chunks());
  return job;
}

/// Also clears what the later steps add to, which spares launches.
template <class Exec>
void write_keys(const Exec& exec, const MapJobs& jobs) {
  const MapItems items = jobs.items([](const MapJob& job) {
    const MapEntries& entries = job.search.entries;
    return max(job.keys != nullptr ? job.key_count : entries.count(),
               Index{entries.z_groups.volume + 1});
  });
  for_each(
      exec, "quintet::conv::map_keys", items.count(), KOKKOS_LAMBDA(Index item) {
        const auto [job, number, i] = items[item];
        const Search& search = job.search;
        if (i < job.key_count) {
          job.keys[i] = i < search.input_count
                            ? job.input_format.key(job.inputs[i])
                            : job.output_format.key(job.outputs[i - search.input_count]);
        }
        if (i <= search.entries.z_groups.volume) job.counts[i] = 0;
        if (job.keys == nullptr && i < search.entries.count()) search.entries.words[i] = 0;
        if (job.keys != nullptr && i == 0) *search.later_chunks = 0;
      });
}

/// Adds a hit. Of those in one entry, the first has the lowest row.
KOKKOS_INLINE_FUNCTION void add_hit(MapEntry& entry, int step, Index row) {
  const MapEntry own = static_cast<MapEntry>(row) << z_group_taps;
  for (MapEntry seen = 0;;) {
    const MapEntry first_row = seen == 0 ? own : min(own, seen & ~hit_bits);
    const MapEntry held =
        Kokkos::atomic_compare_exchange(&entry, seen, first_row | (seen & hit_bits) | 1U << step);
    if (held == seen) return;
    seen = held;
  }
}

/// A transposed map needs no search: each pair of the map that it reverses finds its own place.
template <class Exec>
void scatter_reversed(const Exec& exec, const MapJobs& jobs) {
  const MapItems items = jobs.items([](const MapJob& job) { return job.reversed.count(); });
  for_each(
      exec, "quintet::conv::reverse_entries", items.count(), KOKKOS_LAMBDA(Index item) {
        const auto [job, number, i] = items[item];
        const MapEntry entry = job.reversed.words[i];
        const MapEntries& entries = job.search.entries;
        const ZGroups& z_groups = entries.z_groups;
        for (MapEntry hits = entry & hit_bits; hits != 0; hits &= hits - 1) {
          const int step = countr_zero(hits);
          const auto z_group = static_cast<int>(i / job.reversed.rows);
          const int tap = z_groups.volume - 1 - job.reversed.z_groups.first_tap(z_group) - step;
          add_hit(entries.at(z_groups.z_group_of(tap), input_row(entry, step)),
                  z_groups.step_of(tap), i - z_group * job.reversed.rows);
        }
      });
}

/// The mask of the taps at which an output finds an input. In a large kernel, several z-groups
/// share their bits of it.
struct TapMask {
  int z_groups;
  int length;
  int sharing;

  KOKKOS_FUNCTION explicit TapMask(const ZGroups& groups)
      : z_groups(groups.count()),
        length(min(groups.length, groups.column_taps)),
        sharing((z_groups - 1) / (word_bits / length) + 1) {}

  int bits() const { return static_cast<int>(ceil_div(z_groups, sharing)) * length; }

  /// As its index in the Gray code, in whose order adjacent masks differ in one bit.
  KOKKOS_FUNCTION std::uint32_t of(const MapEntries& entries, Index row) const {
    std::uint32_t mask = 0;
    constexpr int in_flight = 9;
    for (int first = 0, sharers = 0; first < z_groups; first += in_flight) {
      MapEntry loaded[in_flight];
      QUINTET_UNROLL
      for (int i = 0; i < in_flight; ++i) loaded[i] = entries.at(min(first + i, z_groups - 1), row);
      QUINTET_UNROLL
      for (int i = 0; i < in_flight; ++i, --sharers) {
        if (first + i >= z_groups) break;
        if (sharers == 0) {
          mask <<= length;
          sharers = sharing;
        }
        mask |= loaded[i] & hit_bits;
      }
    }
    for (int shift = 1; shift < word_bits; shift *= 2) mask ^= mask >> shift;
    return mask;
  }
};

/// Sorts each map's outputs by their masks, so that a tile has few taps to visit.
template <class Exec>
SortedIndices sort_by_mask(Context<Exec>& context, const MapJobs& jobs) {
  int mask_bits = 0;
  Index most_rows = 0;
  for (const MapJob& job : jobs.on_host) {
    mask_bits = max(mask_bits, TapMask(job.search.entries.z_groups).bits());
    most_rows = max(most_rows, job.search.entries.rows);
  }
  // A sort takes a byte at a time, and the last few taps change the tiles too little for a pass.
  constexpr int most_dropped = 3;
  const int odd_bits = (mask_bits + bits_for(std::ssize(jobs.on_host))) % CHAR_BIT;
  const int dropped = mask_bits > 2 * CHAR_BIT && odd_bits <= most_dropped ? odd_bits : 0;
  const SortKeys packing(Index{std::ssize(jobs.on_host)} << (mask_bits - dropped), most_rows);
  const MapItems items = jobs.items([](const MapJob& job) { return job.search.entries.rows; });
  const std::uint64_t* sorted = sorted_keys(
      context, "quintet::conv::mask_keys", packing, items.count(), KOKKOS_LAMBDA(Index item) {
        const auto [job, number, row] = items[item];
        const MapEntries entries = job.search.entries;
        const Index mask = TapMask(entries.z_groups).of(entries, row);
        return packing.pack((Index{number} << mask_bits | mask) >> dropped, row);
      });
  return {sorted, packing.index_bits()};
}

/// Of at most most_map_jobs.
template <class Exec>
void fill_together(Context<Exec>& context, const std::vector<PendingMap>& maps) {
  const Exec& exec = context.exec;
  Index count_total = 0;
  for (const PendingMap& pending : maps) count_total += pending.map->summary.volume + 1;
  auto* counts = context.template temporary<Index>(count_total);
  MapJobs jobs = {{}, context.template temporary<MapJob>(std::ssize(maps))};
  jobs.on_host.reserve(maps.size());
  for (Index first_count = 0, first_sorted = 0; const PendingMap& pending : maps) {
    MapJob& job = jobs.on_host.emplace_back(job_for(context, pending));
    job.counts = counts + std::exchange(first_count, first_count + pending.map->summary.volume + 1);
    job.first_sorted = std::exchange(first_sorted, first_sorted + pending.map->entries.rows);
  }
  Kokkos::deep_copy(exec,
                    DeviceSpan<MapJob, typename Exec::memory_space>(jobs.on_device, maps.size()),
                    HostSpan<const MapJob>(jobs.on_host.data(), maps.size()));

  write_keys(exec, jobs);
  generic::search_backward(exec, jobs);
  with_map_kernels(context, [&](const auto& kernels) {
    kernels.search_forward(jobs);
    scatter_reversed(exec, jobs);
    kernels.tile_entries(jobs, is_host<Exec> ? SortedIndices() : sort_by_mask(context, jobs));
  });

  const std::vector<Index> found = fetch(exec, counts, count_total);
  for (auto next = found.begin(); const PendingMap& pending : maps) {
    MapFeatures& features = pending.map->features;
    for (Index& pairs : features.pairs_at) pairs = *next++;
    features.tile_visits = *next++;
    pending.map->summary.pairs = features.pairs();
  }
}

}  // namespace

template <class Exec>
void fill_maps(Context<Exec>& context, const std::vector<PendingMap>& maps) {
  // A larger map gains nothing from company, and may need all the bits of a sort's keys.
  constexpr Index most_rows_together = 1 << 24;
  std::vector<PendingMap> together;
  Index rows = 0;
  for (const PendingMap& pending : maps) {
    const Index own_rows = pending.map->entries.rows;
    if (own_rows == 0 || pending.map->features.is_identity()) continue;
    if (together.size() == most_map_jobs || (rows > 0 && rows + own_rows > most_rows_together)) {
      fill_together(context, std::exchange(together, {}));
      rows = 0;
    }
    together.push_back(pending);
    rows += own_rows;
  }
  together.empty() ? fence(context.exec, "quintet::conv::map") : fill_together(context, together);
}

#define QUINTET_INSTANTIATE(Exec) \
  template void fill_maps(Context<Exec>&, const std::vector<PendingMap>&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
