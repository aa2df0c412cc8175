#include "backends/common/bits.hpp"
#include "instances.hpp"
#include "matrix/tiling.hpp"
#include "primitives/hash.hpp"

namespace quintet::detail {
namespace {

constexpr const char* tile_estimate_label = "quintet::core::estimate_tiles";
constexpr int width_count = most_tile_shift - least_tile_shift + 1;
constexpr int widest = 1 << most_tile_shift;

/// A thread for each sampled entry and each row of its widest tile.
template <class Ordinal, class Offset>
struct CountNeighbours {
  CsrPattern<Ordinal, Offset> A;
  Index samples;
  int* counts;  // of the entries in each sample's tile of each width

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr Index long_row = 4 * Index{widest};
    const Index sample = i / widest;
    const Index entry = sample_position(sample, samples, A.entries);
    const Index own_row = segment_of(A.offsets, A.rows, entry);
    const Index own_column = A.columns[entry];
    const Index row = own_row / widest * widest + i % widest;
    if (row >= A.rows) return;
    Index first = A.offsets[row];
    Index end = A.offsets[row + 1];
    if (end - first > long_row) {
      // Taken to be sorted. If it is not, only the estimate suffers.
      const Index left = own_column / widest * widest;
      first = partition_point(first, end, [&](Index k) { return A.columns[k] < left; });
      end = min(end, first + widest);
    }
    int found[width_count] = {};
    for (Index k = first; k < end; ++k) {
      const Index distance = (row ^ own_row) | (A.columns[k] ^ own_column);
      for (int w = 0; w < width_count; ++w) found[w] += distance >> (least_tile_shift + w) == 0;
    }
    for (int w = 0; w < width_count; ++w) {
      if (found[w] > 0) Kokkos::atomic_add(counts + sample * width_count + w, found[w]);
    }
  }
};

}  // namespace

template <class Exec, class Ordinal, class Offset>
TileEstimate estimate_tiles(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                            int least_entries) {
  constexpr Index most_samples = 1024;
  constexpr Index entries_a_sample = 256;
  TileEstimate survey;
  if (A.entries == 0) return survey;
  const Exec& exec = context.exec;
  const Index samples = min(most_samples, ceil_div(A.entries, entries_a_sample));
  int* counts = context.template temporary<int>(samples * width_count);
  fill(exec, tile_estimate_label, samples * width_count, counts, 0);
  for_each(exec, tile_estimate_label, samples * widest,
           CountNeighbours<Ordinal, Offset>{A, samples, counts});
  survey.longest_row = reduce<Kokkos::Max>(
      exec, tile_estimate_label, A.rows,
      KOKKOS_LAMBDA(Index row, Index & most) { most = max(most, row_length(A, row)); });

  const std::vector<int> found = fetch(exec, counts, samples * width_count);
  const double weight = static_cast<double>(A.entries) / static_cast<double>(samples);
  survey.scatter = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double count = max(found[i], 1);
    const std::size_t w = i % width_count;
    if (1 << (least_tile_shift + w) == word_bits) {
      survey.scatter += 1 / (count * static_cast<double>(samples));
    }
    if (count < least_entries) continue;
    survey.widths.at(w).entries += weight;
    survey.widths.at(w).tiles += weight / count;
  }
  return survey;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  template TileEstimate estimate_tiles(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, int);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
