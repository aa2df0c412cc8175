// What a row of the table of algorithms has, and the helpers with which it proposes launches, lays
// out their memory and counts their work.
#pragma once

#include <algorithm>
#include <cmath>

#include "backends/common/spgemm/traversal.hpp"
#include "spgemm/model.hpp"

namespace quintet::detail::spgemm {

using model::real;

inline constexpr int warp_threads = 32;
inline constexpr Index vector_bytes = 16;
/// Slots are numbered in 32 bits.
inline constexpr Index most_slots = Index{1} << 30;

/// The defaults of a row of the table. Each row also has `id`, `name` and the static functions
///   propose(Proposals)              where the search for a launch starts
///   size(Sizer)                     completes the shape, and returns whether the rows fit
///   kernels(problem, launch)        the names of its costs in a profile
///   steps(RowCounter)               the work of one row
///   run_generic(exec, label, job)   launches the generic kernel
/// A tuned back end finds its kernel by the id, as cuda_backend::launch_accumulator does.
struct AccumulatorDefaults {
  /// Whether the search chooses the size of a GPU's thread groups, which else follows from the
  /// rows.
  static constexpr bool has_free_threads = true;
  static constexpr int fewest_tuned_threads = loads_ahead;
  /// Whether each product is added to a table as it comes. The other accumulators meet the columns
  /// in order, so they add in a fixed order and their numeric reuse does not read C's columns.
  static constexpr bool adds_to_table = false;
  /// Whether its table is in the workspace on a GPU too.
  static constexpr bool has_global_table = false;

  /// Whether an automatic choice tries it at once. The rules and the ratios in `propose` are those
  /// of the winners on an H100, on the calibration's matrices and the benchmarks'.
  static bool is_promising(const Problem& /*problem*/, Phase /*phase*/, const RowStats& /*stats*/) {
    return false;
  }

  /// What a report says of the shape, after its threads.
  static std::string describe(const Shape& /*shape*/) { return ""; }
};

/// An accumulator's kernels in a profile, which calls the phases count, fill and values.
struct PhaseKernels {
  model::Kernel symbolic;
  model::Kernel numeric;
  model::Kernel numeric_reuse;
};

#define QUINTET_PHASE_KERNELS(name)                                 \
  inline constexpr PhaseKernels name = {                            \
      {"spgemm/tuned/count_" #name, "spgemm/generic/count_" #name}, \
      {"spgemm/tuned/fill_" #name, "spgemm/generic/fill_" #name},   \
      {"spgemm/tuned/values_" #name, "spgemm/generic/values_" #name}}

/// The columns that a row of C may span, if its row of A spans `spread`.
inline double span_for(const Problem& problem, double spread) {
  const Band& band = problem.band;
  return std::min(spread * band.slope + real(band.below) + real(band.above) + 2,
                  real(problem.B.cols));
}

inline double mean_span(const Problem& problem, const RowStats& stats) {
  return span_for(problem, stats.mean(stats.spread));
}

inline Index most_span(const Problem& problem, const RowStats& stats) {
  const double span = span_for(problem, real(stats.spread.most));
  return span < real(problem.B.cols) ? static_cast<Index>(span) + 1 : problem.B.cols;
}

/// The bytes for all tables that are in use at once. With no limit they stay small beside C.
inline Index table_budget(const Problem& problem, const RowStats& stats) {
  constexpr Index base_bytes = Index{6} << 20;
  constexpr Index column_bytes = 24;
  const Index result_bytes = stats.entries.sum * (problem.types.ordinal + problem.types.scalar);
  const Index columns = std::min(problem.B.cols, problem.B.entries);
  return problem.tables_limit().value_or(base_bytes + column_bytes * columns + result_bytes / 4);
}

/// The sizes that a GPU's thread groups may have.
struct ThreadRange {
  int fewest;
  int most;
};

/// Takes the choices from which the search for a launch starts.
struct Proposals {
  const Problem& problem;
  Phase phase;
  const RowStats& stats;
  SpgemmAlgorithm algorithm;
  ThreadRange range;
  const std::function<void(const Choice&)>& consider;

  double products() const { return stats.mean(stats.products); }

  /// The threads a row that keep the device busy, which are many if the rows are few.
  double busy_threads() const {
    return std::min(real(problem.machine.concurrency) / 4 / real(stats.rows), products());
  }

  /// For a CPU, or an accumulator that sets its own threads.
  void add_default() const { consider({algorithm}); }

  void add(double threads, Traversal traversal, BitmapMemory memory = BitmapMemory::scratch) const {
    const Index size = std::clamp<Index>(std::llround(threads), range.fewest, range.most);
    consider({algorithm, static_cast<int>(power_of_two_from(size)), traversal, memory});
  }

  /// Each traversal, for an accumulator that adds to a table on a GPU.
  void add_traversals(double products_a_thread) const {
    const double b_row_length = products() / std::max(stats.mean(stats.b_rows), 1.0);
    add(std::clamp(busy_threads(), b_row_length * 0.6, 2 * b_row_length), Traversal::by_rows);
    add(std::max(products() / products_a_thread, busy_threads()), Traversal::evenly);
    if (problem.is_deterministic && !problem.is_sorted) add(warp_threads, Traversal::serially);
  }
};

/// A Shape in the making.
struct Sizer {
  const Problem& problem;
  const RowStats& stats;
  bool is_symbolic;
  BitmapMemory memory;
  Shape shape;
  const Machine& machine = problem.machine;
  Index scalar_bytes = is_symbolic ? 0 : problem.types.scalar;
  Index ordinal_bytes = problem.types.ordinal;

  static Index aligned(Index bytes) { return round_up(bytes, vector_bytes); }

  Index groups_in_warp() const {
    return machine.is_tuned() ? max(warp_threads >> countr_zero(shape.threads), 1) : 1;
  }

  /// The scratch of a block, or of a host thread, whose scratch is part of the workspace.
  Index room() const {
    if (machine.is_gpu) return machine.scratch_bytes;
    return std::min(machine.scratch_bytes, problem.tables_limit().value_or(largest<Index>));
  }

  /// A GPU's traversal keeps a BRow for each thread in scratch.
  void reserve_traversal() {
    if (!machine.is_gpu) return;
    const Index bounds = Index{2} * problem.types.offset;
    shape.traversal_bytes = static_cast<int>(
        aligned(shape.threads * (is_symbolic ? bounds : aligned(bounds + scalar_bytes))));
  }

  /// Lays out a thread group's table, and returns whether it fits in scratch.
  bool lay_out(Index key_bytes, Index value_bytes, Index spare_bytes) {
    shape.values_at = aligned(key_bytes);
    shape.spare_at = shape.values_at + aligned(value_bytes);
    const Index bytes =
        round_up(shape.traversal_bytes + shape.spare_at + spare_bytes, model::line_bytes);
    // The thread groups of a warp start in different banks.
    const Index skew = groups_in_warp() > 1 ? aligned(Index{4} * shape.threads) : 0;
    shape.table_bytes = bytes + skew - shape.traversal_bytes;
    return (bytes + skew) * groups_in_warp() <= room();
  }

  /// A tuned block of subwarps has four warps, unless their tables are large.
  void size_block() {
    shape.block_threads = shape.threads;
    if (!machine.is_tuned() || shape.threads > warp_threads) return;
    const Index warp_bytes = (shape.traversal_bytes + shape.table_bytes) * groups_in_warp();
    shape.block_threads = warp_bytes * 16 <= room() ? 4 * warp_threads : warp_threads;
  }
};

struct RowSize {
  double b_rows;
  double products;
  double entries;
  double span;
};

/// The steps that one row takes of each of its threads. Each kernel has fitted costs of its own, so
/// the counts need only be in proportion to its instructions.
struct RowSteps {
  double traversal = 0;
  double table = 0;  // of clearing, scanning or sorting
  double other = 0;  // that depend on the data: probes, retries and misses
};

inline double log2_of(double x) { return std::log2(std::max(x, 2.0)); }
inline double fourth_root(double x) { return std::sqrt(std::sqrt(x)); }

/// One row of a launch, and the steps that several accumulators have in common.
struct RowCounter {
  const Problem& problem;
  Phase phase;
  const Launch& launch;
  RowSize row;
  const Shape& shape = launch.shape;
  bool is_gpu = problem.machine.is_gpu;
  double threads = shape.threads;
  double scatter = launch.stats.scatter() * launch.stats.scatter();

  bool is_numeric() const { return phase != Phase::symbolic; }
  bool sorts_columns() const { return phase == Phase::numeric; }

  /// Rows vary, so rounding up adds half a step on average.
  double passes_over(double items) const {
    return std::max(items / threads + (is_gpu ? 0.5 : 0), 1.0);
  }

  double traversal() const {
    constexpr double host_b_row_steps = 4;
    if (!is_gpu) return row.products + host_b_row_steps * row.b_rows;
    const double chunks = std::ceil(row.b_rows / threads);
    const double length = row.products / std::max(row.b_rows, 1.0);
    if (shape.traversal == Traversal::evenly) {
      // A thread searches whenever its next product is in another row of B.
      const double searches =
          std::min(std::min<double>(threads, warp_threads) / std::max(length, 1.0), 1.0);
      const double probes = log2_of(std::min(row.b_rows, threads));
      return 2 * chunks + passes_over(row.products) * (1 + searches * probes / 6);
    }
    // Rows of B that take turns last as long as the longest of them, and uneven ones end anywhere.
    const double skew = problem.skew();
    const double widths =
        length * fourth_root(skew) / (shape.traversal == Traversal::serially ? 1 : threads);
    const double rounds =
        std::lerp(std::ceil(widths), std::max(widths + 0.5, 1.0), std::min(skew - 1, 1.0));
    return chunks + std::ceil(row.b_rows / loads_ahead) * (3 + loads_ahead * rounds);
  }

  double sorting(double keys) const {
    if (!is_gpu) return keys * log2_of(keys);
    const double stages = std::ceil(log2_of(keys));
    if (!problem.machine.is_tuned()) return passes_over(keys / 2) * stages * stages;
    // Stages beyond a warp's registers go through memory.
    const double distant =
        std::max(stages - std::log2(std::min<double>(threads, warp_threads) * thread_items), 0.0);
    const double width = shape.has_wide_keys && is_numeric() ? 2 : 1;
    return width * std::ceil(keys / (threads * thread_items)) *
           (stages * stages + 8 * distant * distant);
  }

  /// How often atomic additions collide in one entry.
  double contention() const {
    if (!is_gpu || !is_numeric() || shape.traversal != Traversal::evenly) return 0;
    return passes_over(row.products) * fourth_root(row.products / row.entries);
  }
};

}  // namespace quintet::detail::spgemm
