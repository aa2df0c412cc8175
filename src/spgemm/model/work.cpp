// Counts what an accumulator does. Each kernel has costs of its own, so the counts need only be in
// proportion to its instructions.
#include "spgemm/model/work.hpp"

#include <algorithm>
#include <cmath>

#include "backends/common/spgemm/bitmap.hpp"
#include "backends/common/spgemm/hash.hpp"
#include "backends/common/spgemm/merge.hpp"
#include "spgemm/model/shapes.hpp"

namespace quintet::detail::spgemm {
namespace {

using enum SpgemmAlgorithm;
using model::real;

struct Passes {
  model::Kernel count;
  model::Kernel fill;
  model::Kernel values;
};

#define QUINTET_PASSES(name)             \
  QUINTET_KERNEL(spgemm, count_##name);  \
  QUINTET_KERNEL(spgemm, fill_##name);   \
  QUINTET_KERNEL(spgemm, values_##name); \
  constexpr Passes name = {count_##name, fill_##name, values_##name}

QUINTET_PASSES(lone_merge);
QUINTET_PASSES(squad_merge);
QUINTET_PASSES(two_level_merge);
QUINTET_PASSES(staged_merge);
QUINTET_PASSES(even_sort);
QUINTET_PASSES(row_sort);
QUINTET_PASSES(even_hash);
QUINTET_PASSES(row_hash);
QUINTET_PASSES(even_bitmap);
QUINTET_PASSES(row_bitmap);
QUINTET_PASSES(split_bitmap);
QUINTET_PASSES(dense_bitmap);
QUINTET_PASSES(far_hash);
QUINTET_KERNEL(spgemm, fill_far_bitmap);
QUINTET_KERNEL(spgemm, values_far_bitmap);
QUINTET_KERNEL(spgemm, analysis);

Passes kernels_of(const Problem& problem, const Launch& launch) {
  const Shape& shape = launch.shape;
  const bool is_even = shape.traversal == Traversal::evenly;
  switch (shape.algorithm) {
    case reg_spgemm:
      return shape.threads == 1 ? lone_merge : squad_merge;
    case smem_spgemm:
      return two_level_merge;
    case reg_merge:
      return staged_merge;
    case reg_sort:
      return is_even ? even_sort : row_sort;
    case bitmap:
      if (shape.parts > 1) return split_bitmap;
      if (!is_even) return row_bitmap;
      if (!problem.machine.is_gpu) return shape.capacity > 0 ? dense_bitmap : even_bitmap;
      if (launch.stats.mean(launch.stats.entries) <= real(shape.capacity)) {
        return even_bitmap;
      }
      return {count_even_bitmap, fill_far_bitmap, values_far_bitmap};
    case global_hash:
      return problem.machine.is_gpu ? far_hash : even_hash;
    default:
      return is_even ? even_hash : row_hash;
  }
}

struct RowSize {
  double b_rows;
  double products;
  double entries;
  double span;
};

/// The steps that one row takes of each thread of its thread group.
struct RowSteps {
  double traversal = 0;
  double table = 0;  // of clearing, scanning or sorting
  double other = 0;  // that depend on the data: probes, retries and misses
};

double log2_of(double x) { return std::log2(std::max(x, 2.0)); }
double fourth_root(double x) { return std::sqrt(std::sqrt(x)); }

class RowCounter {
 public:
  RowCounter(const Problem& problem, Phase phase, const Launch& launch, const RowSize& row)
      : problem_(problem),
        shape_(launch.shape),
        row_(row),
        is_numeric_(phase != Phase::symbolic),
        orders_columns_(phase == Phase::numeric),
        is_gpu_(problem.machine.is_gpu),
        threads_(launch.shape.threads),
        scatter_(launch.stats.scatter() * launch.stats.scatter()),
        rows_each_(real(launch.stats.rows) / real(max(launch.groups, Index{1}))) {}

  RowSteps steps() const {
    switch (shape_.algorithm) {
      case reg_spgemm:
        return {merging(shape_.heads, threads_), row_.entries, scatter_ * row_.products / threads_};
      case reg_merge:
        return {traversal_steps(), merging(thread_items, threads_), scatter_ * row_.entries};
      case smem_spgemm:
        return {merging(thread_items, 1), row_.products / threads_, scatter_ * row_.entries};
      case reg_sort:
        return {traversal_steps(), sorting(row_.products), passes_over(row_.products)};
      case bitmap:
        return is_gpu_ || shape_.capacity == 0 ? with_bitmap() : with_dense_sums();
      default:
        return with_hash();
    }
  }

 private:
  /// Rows vary, so rounding up adds half a step on average.
  double passes_over(double items) const {
    return std::max(items / threads_ + (is_gpu_ ? 0.5 : 0), 1.0);
  }

  double merging(double heads, double subwarp) const {
    return row_.entries * (heads + 2 * std::log2(subwarp));
  }

  double traversal_steps() const {
    constexpr double host_b_row_steps = 4;
    if (!is_gpu_) return row_.products + host_b_row_steps * row_.b_rows;
    const double chunks = std::ceil(row_.b_rows / threads_);
    const double length = row_.products / std::max(row_.b_rows, 1.0);
    if (shape_.traversal == Traversal::evenly) {
      // A thread searches whenever its next product is in another row of B.
      const double searches =
          std::min(std::min<double>(threads_, warp_threads) / std::max(length, 1.0), 1.0);
      const double probes = log2_of(std::min(row_.b_rows, threads_));
      return 2 * chunks + passes_over(row_.products) * (1 + searches * probes / 6);
    }
    // Lists that take turns last as long as the longest of them, and uneven ones end anywhere.
    const double skew = problem_.skew();
    const double widths =
        length * fourth_root(skew) / (shape_.traversal == Traversal::serially ? 1 : threads_);
    const double rounds =
        std::lerp(std::ceil(widths), std::max(widths + 0.5, 1.0), std::min(skew - 1, 1.0));
    return chunks + std::ceil(row_.b_rows / loads_ahead) * (3 + loads_ahead * rounds);
  }

  double sorting(double keys) const {
    if (!is_gpu_) return keys * log2_of(keys);
    const double stages = std::ceil(log2_of(keys));
    if (!problem_.machine.is_tuned()) return passes_over(keys / 2) * stages * stages;
    // Stages beyond a warp's registers go through memory.
    const double distant =
        std::max(stages - std::log2(std::min<double>(threads_, warp_threads) * thread_items), 0.0);
    const double width = shape_.has_wide_keys && is_numeric_ ? 2 : 1;
    return width * std::ceil(keys / (threads_ * thread_items)) *
           (stages * stages + 8 * distant * distant);
  }

  /// How often atomic sums meet in one entry.
  double contention() const {
    if (!is_gpu_ || !is_numeric_ || shape_.traversal != Traversal::evenly) return 0;
    return passes_over(row_.products) * fourth_root(row_.products / row_.entries);
  }

  RowSteps with_hash() const {
    const double bound =
        is_numeric_ ? row_.entries : std::min(row_.products, real(problem_.B.cols));
    const double slots = real(Index{1} << hash_bits_for(std::llround(bound)));
    const double clearing = passes_over(slots);
    const double ordering = orders_columns_ ? sorting(row_.entries) : 0;
    if (!is_gpu_) return {traversal_steps(), clearing + ordering, scatter_ * row_.products};
    // Neighbours in a stencil seldom collide in the table, but a little disorder undoes that.
    const double probing =
        traversal_steps() * (1 + fourth_root(scatter_) + 2 * row_.entries / slots);
    if (shape_.traversal == Traversal::evenly) return {probing, clearing + ordering, contention()};
    return {probing, clearing, ordering};
  }

  RowSteps with_bitmap() const {
    const double words = shape_.parts > 1 ? shape_.words : row_.span / word_bits;
    const double windows = std::ceil(words / shape_.words);
    const double listing = is_numeric_ ? passes_over(row_.entries) + contention() : 0;
    return {std::max(windows, 1.0) * traversal_steps(), passes_over(words), listing};
  }

  RowSteps with_dense_sums() const {
    const double bytes = real(shape_.table_bytes);
    const double clearing = bytes / 16 / rows_each_;
    const double misses = log2_of(bytes / problem_.profile->near_cache_bytes);
    const double sorting = orders_columns_ ? 8 * row_.entries + row_.span / 4096 : 0;
    return {traversal_steps(), clearing + sorting, scatter_ * row_.entries * misses};
  }

  const Problem& problem_;
  const Shape& shape_;
  RowSize row_;
  bool is_numeric_;  // of values, and perhaps of columns
  bool orders_columns_;
  bool is_gpu_;
  double threads_;
  double scatter_;
  double rows_each_;  // of the thread groups that keep a table
};

/// The rows that run at once.
double resident_rows(const Problem& problem, Phase phase, const Launch& launch) {
  constexpr double most_blocks = 32;
  const Machine& machine = problem.machine;
  const Shape& shape = launch.shape;
  if (!machine.is_gpu) return real(launch.groups);
  // Values take the registers of a third of the threads.
  const double by_threads =
      real(machine.concurrency) / (phase == Phase::symbolic ? 1 : 1.5) / shape.threads;
  if (shape.parts > 1) return by_threads;
  if (launch.groups > 0) return std::min(by_threads, real(launch.groups));
  const double groups = std::max(shape.block_threads / shape.threads, 1);
  const double bytes = groups * real(shape.traversal_bytes + shape.table_bytes) + 1;
  const double blocks =
      std::clamp(std::floor(real(machine.processor_scratch_bytes) / bytes), 1.0, most_blocks);
  return std::min(by_threads, blocks * groups * problem.profile->processors);
}

/// The thread groups of a warp wait for the longest of their rows. Those come from one bin, and so
/// are at most twice as long as one another.
double lock_step_stretch(const Shape& shape, double longest_over_mean) {
  const int warp_bits = bits_for(warp_threads);
  const int group_bits = max(warp_bits - bits_for(shape.threads), 0);
  return std::lerp(1.0, std::min(longest_over_mean, 2.0), real(group_bits) / warp_bits);
}

/// Until they are counted, between a single row of B's and all the products.
double likely_entries(double b_rows, double products, double span) {
  return std::min(products / fourth_root(std::max(b_rows, 1.0)), span);
}

/// That a pass moves of each entry of C.
double result_bytes(const Problem& problem, Phase phase, const Shape& shape) {
  if (phase == Phase::symbolic) return 0;
  // The merges and the sort come upon the columns in order, so new values need not read C's.
  const bool skips_columns =
      phase == Phase::numeric_reuse && (is_merge(shape.algorithm) || shape.algorithm == reg_sort);
  return problem.types.scalar + (skips_columns ? 0 : problem.types.ordinal);
}

}  // namespace

std::string_view kernel_of(const Problem& problem, Phase phase, const Launch& launch) {
  const Passes kernels = kernels_of(problem, launch);
  if (phase == Phase::symbolic) return kernels.count.on(problem.machine.backend);
  return (phase == Phase::numeric ? kernels.fill : kernels.values).on(problem.machine.backend);
}

model::Work count_work(const Problem& problem, Phase phase, const Launch& launch) {
  const RowStats& stats = launch.stats;
  const bool is_numeric = phase != Phase::symbolic;
  const double parts = launch.shape.parts;
  const auto steps_of = [&](double b_rows, double products, double entries, double span) {
    if (!is_numeric) entries = likely_entries(b_rows, products, span);
    return RowCounter(problem, phase, launch,
                      {b_rows / parts, products / parts, std::max(entries / parts, 1.0), span})
        .steps();
  };
  RowSteps mean = steps_of(stats.mean(stats.b_rows), stats.mean(stats.products),
                           stats.mean(stats.entries), mean_span(problem, stats));
  const RowSteps most = steps_of(real(stats.b_rows.most), real(stats.products.most),
                                 real(stats.entries.most), real(most_span(problem, stats)));
  if (problem.machine.is_gpu) {
    const double waiting = lock_step_stretch(launch.shape, most.traversal / mean.traversal);
    mean.traversal *= waiting;
    mean.table *= waiting;
  }
  const double threads = real(stats.rows) * parts * launch.shape.threads;
  const double waves = real(stats.rows) * parts / resident_rows(problem, phase, launch);
  // On a CPU the rows' order matters only if some threads have none.
  const bool has_chain = problem.machine.is_gpu || launch.groups < problem.machine.concurrency;
  const double later_waves = has_chain ? std::max(waves - 1, 0.0) : 0;

  const double entry_bytes = problem.types.ordinal + (is_numeric ? problem.types.scalar : 0);
  const double b_bytes = real(problem.B.entries) * entry_bytes;
  const double read_bytes = real(stats.products.sum) * entry_bytes;
  const double moved_bytes = real(stats.b_rows.sum) * entry_bytes + std::min(b_bytes, read_bytes) +
                             real(stats.entries.sum) * result_bytes(problem, phase, launch.shape);
  return {
      .kernel = kernel_of(problem, phase, launch),
      // A CPU is far from its bandwidth, so a fit could give these any cost, and choose by it.
      .bytes = problem.machine.is_gpu ? moved_bytes : 0,
      .gathers = stats.scatter() * (2 * real(stats.b_rows.sum) + read_bytes / model::line_bytes),
      .gather_span = b_bytes * (stats.mean(stats.spread) + 1) / real(max(problem.B.rows, Index{1})),
      .lines = threads * mean.table / parts,
      .branches = threads * mean.other,
      .threads = threads,
      .steps = threads * mean.traversal,
      .longest_chain = most.traversal + later_waves * mean.traversal,
      .handoffs = (most.table + most.other + later_waves * (mean.table + mean.other)) / 32,
      .launches = real(launch.stages(phase)),
      .block_threads = problem.machine.is_gpu ? launch.shape.block_threads : 0};
}

model::Work count_analysis(const Problem& problem) {
  const double entries = real(problem.A.entries + problem.B.entries);
  const double rows = real(problem.A.rows + problem.B.rows);
  return {.kernel = analysis.on(problem.machine.backend),
          .bytes = entries * problem.types.ordinal + 3 * rows * problem.types.offset,
          .threads = rows,
          .steps = entries};
}

}  // namespace quintet::detail::spgemm
