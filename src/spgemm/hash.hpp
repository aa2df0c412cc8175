// The table's rows for the hash accumulators: reg_hash (Liu et al., IJPP 2019), whose table is in
// scratch, and global_hash, whose table is in the workspace.
#pragma once

#include "backends/common/spgemm/hash.hpp"
#include "spgemm/accumulator.hpp"
#include "spgemm/generic_accumulate.hpp"

namespace quintet::detail::spgemm {

QUINTET_PHASE_KERNELS(even_hash);
QUINTET_PHASE_KERNELS(row_hash);
QUINTET_PHASE_KERNELS(far_hash);  // global_hash on a GPU

struct HashDefaults : AccumulatorDefaults {
  static constexpr bool adds_to_table = true;

  static void propose(const Proposals& starts) {
    constexpr double products_a_thread = 8;
    if (!starts.problem.machine.is_gpu) return starts.add_default();
    starts.add_traversals(products_a_thread);
  }

  static bool size_table(Sizer& sizer, bool is_global) {
    const Index entries = sizer.is_symbolic
                              ? std::min(sizer.stats.products.most, sizer.problem.B.cols)
                              : sizer.stats.entries.most;
    if (entries > most_slots) return false;
    sizer.reserve_traversal();
    const Index slots = Index{1} << hash_bits_for(entries);
    sizer.shape.capacity = slots;
    const Index sorted = sizer.is_symbolic ? 0 : round_up(entries, thread_items);
    const bool fits_scratch = sizer.lay_out(slots * sizer.ordinal_bytes, slots * sizer.scalar_bytes,
                                            sorted * sizer.ordinal_bytes);
    return fits_scratch || is_global;
  }

  static RowSteps steps(const RowCounter& count) {
    const RowSize& row = count.row;
    const double bound =
        count.is_numeric() ? row.entries : std::min(row.products, real(count.problem.B.cols));
    const double slots = real(Index{1} << hash_bits_for(std::llround(bound)));
    const double clearing = count.passes_over(slots);
    const double sorting = count.sorts_columns() ? count.sorting(row.entries) : 0;
    if (!count.is_gpu) return {count.traversal(), clearing + sorting, count.scatter * row.products};
    // Neighbours in a stencil seldom collide in the table, but a little disorder undoes that.
    const double disorder = std::max(fourth_root(count.scatter), 1 - count.problem.coarsening());
    // A symbolic table has room for every product, so a coarse row leaves it nearly empty.
    const double collisions = count.is_numeric() ? disorder : fourth_root(count.scatter);
    const double probing = count.traversal() * (1 + collisions + 2 * row.entries / slots);
    if (count.shape.traversal == Traversal::evenly) {
      return {probing, clearing + sorting, count.contention()};
    }
    return {probing, clearing, sorting};
  }

  static std::string describe(const Shape& shape) { return concat(", ", shape.capacity, " slots"); }
};

struct RegHash : HashDefaults {
  static constexpr auto id = SpgemmAlgorithm::reg_hash;
  static constexpr const char* name = "reg_hash";

  /// A GPU's numeric phase is faster with a bitmap that has fewer words than the row has entries.
  static bool is_promising(const Problem& problem, Phase phase, const RowStats& stats) {
    return !problem.machine.is_gpu || phase == Phase::symbolic ||
           mean_span(problem, stats) / word_bits > stats.mean(stats.entries);
  }

  static bool size(Sizer& sizer) { return size_table(sizer, has_global_table); }

  static PhaseKernels kernels(const Problem& /*problem*/, const Launch& launch) {
    return launch.shape.traversal == Traversal::evenly ? even_hash : row_hash;
  }

  template <class Exec, class Job>
  static void run_generic(const Exec& exec, const char* label, const Job& job) {
    generic::run_groups<HashAccumulator>(exec, label, job);
  }
};

struct GlobalHash : HashDefaults {
  static constexpr auto id = SpgemmAlgorithm::global_hash;
  static constexpr const char* name = "global_hash";
  static constexpr int fewest_tuned_threads = 2 * warp_threads;
  static constexpr bool has_global_table = true;

  static bool size(Sizer& sizer) { return size_table(sizer, has_global_table); }

  /// On a CPU it is reg_hash without the limit on its table.
  static PhaseKernels kernels(const Problem& problem, const Launch& /*launch*/) {
    return problem.machine.is_gpu ? far_hash : even_hash;
  }

  template <class Exec, class Job>
  static void run_generic(const Exec& exec, const char* label, const Job& job) {
    generic::run_groups<HashAccumulator, !is_host<Exec>>(exec, label, job);
  }
};

}  // namespace quintet::detail::spgemm
