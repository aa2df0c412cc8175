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
  const bool is_even = shape.walk == Walk::evenly;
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
      if (launch.group.mean(launch.group.entries) <= real(shape.capacity)) {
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
  double lists;
  double products;
  double entries;
  double span;
};

/// The steps that one row takes of each thread of its crew.
struct RowSteps {
  double walking = 0;
  double table = 0;  // of clearing, scanning or sorting
  double other = 0;  // that depend on the data: probes, retries and misses
};

double log2_of(double x) { return std::log2(std::max(x, 2.0)); }
double fourth_root(double x) { return std::sqrt(std::sqrt(x)); }

class RowCounter {
 public:
  RowCounter(const Problem& problem, Pass pass, const Launch& launch, const RowSize& row)
      : problem_(problem),
        shape_(launch.shape),
        row_(row),
        is_fill_(pass != Pass::count),
        orders_columns_(pass == Pass::fill),
        is_gpu_(problem.machine.is_gpu),
        threads_(launch.shape.threads),
        scatter_(launch.group.scatter() * launch.group.scatter()),
        rows_each_(real(launch.group.rows) / real(max(launch.crews, Index{1}))) {}

  RowSteps steps() const {
    switch (shape_.algorithm) {
      case reg_spgemm:
        return {merging(shape_.heads, threads_), row_.entries, scatter_ * row_.products / threads_};
      case reg_merge:
        return {walk(), merging(thread_items, threads_), scatter_ * row_.entries};
      case smem_spgemm:
        return {merging(thread_items, 1), row_.products / threads_, scatter_ * row_.entries};
      case reg_sort:
        return {walk(), sorting(row_.products), passes_over(row_.products)};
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

  double merging(double heads, double squad) const {
    return row_.entries * (heads + 2 * std::log2(squad));
  }

  double walk() const {
    constexpr double host_list_steps = 4;
    if (!is_gpu_) return row_.products + host_list_steps * row_.lists;
    const double chunks = std::ceil(row_.lists / threads_);
    const double length = row_.products / std::max(row_.lists, 1.0);
    if (shape_.walk == Walk::evenly) {
      // A thread searches whenever its next product is in another list.
      const double searches =
          std::min(std::min<double>(threads_, warp_threads) / std::max(length, 1.0), 1.0);
      const double probes = log2_of(std::min(row_.lists, threads_));
      return 2 * chunks + passes_over(row_.products) * (1 + searches * probes / 6);
    }
    // Lists that take turns last as long as the longest of them, and uneven ones end anywhere.
    const double skew = problem_.skew();
    const double widths = length * fourth_root(skew) / (shape_.walk == Walk::alone ? 1 : threads_);
    const double rounds =
        std::lerp(std::ceil(widths), std::max(widths + 0.5, 1.0), std::min(skew - 1, 1.0));
    return chunks + std::ceil(row_.lists / loads_ahead) * (3 + loads_ahead * rounds);
  }

  double sorting(double keys) const {
    if (!is_gpu_) return keys * log2_of(keys);
    const double stages = std::ceil(log2_of(keys));
    if (!problem_.machine.is_tuned()) return passes_over(keys / 2) * stages * stages;
    // Stages beyond a warp's registers go through memory.
    const double distant =
        std::max(stages - std::log2(std::min<double>(threads_, warp_threads) * thread_items), 0.0);
    const double width = shape_.has_wide_keys && is_fill_ ? 2 : 1;
    return width * std::ceil(keys / (threads_ * thread_items)) *
           (stages * stages + 8 * distant * distant);
  }

  /// How often atomic sums meet in one entry.
  double contention() const {
    if (!is_gpu_ || !is_fill_ || shape_.walk != Walk::evenly) return 0;
    return passes_over(row_.products) * fourth_root(row_.products / row_.entries);
  }

  RowSteps with_hash() const {
    const double bound = is_fill_ ? row_.entries : std::min(row_.products, real(problem_.B.cols));
    const double slots = real(Index{1} << hash_bits_for(std::llround(bound)));
    const double clearing = passes_over(slots);
    const double ordering = orders_columns_ ? sorting(row_.entries) : 0;
    if (!is_gpu_) return {walk(), clearing + ordering, scatter_ * row_.products};
    // Neighbours in a stencil seldom collide in the table, but a little disorder undoes that.
    const double probing = walk() * (1 + fourth_root(scatter_) + 2 * row_.entries / slots);
    if (shape_.walk == Walk::evenly) return {probing, clearing + ordering, contention()};
    return {probing, clearing, ordering};
  }

  RowSteps with_bitmap() const {
    const double words = shape_.parts > 1 ? shape_.words : row_.span / word_bits;
    const double windows = std::ceil(words / shape_.words);
    const double listing = is_fill_ ? passes_over(row_.entries) + contention() : 0;
    return {std::max(windows, 1.0) * walk(), passes_over(words), listing};
  }

  RowSteps with_dense_sums() const {
    const double bytes = real(shape_.table_bytes);
    const double clearing = bytes / 16 / rows_each_;
    const double misses = log2_of(bytes / problem_.profile->near_cache_bytes);
    const double sorting = orders_columns_ ? 8 * row_.entries + row_.span / 4096 : 0;
    return {walk(), clearing + sorting, scatter_ * row_.entries * misses};
  }

  const Problem& problem_;
  const Shape& shape_;
  RowSize row_;
  bool is_fill_;  // of values, and perhaps of columns
  bool orders_columns_;
  bool is_gpu_;
  double threads_;
  double scatter_;
  double rows_each_;  // of the crews that keep a table
};

/// The rows that run at once.
double resident_rows(const Problem& problem, Pass pass, const Launch& launch) {
  constexpr double most_blocks = 32;
  const Machine& machine = problem.machine;
  const Shape& shape = launch.shape;
  if (!machine.is_gpu) return real(launch.crews);
  // Values take the registers of a third of the threads.
  const double by_threads =
      real(machine.concurrency) / (pass == Pass::count ? 1 : 1.5) / shape.threads;
  if (shape.parts > 1) return by_threads;
  if (launch.crews > 0) return std::min(by_threads, real(launch.crews));
  const double crews = std::max(shape.block_threads / shape.threads, 1);
  const double bytes = crews * real(shape.list_bytes + shape.table_bytes) + 1;
  const double blocks =
      std::clamp(std::floor(real(machine.processor_scratch_bytes) / bytes), 1.0, most_blocks);
  return std::min(by_threads, blocks * crews * problem.profile->processors);
}

/// The crews of a warp wait for the longest of their rows. Those come from one bin, and so are at
/// most twice as long as one another.
double lock_step_stretch(const Shape& shape, double longest_over_mean) {
  const int warp_bits = bits_for(warp_threads);
  const int crew_bits = max(warp_bits - bits_for(shape.threads), 0);
  return std::lerp(1.0, std::min(longest_over_mean, 2.0), real(crew_bits) / warp_bits);
}

/// Until they are counted, between a single list's and all the products.
double likely_entries(double lists, double products, double span) {
  return std::min(products / fourth_root(std::max(lists, 1.0)), span);
}

/// That a pass moves of each entry of C.
double result_bytes(const Problem& problem, Pass pass, const Shape& shape) {
  if (pass == Pass::count) return 0;
  // The merges and the sort come upon the columns in order, so new values need not read C's.
  const bool skips_columns =
      pass == Pass::values && (is_merge(shape.algorithm) || shape.algorithm == reg_sort);
  return problem.types.scalar + (skips_columns ? 0 : problem.types.ordinal);
}

}  // namespace

std::string_view kernel_of(const Problem& problem, Pass pass, const Launch& launch) {
  const Passes kernels = kernels_of(problem, launch);
  if (pass == Pass::count) return kernels.count.on(problem.machine.backend);
  return (pass == Pass::fill ? kernels.fill : kernels.values).on(problem.machine.backend);
}

model::Work count_work(const Problem& problem, Pass pass, const Launch& launch) {
  const Group& group = launch.group;
  const bool is_fill = pass != Pass::count;
  const double parts = launch.shape.parts;
  const auto steps_of = [&](double lists, double products, double entries, double span) {
    if (!is_fill) entries = likely_entries(lists, products, span);
    return RowCounter(problem, pass, launch,
                      {lists / parts, products / parts, std::max(entries / parts, 1.0), span})
        .steps();
  };
  RowSteps mean = steps_of(group.mean(group.lists), group.mean(group.products),
                           group.mean(group.entries), mean_span(problem, group));
  const RowSteps most = steps_of(real(group.lists.most), real(group.products.most),
                                 real(group.entries.most), real(most_span(problem, group)));
  if (problem.machine.is_gpu) {
    const double waiting = lock_step_stretch(launch.shape, most.walking / mean.walking);
    mean.walking *= waiting;
    mean.table *= waiting;
  }
  const double threads = real(group.rows) * parts * launch.shape.threads;
  const double waves = real(group.rows) * parts / resident_rows(problem, pass, launch);
  // On a CPU the rows' order matters only if some threads have none.
  const bool has_chain = problem.machine.is_gpu || launch.crews < problem.machine.concurrency;
  const double later_waves = has_chain ? std::max(waves - 1, 0.0) : 0;

  const double entry_bytes = problem.types.ordinal + (is_fill ? problem.types.scalar : 0);
  const double b_bytes = real(problem.B.entries) * entry_bytes;
  const double read_bytes = real(group.products.sum) * entry_bytes;
  const double moved_bytes = real(group.lists.sum) * entry_bytes + std::min(b_bytes, read_bytes) +
                             real(group.entries.sum) * result_bytes(problem, pass, launch.shape);
  return {
      .kernel = kernel_of(problem, pass, launch),
      // A CPU is far from its bandwidth, so a fit could give these any cost, and choose by it.
      .bytes = problem.machine.is_gpu ? moved_bytes : 0,
      .gathers = group.scatter() * (2 * real(group.lists.sum) + read_bytes / model::line_bytes),
      .gather_span = b_bytes * (group.mean(group.spread) + 1) / real(max(problem.B.rows, Index{1})),
      .lines = threads * mean.table / parts,
      .branches = threads * mean.other,
      .threads = threads,
      .steps = threads * mean.walking,
      .longest_chain = most.walking + later_waves * mean.walking,
      .handoffs = (most.table + most.other + later_waves * (mean.table + mean.other)) / 32,
      .launches = real(launch.stages(pass)),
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
