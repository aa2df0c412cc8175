// The table's row for reg_sort (Liu et al., IJPP 2019), which expands, sorts and compresses.
#pragma once

#include "backends/common/spgemm/sort.hpp"
#include "spgemm/accumulator.hpp"
#include "spgemm/generic_accumulate.hpp"

namespace quintet::detail::spgemm {

QUINTET_PHASE_KERNELS(even_sort);
QUINTET_PHASE_KERNELS(row_sort);

struct RegSort : AccumulatorDefaults {
  static constexpr auto id = SpgemmAlgorithm::reg_sort;
  static constexpr const char* name = "reg_sort";
  /// The most products in a row on which it has won.
  static constexpr Index most_sorted = 4096;

  static bool is_promising(const Problem& /*problem*/, Phase phase, const RowStats& stats) {
    constexpr double most_products_an_entry = 4;
    return stats.products.most <= most_sorted &&
           (phase == Phase::symbolic ||
            stats.mean(stats.products) <= most_products_an_entry * stats.mean(stats.entries));
  }

  static void propose(const Proposals& starts) {
    if (!starts.problem.machine.is_gpu) return starts.add_default();
    // Enough to hold the longest row in registers.
    const double threads =
        std::max(real(starts.stats.products.most) / thread_items, starts.busy_threads());
    starts.add(threads, Traversal::by_rows);
    starts.add(threads, Traversal::evenly);
  }

  static bool size(Sizer& sizer) {
    Shape& shape = sizer.shape;
    const Index products = sizer.stats.products.most;
    if (products > sizer.room()) return false;
    sizer.reserve_traversal();
    shape.capacity = round_up(max(products, Index{1}), thread_items);
    const int key_bits =
        bits_for(sizer.problem.B.cols) + (sizer.is_symbolic ? 0 : bits_for(shape.capacity));
    // The generic kernels have only the wide form.
    shape.has_wide_keys = key_bits > 32 || !sizer.machine.is_tuned();
    return key_bits <= 64 && sizer.lay_out(shape.capacity * (shape.has_wide_keys ? 8 : 4),
                                           shape.capacity * sizer.scalar_bytes, 0);
  }

  static PhaseKernels kernels(const Problem& /*problem*/, const Launch& launch) {
    return launch.shape.traversal == Traversal::evenly ? even_sort : row_sort;
  }

  static RowSteps steps(const RowCounter& count) {
    return {count.traversal(), count.sorting(count.row.products),
            count.passes_over(count.row.products)};
  }

  template <class Exec, class Job>
  static void run_generic(const Exec& exec, const char* label, const Job& job) {
    generic::run_groups<SortAccumulator<std::uint64_t>>(exec, label, job);
  }
};

}  // namespace quintet::detail::spgemm
