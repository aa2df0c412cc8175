// The table's rows for the multiway merges: reg_spgemm and smem_spgemm (Liu et al., PPoPP 2018),
// and reg_merge (Liu et al., IJPP 2019).
#pragma once

#include "backends/common/spgemm/merge.hpp"
#include "spgemm/accumulator.hpp"
#include "spgemm/generic_accumulate.hpp"

namespace quintet::detail::spgemm {

QUINTET_PHASE_KERNELS(lone_merge);   // reg_spgemm, by one thread
QUINTET_PHASE_KERNELS(squad_merge);  // reg_spgemm, by a subwarp
QUINTET_PHASE_KERNELS(two_level_merge);
QUINTET_PHASE_KERNELS(staged_merge);

struct MergeDefaults : AccumulatorDefaults {
  static constexpr bool has_free_threads = false;

  static void propose(const Proposals& starts) { starts.add_default(); }

  /// The paper's N-to-M binding: N rows of B go to the fewest threads, M, whose registers hold
  /// them.
  static bool bind_threads(Sizer& sizer) {
    const Index b_rows = sizer.stats.b_rows.most;
    const Index most_threads = sizer.machine.is_tuned() ? warp_threads : 1;
    if (!sizer.problem.is_sorted || b_rows > most_threads * thread_items) return false;
    sizer.shape.threads = static_cast<int>(power_of_two_from(ceil_div(b_rows, thread_items)));
    return true;
  }

  /// Makes room in scratch for all of a row's products.
  static bool stage_products(Sizer& sizer, Index spare_bytes) {
    const Index products = sizer.stats.products.most;
    sizer.shape.capacity = products;
    return products <= sizer.room() && sizer.lay_out(products * sizer.ordinal_bytes,
                                                     products * sizer.scalar_bytes, spare_bytes);
  }

  static double merging(const RowCounter& count, double heads, double lanes) {
    return count.row.entries * (heads + 2 * std::log2(lanes));
  }
};

struct RegSpgemm : MergeDefaults {
  static constexpr auto id = SpgemmAlgorithm::reg_spgemm;
  static constexpr const char* name = "reg_spgemm";

  static bool is_promising(const Problem& problem, Phase /*phase*/, const RowStats& stats) {
    // A merge takes a step for each entry, and not for each product.
    const int lanes = problem.coarsening() < 0.5 && problem.machine.is_tuned() ? subwarp_lanes : 1;
    return stats.b_rows.most <= Index{lanes} * thread_items;
  }

  static bool size(Sizer& sizer) {
    if (!bind_threads(sizer)) return false;
    const RowStats& stats = sizer.stats;
    Shape& shape = sizer.shape;
    if (stats.b_rows.most <= few_heads) shape.heads = few_heads;
    if (sizer.machine.is_tuned() && !sizer.is_symbolic) {
      // The buffer for coalesced stores. A larger one would take the cache that the rows of B need.
      constexpr Index most_buffered_bytes = 204;
      const Index entry_bytes = sizer.ordinal_bytes + sizer.scalar_bytes;
      const Index rounds =
          max(ceil_div(stats.entries.most, most_buffered_bytes / entry_bytes), Index{1});
      shape.capacity = ceil_div(stats.entries.most, rounds) | 1;
      shape.table_bytes = round_up(shape.capacity * entry_bytes, 8);
    }
    return std::min(stats.products.most, sizer.problem.B.cols) <= largest<int>;
  }

  static PhaseKernels kernels(const Problem& /*problem*/, const Launch& launch) {
    return launch.shape.threads == 1 ? lone_merge : squad_merge;
  }

  static RowSteps steps(const RowCounter& count) {
    return {merging(count, count.shape.heads, count.threads), count.row.entries,
            count.scatter * count.row.products / count.threads};
  }

  static std::string describe(const Shape& shape) {
    return concat(", ", shape.heads, " rows of B a thread");
  }

  template <class Exec, class Job>
  static void run_generic(const Exec& exec, const char* label, const Job& job) {
    if (job.shape.heads == few_heads) {
      return generic::run_groups<DirectMerge<few_heads>>(exec, label, job);
    }
    generic::run_groups<DirectMerge<thread_items>>(exec, label, job);
  }
};

struct SmemSpgemm : MergeDefaults {
  static constexpr auto id = SpgemmAlgorithm::smem_spgemm;
  static constexpr const char* name = "smem_spgemm";

  static bool size(Sizer& sizer) {
    const int lanes = sizer.machine.is_tuned() ? subwarp_lanes : 1;
    sizer.shape.threads = sizer.machine.is_gpu ? max(lanes * chunks_for(lanes), warp_threads) : 1;
    return sizer.problem.is_sorted &&
           sizer.stats.b_rows.most <= Index{chunks_for(lanes)} * lanes * thread_items &&
           stage_products(sizer, chunks_for(subwarp_lanes) * Index{sizeof(BRow<NoValue, int>)});
  }

  static PhaseKernels kernels(const Problem& /*problem*/, const Launch& /*launch*/) {
    return two_level_merge;
  }

  static RowSteps steps(const RowCounter& count) {
    return {merging(count, thread_items, 1), count.row.products / count.threads,
            count.scatter * count.row.entries};
  }

  template <class Exec, class Job>
  static void run_generic(const Exec& exec, const char* label, const Job& job) {
    generic::run_groups<TwoLevelMerge>(exec, label, job);
  }
};

struct RegMerge : MergeDefaults {
  static constexpr auto id = SpgemmAlgorithm::reg_merge;
  static constexpr const char* name = "reg_merge";

  static bool size(Sizer& sizer) {
    if (!bind_threads(sizer)) return false;
    // One thread of a generic team merges, but all of them stage the products.
    if (sizer.machine.is_gpu && !sizer.machine.is_tuned()) sizer.shape.threads = warp_threads;
    sizer.reserve_traversal();
    return stage_products(sizer, 0);
  }

  static PhaseKernels kernels(const Problem& /*problem*/, const Launch& /*launch*/) {
    return staged_merge;
  }

  static RowSteps steps(const RowCounter& count) {
    return {count.traversal(), merging(count, thread_items, count.threads),
            count.scatter * count.row.entries};
  }

  template <class Exec, class Job>
  static void run_generic(const Exec& exec, const char* label, const Job& job) {
    generic::run_groups<StagedMerge>(exec, label, job);
  }
};

}  // namespace quintet::detail::spgemm
