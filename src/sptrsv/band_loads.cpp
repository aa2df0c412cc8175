// Samples a triangle's levels, and counts how each would fall into bands.
#include "sptrsv/band_loads.hpp"

#include <cstring>

#include "backends/common/sptrsv/slice_layout.hpp"
#include "instances.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"
#include "sptrsv/analysis.hpp"

namespace quintet::detail::sptrsv {

/// The numbers of bands that are tried: 1, and the processors' number times powers of two.
struct BandCounts {
  static constexpr int most = 13;

  int count = 1;
  int of[most] = {1};

  BandCounts(Index rows, int processors) {
    constexpr Index least_band_rows = 64;
    for (int doubling = 0; doubling < most - 1; ++doubling) {
      const int bands = (processors << doubling) / 32;
      if (bands > of[count - 1] && bands <= rows / least_band_rows) of[count++] = bands;
    }
  }
};

template <class Ordinal, class Offset>
struct SampleLevels {
  using Count = typename Triangular<Ordinal, Offset>::Count;

  Levelled<Ordinal, Offset> A;
  BandCuts<Ordinal, Offset> cuts;  // into the most bands
  int most_bands;
  int levels;
  int batch;
  Index distance_period;
  std::uint32_t* lanes;  // of each sampled level, in each of those bands
  DistanceClass* distances;

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Index level = A.levels.of_index[index];
    if (level > 0 && mix(1, static_cast<std::uint64_t>(index)) % distance_period == 0) {
      add_distance(index, level);
    }
    const auto sampled_before = [&](Index any) {
      return (any * levels + A.levels.count / 2) / A.levels.count;
    };
    const Index sample = sampled_before(level);
    if (sample == sampled_before(level + 1)) return;
    const InBlock block = A.block_of(index);
    const Index length = count_dependencies(A.triangle, index) - block.rank;
    const int bits = min(lane_bits_for(length, batch), most_lane_bits - bits_for(block.size));
    const Index batches = max(ceil_div(length, Index{batch} << bits), Index{1});
    Kokkos::atomic_add(lanes + sample * most_bands + cuts.band_of(index - block.rank),
                       static_cast<std::uint32_t>(batches << bits));
  }

  /// Of one dependency on the level before, drawn at random.
  KOKKOS_FUNCTION void add_distance(Index index, Index level) const {
    constexpr Index most_read = 64;
    const auto row = A.triangle.row_at(index);
    const Index length = count_dependencies(A.triangle, index);
    const Index tail = min(length, most_read);
    const auto start = static_cast<Index>(mix(2, static_cast<std::uint64_t>(index)) >> 32);
    for (Index j = 0; j < tail; ++j) {
      const Index other =
          A.triangle.column_index(row, static_cast<Count>(length - 1 - (start + j) % tail));
      if (A.levels.of_index[other] != level - 1) continue;
      const Index distance = cuts.work_before(index) - cuts.work_before(other);
      DistanceClass& own = distances[min(bits_for(distance), distance_classes - 1)];
      Kokkos::atomic_add(&own.count, std::uint64_t{1});
      Kokkos::atomic_add(&own.sum, static_cast<std::uint64_t>(distance));
      return;
    }
  }
};

template <class Exec, class Ordinal, class Offset>
BandLoads sample_band_loads(Context<Exec>& context, const Levelled<Ordinal, Offset>& A, int batch,
                            int processors) {
  constexpr const char* label = "quintet::sptrsv::band_loads";
  constexpr Index most_levels = 32;
  constexpr Index sampled_distances = 4096;
  const Exec& exec = context.exec;
  const Index rows = A.triangle.pattern.rows;
  const BandCounts counts(rows, processors);
  const int most_bands = counts.of[counts.count - 1];
  const auto levels = static_cast<int>(min(A.levels.count, most_levels));
  const Index cells = Index{levels} * most_bands;

  // One array, so that one fill clears it, and one transfer fetches the results at its front.
  BandLoads result = {{counts.of, counts.of + counts.count}, levels};
  result.loads.resize(static_cast<std::size_t>(counts.count) * levels);
  constexpr Index distance_words = sizeof(result.distances) / sizeof(std::uint32_t);
  const Index result_words = distance_words + std::ssize(result.loads) * 3;
  auto* words = context.template temporary<std::uint32_t>(result_words + cells);
  fill(exec, label, result_words + cells, words, 0U);
  auto* loads = reinterpret_cast<LevelLoad*>(words + distance_words);
  std::uint32_t* lanes = words + result_words;

  const BandCuts cuts(A.triangle, most_bands);
  for_each(exec, label, rows,
           SampleLevels<Ordinal, Offset>{A, cuts, most_bands, levels, batch,
                                         ceil_div(rows, sampled_distances), lanes,
                                         reinterpret_cast<DistanceClass*>(words)});
  auto* before = context.template temporary<Index>(cells + 1);
  offsets_from_sizes(
      exec, label, cells, before, KOKKOS_LAMBDA(Index cell) { return Index{lanes[cell]}; });
  for_each(
      exec, label, cells * counts.count, KOKKOS_LAMBDA(Index i) {
        const Index bands = counts.of[i / cells];
        const Index band = i % most_bands;
        if (band >= bands) return;
        const Index* row = before + i % cells - band;
        const Index own = row[(band + 1) * most_bands / bands] - row[band * most_bands / bands];
        if (own == 0) return;
        LevelLoad& load = loads[i / most_bands];
        Kokkos::atomic_fetch_max(&load.most_lanes, static_cast<std::uint32_t>(own));
        Kokkos::atomic_add(&load.bands, 1U);
        Kokkos::atomic_add(&load.slices, static_cast<std::uint32_t>(ceil_div(own, group_lanes)));
      });
  const std::vector<std::uint32_t> fetched = fetch(exec, words, result_words);
  std::memcpy(result.distances.data(), fetched.data(), sizeof(result.distances));
  std::memcpy(result.loads.data(), fetched.data() + distance_words,
              result.loads.size() * sizeof(LevelLoad));
  result.work = static_cast<double>(BandCuts<Ordinal, Offset>::total_work(A.triangle));
  return result;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  template BandLoads sample_band_loads(Context<Exec>&, const Levelled<Ordinal, Offset>&, int, int);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
