// The generic kernels around the accumulators: row analysis, the ordering of rows by bin, and the
// histogram and scan of C's row sizes.
#pragma once

#include "backends/common/spgemm/row_analysis.hpp"
#include "primitives/parallel.hpp"
#include "spgemm/generic_accumulate.hpp"
#include "spgemm/model.hpp"

namespace quintet::detail::spgemm {

inline constexpr const char* analysis_label = "quintet::spgemm::row_analysis";
inline constexpr const char* order_label = "quintet::spgemm::order";
inline constexpr const char* histogram_label = "quintet::spgemm::histogram";
inline constexpr const char* scan_label = "quintet::spgemm::scan";

namespace generic {

/// The base of a functor that sums a struct.
template <class Value>
struct Summing {
  using value_type = Value;

  KOKKOS_FUNCTION void init(Value& value) const { value = Value(); }
  KOKKOS_FUNCTION void join(Value& total, const Value& part) const { total += part; }
};

/// Waits for `exec`.
template <class Exec, class Functor>
auto sum(const Exec& exec, const char* label, Index count, const Functor& functor) {
  typename Functor::value_type total;
  Kokkos::parallel_reduce(label, Range<Exec>(exec, 0, count), functor, total);
  fence(exec, label);
  return total;
}

template <class Ordinal, class Offset>
struct Inspect : Summing<Histogram<quantities, 1>> {
  static constexpr int entries_each = 8;

  AnalysisJob<Ordinal, Offset> job;

  KOKKOS_FUNCTION void operator()(Index i, value_type& found) const {
    if (i * entries_each < job.B.entries) {
      job.template inspect_entries<entries_each>(i * entries_each, 1, found.bins[0]);
    }
    if (i < job.B.rows) job.inspect_row(i, found.bins[0]);
  }
};

/// Checks B's structure.
template <class Exec, class Ordinal, class Offset>
RowTotals inspect(const Exec& exec, const AnalysisJob<Ordinal, Offset>& job) {
  const Inspect<Ordinal, Offset> body = {{}, job};
  const Index count = max(job.B.rows, ceil_div(job.B.entries, body.entries_each));
  return sum(exec, analysis_label, count, body).bins[0];
}

template <class Ordinal, class Offset>
struct BinRowsOnHost : Summing<RowHistogram> {
  AnalysisJob<Ordinal, Offset> job;

  KOKKOS_FUNCTION void operator()(Index row, RowHistogram& histogram) const {
    const RowSpan span = span_of(job.A, job.first_row + row);
    RowTotals totals;
    const int bin =
        job.bin_row(row, span, measure_row(SingleThread(), job, span.begin, span.end), totals);
    histogram.bins[bin].add(totals);
  }
};

/// A GPU would take milliseconds to reduce a struct as large as a RowHistogram. Its threads add
/// atomically to a few copies instead. After those in memory comes the count of the long rows.
inline Index histogram_copies(Index rows) { return std::clamp(rows / 512, Index{1}, Index{32}); }
inline Index histogram_bytes(Index rows) {
  return (histogram_copies(rows) + 1) * Index{sizeof(RowHistogram)};
}

template <class Ordinal, class Offset>
struct BinRowsOnGpu {
  static constexpr Index longest_short_row = 128;

  AnalysisJob<Ordinal, Offset> job;
  Index threads;
  RowHistogram* copies;
  Index copy_count;
  Ordinal* long_rows;

  KOKKOS_FUNCTION Index& long_count() const { return copies[copy_count].bins[0].of[0].sum; }

  KOKKOS_FUNCTION void publish(Index turn, int bin, const RowTotals& totals) const {
    for (int i = 0; i < quantities; ++i) {
      Amount& total = copies[turn % copy_count].bins[bin].of[i];
      if (totals.of[i].sum != 0) Kokkos::atomic_add(&total.sum, totals.of[i].sum);
      if (totals.of[i].most != 0) Kokkos::atomic_fetch_max(&total.most, totals.of[i].most);
    }
  }

  /// A thread adds up its rows for as long as they stay in one bin.
  KOKKOS_FUNCTION void operator()(Index thread) const {
    int held_bin = 0;
    RowTotals held;
    for (Index row = thread; row < job.rows; row += threads) {
      const RowSpan span = span_of(job.A, job.first_row + row);
      if (span.end - span.begin > longest_short_row) {
        long_rows[Kokkos::atomic_fetch_add(&long_count(), Index{1})] = static_cast<Ordinal>(row);
        continue;
      }
      RowTotals totals;
      const int bin =
          job.bin_row(row, span, measure_row(SingleThread(), job, span.begin, span.end), totals);
      if (bin != held_bin) {
        publish(thread, held_bin, held);
        held = {};
        held_bin = bin;
      }
      held.add(totals);
    }
    publish(thread, held_bin, held);
  }
};

template <class Ordinal, class Offset>
struct BinLongRows {
  BinRowsOnGpu<Ordinal, Offset> binning;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const auto& job = binning.job;
    for (Index position = team.league_rank(); position < binning.long_count();
         position += team.league_size()) {
      const Index row = binning.long_rows[position];
      const RowSpan span = span_of(job.A, job.first_row + row);
      const auto extent = measure_row(TeamGroup<Member>{team}, job, span.begin, span.end);
      if (team.team_rank() != 0) continue;
      RowTotals totals;
      const int bin = job.bin_row(row, span, extent, totals);
      binning.publish(position, bin, totals);
    }
  }
};

/// `memory` has histogram_bytes, and `queue` room for the job's rows. Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
RowHistogram bin_rows(const Exec& exec, const AnalysisJob<Ordinal, Offset>& job,
                      [[maybe_unused]] std::byte* memory, [[maybe_unused]] Ordinal* queue) {
  if constexpr (is_host<Exec>) {
    return sum(exec, analysis_label, job.rows, BinRowsOnHost<Ordinal, Offset>{{}, job});
  } else {
    constexpr int team_threads = 256;
    const Index threads = exec.concurrency() / 2;
    const BinRowsOnGpu<Ordinal, Offset> body = {job, min(job.rows, threads),
                                                reinterpret_cast<RowHistogram*>(memory),
                                                histogram_copies(job.rows), queue};
    fill(exec, analysis_label, histogram_bytes(job.rows) / Index{sizeof(Index)},
         reinterpret_cast<Index*>(memory), Index{0});
    for_each(exec, analysis_label, body.threads, body);
    Kokkos::parallel_for(
        analysis_label,
        Teams<Exec>(exec, static_cast<int>(ceil_div(threads, team_threads)), team_threads),
        BinLongRows<Ordinal, Offset>{body});
    RowHistogram total;
    for (const RowHistogram& copy : fetch(exec, body.copies, body.copy_count)) total += copy;
    return total;
  }
}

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

/// Those that return a histogram wait for it.
template <class Exec>
struct AnalysisKernels {
  /// Within what Kokkos allows a team on any GPU, and on a CPU about a core's own cache.
  static constexpr Index scratch_bytes = is_host<Exec> ? 1 << 20 : 40 << 10;

  const Exec& exec;
  std::byte* memory;  // of memory_bytes

  static Index memory_bytes(Index rows) { return is_host<Exec> ? 0 : histogram_bytes(rows); }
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
