// Estimates how a matrix reads x. Each of a sample of entries looks back at those before it.
#include <algorithm>
#include <cmath>

#include "instances.hpp"
#include "model/predict.hpp"
#include "primitives/hash.hpp"
#include "spmv/analysis.hpp"

namespace quintet::detail::spmv {
namespace {

/// About the entries that one processor has in flight together.
constexpr Index recent_entries = 1024;

/// With no padding, whose bytes would be copied to the host unset.
struct Probe {
  std::uint16_t opens_row_line;
  std::uint16_t opens_slot_line;
  float nearest_bytes;  // in x, to the closest recent entry; zero if that has read the same sector
};
static_assert(sizeof(Probe) == 2 * sizeof(std::uint16_t) + sizeof(float));

/// Two columns share a sector or a line if their XOR is below the elements in one.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION Probe probe_entry(const CsrPattern<Ordinal, Offset>& A, Index k,
                                         int scalar_bytes) {
  const Ordinal col = A.columns[k];
  const int line = model::line_bytes / scalar_bytes;
  Probe probe = {1, 1, static_cast<float>(scalar_bytes)};
  for (Index j = k - k % max_lanes_per_row; j < k; ++j) {
    if ((A.columns[j] ^ col) < line) probe.opens_row_line = 0;
  }
  const Index row = segment_of(A.offsets, A.rows, k);
  const Index slot = k - A.offsets[row];
  for (Index r = row - row % slice_rows; r < row; ++r) {
    if (slot < row_length(A, r) && (A.columns[A.offsets[r] + slot] ^ col) < line) {
      probe.opens_slot_line = 0;
    }
  }
  if (k == 0) return probe;
  Ordinal least_xor = A.columns[k - 1] ^ col;
  auto nearest = static_cast<Ordinal>(A.cols);
  for (Index j = max(k - recent_entries, Index{0}); j < k; ++j) {
    const Ordinal other = A.columns[j];
    least_xor = min<Ordinal>(least_xor, other ^ col);
    nearest = min<Ordinal>(nearest, max(other, col) - min(other, col));
  }
  const bool opens_sector = least_xor >= model::sector_bytes / scalar_bytes;
  probe.nearest_bytes *= opens_sector ? static_cast<float>(nearest) : 0;
  return probe;
}

/// Adds a probe that stands for `entries`.
void add_probe(Locality& sum, const Probe& probe, double entries) {
  // Of n points spread evenly at random over a span, the nearest to any one lies span / 2n away on
  // average, and in the geometric mean closer by the factor e^0.577.
  constexpr double span_per_nearest = 2 * recent_entries * 1.781;
  if (probe.opens_row_line != 0) sum.row_lines += entries;
  if (probe.opens_slot_line != 0) sum.slot_lines += entries;
  if (probe.nearest_bytes == 0) return;
  if (probe.nearest_bytes <= model::line_bytes) {
    sum.near_sectors += entries;
  } else {
    sum.far_sectors += entries;
    sum.far_log_span += entries * std::log2(span_per_nearest * probe.nearest_bytes);
  }
}

template <class Exec, class Ordinal, class Offset>
std::vector<Probe> take_probes(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                               const Features& features, Index each_chunk) {
  const Index chunk_rows = features.chunk_rows;
  const Index count = std::ssize(features.chunks) * each_chunk;
  const int scalar_bytes = features.bytes.scalar;
  auto* probes = context.template temporary<Probe>(count);
  for_each(
      context.exec, "quintet::spmv::probe_locality", count, KOKKOS_LAMBDA(Index i) {
        const Index first_row = i / each_chunk * chunk_rows;
        const Index first = A.offsets[first_row];
        const Index entries = A.offsets[min(first_row + chunk_rows, A.rows)] - first;
        const Index taken = min(each_chunk, entries);
        const Index nth = i % each_chunk;
        probes[i] = nth < taken
                        ? probe_entry(A, first + sample_position(nth, taken, entries), scalar_bytes)
                        : Probe{};
      });
  return fetch(context.exec, probes, count);
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
void probe_locality(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                    Features& features) {
  // Together the probes read about twice as many columns as a product does.
  constexpr Index fewest = 64;
  constexpr Index most = 128;
  const Index chunks = std::ssize(features.chunks);
  const Index each_chunk = std::clamp(2 * A.entries / recent_entries / chunks, fewest, most);
  const std::vector<Probe> probes = take_probes(context, A, features, each_chunk);
  for (Index s = 0; s < chunks; ++s) {
    RowStats& chunk = features.chunks[s];
    const Index taken = min(each_chunk, chunk.entries);
    for (Index i = 0; i < taken; ++i) {
      add_probe(chunk.locality, probes[s * each_chunk + i],
                static_cast<double>(chunk.entries) / static_cast<double>(taken));
    }
  }
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  template void probe_locality(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, Features&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
