// The table's row for bitmap, which has three forms: a window of bits in scratch, a bitmap in the
// workspace for a GPU's rows that are split into parts, and a CPU's dense accumulator.
#pragma once

#include "backends/common/spgemm/bitmap.hpp"
#include "backends/common/spgemm/dense.hpp"
#include "spgemm/accumulator.hpp"
#include "spgemm/generic_accumulate.hpp"
#include "spgemm/sort.hpp"

namespace quintet::detail::spgemm {

QUINTET_PHASE_KERNELS(even_bitmap);
QUINTET_PHASE_KERNELS(row_bitmap);
QUINTET_PHASE_KERNELS(far_bitmap);  // with the sums in C
QUINTET_PHASE_KERNELS(split_bitmap);
QUINTET_PHASE_KERNELS(dense_bitmap);

struct Bitmap : AccumulatorDefaults {
  static constexpr auto id = SpgemmAlgorithm::bitmap;
  static constexpr const char* name = "bitmap";
  static constexpr bool adds_to_table = true;

  static bool is_promising(const Problem& problem, Phase /*phase*/, const RowStats& stats) {
    constexpr double most_words_a_product = 8;
    return !problem.machine.is_gpu || stats.products.most > RegSort::most_sorted ||
           mean_span(problem, stats) / word_bits <=
               most_words_a_product * stats.mean(stats.products);
  }

  static void propose(const Proposals& starts) {
    constexpr double products_a_thread = 24;
    constexpr int split_threads = 256;
    if (!starts.problem.machine.is_gpu) {
      starts.consider({id, 1, Traversal::evenly, BitmapMemory::result});
      return starts.add_default();
    }
    starts.add_traversals(products_a_thread);
    if (starts.phase == Phase::numeric && starts.products() >= split_threads) {
      starts.add(std::max(starts.products() / (products_a_thread / 2), starts.busy_threads()),
                 Traversal::evenly, BitmapMemory::result);
    }
    starts.consider({id, split_threads, Traversal::evenly, BitmapMemory::workspace});
  }

  static bool size(Sizer& sizer) {
    sizer.reserve_traversal();
    if (sizer.memory == BitmapMemory::workspace) return size_split(sizer);
    if (sizer.memory == BitmapMemory::scratch && !sizer.machine.is_gpu) return size_dense(sizer);
    return size_window(sizer);
  }

  static PhaseKernels kernels(const Problem& problem, const Launch& launch) {
    const Shape& shape = launch.shape;
    if (shape.parts > 1) return split_bitmap;
    if (shape.traversal != Traversal::evenly) return row_bitmap;
    if (!problem.machine.is_gpu) return shape.capacity > 0 ? dense_bitmap : even_bitmap;
    if (launch.stats.mean(launch.stats.entries) <= real(shape.capacity)) return even_bitmap;
    return {even_bitmap.symbolic, far_bitmap.numeric, far_bitmap.numeric_reuse};
  }

  static RowSteps steps(const RowCounter& count) {
    const Shape& shape = count.shape;
    if (!count.is_gpu && shape.capacity > 0) return dense_steps(count);
    const double words = shape.parts > 1 ? shape.words : count.row.span / word_bits;
    const double windows = std::ceil(words / shape.words);
    const double writing =
        count.is_numeric() ? count.passes_over(count.row.entries) + count.contention() : 0;
    return {std::max(windows, 1.0) * count.traversal(), count.passes_over(words), writing};
  }

  static std::string describe(const Shape& shape) {
    if (shape.threads == 1 && shape.capacity > 0)
      return concat(", ", shape.capacity, " dense sums");
    return concat(", ", Index{word_bits} * shape.words, " columns at a time");
  }

  template <class Exec, class Job>
  static void run_generic(const Exec& exec, const char* label, const Job& job) {
    if constexpr (is_host<Exec>) {
      if (job.shape.capacity > 0) return generic::run_groups<DenseAccumulator>(exec, label, job);
    } else if (job.shape.parts > 1) {
      return generic::run_teams(exec, label, tasks_of(job), generic::ByParts<Job>{job});
    }
    generic::run_groups<BitmapAccumulator>(exec, label, job);
  }

 private:
  /// The bitmap takes the scratch that it needs first. Sums that do not fit beside it go to C.
  static bool size_window(Sizer& sizer) {
    constexpr Index most_windows = 256;  // as each traverses all of a row's products
    Shape& shape = sizer.shape;
    const Index word_bytes = sizer.is_symbolic ? 4 : 8;
    const Index available =
        sizer.room() / sizer.groups_in_warp() - shape.traversal_bytes - 16 * vector_bytes;
    const Index wanted = max(ceil_div(most_span(sizer.problem, sizer.stats), word_bits), Index{1});
    const Index windows = ceil_div(wanted, max(available / word_bytes, Index{1}));
    if (windows > most_windows) return false;
    shape.words = static_cast<int>(ceil_div(wanted, windows));
    // The columns are staged in the memory of the sums.
    const Index sum_bytes = max(sizer.scalar_bytes, sizer.ordinal_bytes);
    if (sizer.machine.is_gpu && !sizer.is_symbolic && sizer.memory == BitmapMemory::scratch) {
      const Index fitting = (available - shape.words * word_bytes) / sum_bytes;
      shape.capacity = std::clamp(fitting, Index{0}, sizer.stats.entries.most);
    }
    return lay_out_words(sizer, shape.capacity * sum_bytes);
  }

  /// One window takes all columns. The list of long rows of B lies where the sums would.
  static bool size_split(Sizer& sizer) {
    constexpr Index most_parts = 1024;
    Shape& shape = sizer.shape;
    const Index least_part = Index{shape.threads} * thread_items;
    const Index products = sizer.stats.products.most;
    const Index longest = sizer.problem.longest_b_row;
    const Index most_chunks = sizer.stats.b_rows.most + longest / (4 * least_part);
    shape.parts = static_cast<int>(std::min({products / least_part, most_chunks, most_parts}));
    if (shape.parts < 2 || sizer.problem.B.cols > most_slots) return false;
    shape.longest_own = 4 * products / shape.parts;
    if (longest > shape.longest_own) shape.capacity = products / shape.longest_own;
    shape.words = static_cast<int>(ceil_div(sizer.problem.B.cols, word_bits));
    if (!sizer.is_symbolic)
      shape.traversal_bytes += sum_cache_bytes(cached_sums, sizer.scalar_bytes);
    lay_out_words(sizer, shape.capacity * sizer.problem.types.offset);  // need not fit in scratch
    return true;
  }

  /// The bits, the sums, and in the numeric phase a prefix sum for each word.
  static bool lay_out_words(Sizer& sizer, Index sum_bytes) {
    const Index bytes = Index{4} * sizer.shape.words;
    return sizer.lay_out(bytes, sum_bytes, sizer.is_symbolic ? 0 : bytes);
  }

  static bool size_dense(Sizer& sizer) {
    Shape& shape = sizer.shape;
    const Index span = most_span(sizer.problem, sizer.stats);
    if (span > most_slots) return false;
    shape.capacity = power_of_two_from(span);
    const Index sorter_bytes = sizer.is_symbolic ? 0 : BitSorter::bytes_for(shape.capacity);
    shape.words = static_cast<int>(sorter_bytes / 4);
    // Operands that are not a plan's own may have a column for every slot.
    sizer.lay_out(shape.capacity * sizer.problem.types.offset, shape.capacity * sizer.scalar_bytes,
                  sizer.is_symbolic ? 0 : sorter_bytes + shape.capacity * sizer.ordinal_bytes);
    return shape.table_bytes <= table_budget(sizer.problem, sizer.stats);
  }

  static RowSteps dense_steps(const RowCounter& count) {
    const RowSize& row = count.row;
    const double bytes = real(count.shape.table_bytes);
    const double rows_a_table =
        real(count.launch.stats.rows) / real(max(count.launch.groups, Index{1}));
    const double clearing = bytes / 16 / rows_a_table;
    const double misses = log2_of(bytes / count.problem.profile->near_cache_bytes);
    const double sorting = count.sorts_columns() ? 8 * row.entries + row.span / 4096 : 0;
    return {count.traversal(), clearing + sorting, count.scatter * row.entries * misses};
  }
};

}  // namespace quintet::detail::spgemm
