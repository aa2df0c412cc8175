// The generic passes around the accumulators: row analysis, order, and the histogram and scan of
// C's rows.
#pragma once

#include "backends/common/spgemm/row_analysis.hpp"
#include "primitives/parallel.hpp"
#include "spgemm/generic/row_analysis.hpp"
#include "spgemm/model/problem.hpp"

namespace quintet::detail::spgemm {

inline constexpr const char* order_label = "quintet::spgemm::order";
inline constexpr const char* histogram_label = "quintet::spgemm::histogram";
inline constexpr const char* scan_label = "quintet::spgemm::scan";

namespace generic {

template <class Ordinal>
struct RowsBefore {
  Ordinal of[bin_count] = {};

  KOKKOS_FUNCTION void operator+=(const RowsBefore& other) {
    for (int bin = 0; bin < bin_count; ++bin) of[bin] += other.of[bin];
  }
};

template <class Ordinal>
struct OrderRow : Summing<RowsBefore<Ordinal>> {
  // Kokkos's CUDA scan clears and then copies its value with no barrier between, a word a thread.
  static_assert(sizeof(RowsBefore<Ordinal>) <= 32 * sizeof(int), "one warp must copy it all");

  const std::uint8_t* bins;
  BinStarts starts;
  Ordinal* order;

  KOKKOS_FUNCTION void operator()(Index row, RowsBefore<Ordinal>& before, bool is_final) const {
    const int bin = bins[row];
    if (is_final) order[starts.of[bin] + before.of[bin]] = static_cast<Ordinal>(row);
    ++before.of[bin];
  }
};

struct HistogramSize : Summing<SizeHistogram> {
  const std::uint8_t* bins;
  const int* sizes;

  KOKKOS_FUNCTION void operator()(Index row, SizeHistogram& histogram) const {
    histogram.bins[bins[row]].of[0].add({sizes[row], sizes[row]});
  }
};

struct ScanSize {
  const int* sizes;
  Index first;
  AnyOffsets offsets;

  KOKKOS_FUNCTION void operator()(Index row, Index& sum, bool is_final) const {
    if (row > 0) sum += sizes[row - 1];
    if (is_final) set_offset(offsets, row, first + sum);
  }
};

template <class Exec>
struct Passes {
  /// Within what Kokkos allows a team on any GPU, and on a CPU about a core's own cache.
  static constexpr Index scratch_bytes = is_host<Exec> ? 1 << 20 : 40 << 10;

  const Exec& exec;
  std::byte* memory;  // of own_bytes

  static Index own_bytes(Index rows) { return is_host<Exec> ? 0 : histogram_bytes(rows); }
  Machine machine() const {
    return {Backend::generic, !is_host<Exec>, exec.concurrency(), scratch_bytes, 4 * scratch_bytes};
  }

  template <class Ordinal, class Offset>
  RowHistogram analyse_rows(const AnalysisJob<Ordinal, Offset>& job, Ordinal* queue) const {
    RowHistogram found = bin_rows(exec, job, memory, queue);
    if (job.inspects_b) found.bins[findings_bin].add(inspect(exec, job));
    return found;
  }

  template <class Ordinal>
  void order_rows(const std::uint8_t* bins, Index rows, const BinStarts& starts,
                  Ordinal* order) const {
    Kokkos::parallel_scan(order_label, Range<Exec>(exec, 0, rows),
                          OrderRow<Ordinal>{{}, bins, starts, order});
  }

  SizeHistogram histogram_sizes(const std::uint8_t* bins, const int* sizes, Index rows) const {
    return sum(exec, histogram_label, rows, HistogramSize{{}, bins, sizes});
  }

  void scan_sizes(const int* sizes, Index rows, Index first, const AnyOffsets& offsets) const {
    Kokkos::parallel_scan(scan_label, Range<Exec>(exec, 0, rows + 1),
                          ScanSize{sizes, first, offsets});
  }
};

}  // namespace generic
}  // namespace quintet::detail::spgemm
