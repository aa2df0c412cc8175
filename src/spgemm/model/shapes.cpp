#include "spgemm/model/shapes.hpp"

#include <algorithm>
#include <cmath>

#include "backends/common/spgemm/bitmap.hpp"
#include "backends/common/spgemm/dense.hpp"
#include "backends/common/spgemm/hash.hpp"
#include "backends/common/spgemm/merge.hpp"
#include "backends/common/spgemm/split_bitmap.hpp"

namespace quintet::detail::spgemm {
namespace {

using enum SpgemmAlgorithm;

constexpr int subwarp_block_threads = 128;
constexpr Index vector_bytes = 16;
/// Every window traverses all of a row's products.
constexpr Index most_windows = 256;

Index aligned(Index bytes) { return round_up(bytes, vector_bytes); }

/// For the tables that are in use at once, which with no limit stay small beside C.
Index spare_bytes_of(const Problem& problem, const RowStats& stats) {
  constexpr Index base_bytes = Index{6} << 20;
  constexpr Index column_bytes = 24;
  const Index result_bytes = stats.entries.sum * (problem.types.ordinal + problem.types.scalar);
  const Index columns = std::min(problem.B.cols, problem.B.entries);
  return problem.tables_limit().value_or(base_bytes + column_bytes * columns + result_bytes / 4);
}

/// With no limit, a row gets its table however large that is.
Index tables_allowed(const Problem& problem, const RowStats& stats, Index table_bytes) {
  return max<Index>(spare_bytes_of(problem, stats) / table_bytes, problem.workspace_limit ? 0 : 1);
}

/// Sets the sizes of one Shape. Each step returns whether the rows are within its limits.
class Sizer {
 public:
  Sizer(const Problem& problem, Phase phase, const RowStats& stats, const Choice& choice)
      : shape{.algorithm = choice.algorithm,
              .traversal = choice.traversal,
              .threads = choice.threads},
        problem_(problem),
        machine_(problem.machine),
        stats_(stats),
        is_symbolic_(phase == Phase::symbolic),
        home_(choice.home),
        scalar_(is_symbolic_ ? 0 : problem.types.scalar),
        ordinal_(problem.types.ordinal) {}

  bool size() {
    const bool merges = is_merge(shape.algorithm);
    if (merges && !(problem_.is_sorted && size_subwarp())) return false;
    if (machine_.is_gpu && shape.algorithm != reg_spgemm && shape.algorithm != smem_spgemm) {
      const Index bounds = Index{2} * problem_.types.offset;
      shape.traversal_bytes = static_cast<int>(
          aligned(shape.threads * (is_symbolic_ ? bounds : aligned(bounds + scalar_))));
    }
    const bool fits = merges                        ? size_merge()
                      : shape.algorithm == reg_sort ? size_sort()
                      : shape.algorithm == bitmap   ? size_bitmap()
                                                    : size_hash();
    return fits && size_block();
  }

  Shape shape;

 private:
  /// The poster's N-to-M binding: N rows of B to the fewest threads, M, whose registers hold them.
  bool size_subwarp() {
    const Index b_rows = stats_.b_rows.most;
    if (shape.algorithm == smem_spgemm) {
      const int subwarp = machine_.is_tuned() ? subwarp_lanes : 1;
      shape.threads = machine_.is_gpu ? max(subwarp * chunks_for(subwarp), warp_threads) : 1;
      return b_rows <= Index{chunks_for(subwarp)} * subwarp * thread_items;
    }
    if (b_rows > Index{machine_.is_tuned() ? warp_threads : 1} * thread_items) return false;
    shape.threads = static_cast<int>(power_of_two_from(ceil_div(b_rows, thread_items)));
    if (shape.algorithm == reg_merge && machine_.is_gpu && !machine_.is_tuned()) {
      shape.threads = warp_threads;
    }
    if (shape.algorithm == reg_spgemm && b_rows <= few_heads) shape.heads = few_heads;

    return true;
  }

  bool size_merge() {
    if (shape.algorithm == reg_spgemm) {
      if (machine_.is_tuned() && !is_symbolic_) {
        // More would take the cache that the rows of B need.
        constexpr Index most_buffered_bytes = 204;
        const Index most_buffered = most_buffered_bytes / (ordinal_ + scalar_);
        const Index rounds = max(ceil_div(stats_.entries.most, most_buffered), Index{1});
        shape.capacity = ceil_div(stats_.entries.most, rounds) | 1;
        shape.table_bytes = round_up(shape.capacity * (ordinal_ + scalar_), 8);
      }
      return std::min(stats_.products.most, problem_.B.cols) <= largest<int>;
    }
    shape.capacity = stats_.products.most;
    const Index partials = shape.algorithm == smem_spgemm ? chunks_for(subwarp_lanes) : 0;
    return shape.capacity <= room() && lay_out(shape.capacity * ordinal_, shape.capacity * scalar_,
                                               partials * Index{sizeof(BRow<NoValue, int>)});
  }

  bool size_sort() {
    if (stats_.products.most > room()) return false;
    shape.capacity = round_up(max(stats_.products.most, Index{1}), thread_items);
    const int key_bits = bits_for(problem_.B.cols) + (is_symbolic_ ? 0 : bits_for(shape.capacity));
    // The generic kernels have only the wide form.
    shape.has_wide_keys = key_bits > 32 || !machine_.is_tuned();
    return key_bits <= 64 &&
           lay_out(shape.capacity * (shape.has_wide_keys ? 8 : 4), shape.capacity * scalar_, 0);
  }

  bool size_hash() {
    const Index entries =
        is_symbolic_ ? std::min(stats_.products.most, problem_.B.cols) : stats_.entries.most;
    if (entries > most_hashed) return false;
    shape.capacity = Index{1} << hash_bits_for(entries);
    return lay_out(shape.capacity * ordinal_, shape.capacity * scalar_,
                   is_symbolic_ ? 0 : round_up(entries, thread_items) * ordinal_);
  }

  /// The bitmap takes what it needs first. Sums that do not fit beside it are added up in C.
  bool size_bitmap() {
    if (home_ == BitmapMemory::workspace) return size_split_bitmap();
    if (home_ == BitmapMemory::scratch && !machine_.is_gpu) return size_dense();
    const Index word_bytes = is_symbolic_ ? 4 : 8;
    const Index available = room() / groups_in_warp() - shape.traversal_bytes - 16 * vector_bytes;
    const Index wanted = max(ceil_div(most_span(problem_, stats_), word_bits), Index{1});
    const Index windows = ceil_div(wanted, max(available / word_bytes, Index{1}));
    if (windows > most_windows) return false;
    shape.words = static_cast<int>(ceil_div(wanted, windows));
    const Index sum_bytes = max(scalar_, ordinal_);  // the columns pass through there too
    if (machine_.is_gpu && !is_symbolic_ && home_ == BitmapMemory::scratch) {
      const Index fitting = (available - shape.words * word_bytes) / sum_bytes;
      shape.capacity = std::clamp(fitting, Index{0}, stats_.entries.most);
    }
    return lay_out(Index{4} * shape.words, shape.capacity * sum_bytes,
                   is_symbolic_ ? 0 : Index{4} * shape.words);
  }

  bool size_dense() {
    const Index span = most_span(problem_, stats_);
    if (span > most_hashed) return false;
    shape.capacity = power_of_two_from(span);
    const Index sorter_bytes = is_symbolic_ ? 0 : BitSorter::bytes_for(shape.capacity);
    shape.words = static_cast<int>(sorter_bytes / 4);
    // Other operands than a plan's own may find a column for every place.
    lay_out(shape.capacity * problem_.types.offset, shape.capacity * scalar_,
            is_symbolic_ ? 0 : sorter_bytes + shape.capacity * ordinal_);
    return shape.table_bytes <= spare_bytes_of(problem_, stats_);
  }

  /// One window takes all columns, and a part some of the row's rows of B.
  bool size_split_bitmap() {
    constexpr Index most_parts = 1024;
    const Index wanted = stats_.products.most / (Index{shape.threads} * thread_items);
    shape.parts = static_cast<int>(std::min({wanted, stats_.b_rows.most, most_parts}));
    if (shape.parts < 2 || problem_.B.cols > most_hashed) return false;
    shape.words = static_cast<int>(ceil_div(problem_.B.cols, word_bits));
    if (!is_symbolic_) shape.traversal_bytes += sum_cache_bytes(scalar_);
    return lay_out(Index{4} * shape.words, 0, is_symbolic_ ? 0 : Index{4} * shape.words);
  }

  bool lay_out(Index key_bytes, Index value_bytes, Index spare_bytes) {
    constexpr Index line_bytes = 128;
    shape.values_at = aligned(key_bytes);
    shape.spare_at = shape.values_at + aligned(value_bytes);
    const Index bytes = round_up(shape.traversal_bytes + shape.spare_at + spare_bytes, line_bytes);
    // The thread groups of a warp start in different banks.
    const Index skew = groups_in_warp() > 1 ? aligned(Index{4} * shape.threads) : 0;
    shape.table_bytes = bytes + skew - shape.traversal_bytes;
    return shape.algorithm == global_hash || shape.parts > 1 ||
           (bytes + skew) * groups_in_warp() <= room();
  }

  bool size_block() {
    shape.block_threads = shape.threads;
    if (!machine_.is_tuned() || shape.threads > warp_threads) return true;
    const Index warp_bytes = (shape.traversal_bytes + shape.table_bytes) * groups_in_warp();
    shape.block_threads = warp_bytes * 16 <= room() ? subwarp_block_threads : warp_threads;
    return true;
  }

  Index groups_in_warp() const {
    return machine_.is_tuned() ? max(warp_threads >> countr_zero(shape.threads), 1) : 1;
  }

  /// A host thread's scratch is part of the workspace.
  Index room() const {
    if (machine_.is_gpu) return machine_.scratch_bytes;
    return std::min(machine_.scratch_bytes, problem_.tables_limit().value_or(largest<Index>));
  }

  const Problem& problem_;
  const Machine& machine_;
  const RowStats& stats_;
  bool is_symbolic_;
  BitmapMemory home_;
  Index scalar_;
  Index ordinal_;
};

/// Whether the traversal gives right sums, and with the option the same ones every time.
bool suits(const Problem& problem, Phase phase, const RowStats& stats, const Choice& choice) {
  const bool adds = phase == Phase::numeric && problem.machine.is_gpu &&
                    (choice.algorithm == reg_hash || choice.algorithm == global_hash ||
                     choice.algorithm == bitmap);
  switch (choice.traversal) {
    case Traversal::evenly:
      // It numbers a row's products in A's type of offsets.
      return !(adds && problem.is_deterministic) &&
             (!problem.machine.is_gpu || problem.types.offset == 8 ||
              stats.products.most <= largest<int>);
    case Traversal::by_rows:
      return !adds || problem.is_sorted;
    case Traversal::serially:
      return adds && !problem.is_sorted;
  }
  return false;
}

double span_for(const Problem& problem, double spread) {
  const Band& band = problem.band;
  return std::min(spread * band.slope + model::real(band.below) + model::real(band.above) + 2,
                  model::real(problem.B.cols));
}

}  // namespace

double mean_span(const Problem& problem, const RowStats& stats) {
  return span_for(problem, stats.mean(stats.spread));
}

Index most_span(const Problem& problem, const RowStats& stats) {
  const double span = span_for(problem, model::real(stats.spread.most));
  return span < model::real(problem.B.cols) ? static_cast<Index>(span) + 1 : problem.B.cols;
}

Choice choice_of(const Shape& shape) {
  const BitmapMemory home = shape.parts > 1       ? BitmapMemory::workspace
                            : shape.capacity == 0 ? BitmapMemory::result
                                                  : BitmapMemory::scratch;
  return {shape.algorithm, shape.threads, shape.traversal, home};
}

std::optional<Launch> make_launch(const Problem& problem, Phase phase, const RowStats& stats,
                                  const Choice& choice) {
  Sizer sizer(problem, phase, stats, choice);
  if (!suits(problem, phase, stats, choice) || !sizer.size()) return std::nullopt;
  Launch launch = {stats, sizer.shape};
  const Machine& machine = problem.machine;
  if (launch.shape.parts > 1) {
    launch.groups = stats.rows;
    if (launch.groups > tables_allowed(problem, stats, launch.shape.table_bytes))
      return std::nullopt;
  }
  if (machine.is_gpu && choice.algorithm != global_hash) return launch;
  launch.groups = std::min(stats.rows, max(machine.concurrency / launch.shape.threads, Index{1}));
  if (const Index bytes = launch.shape.table_bytes; bytes > 0) {
    launch.groups = std::min(launch.groups, tables_allowed(problem, stats, bytes));
  }
  return launch.groups > 0 ? std::optional(launch) : std::nullopt;
}

}  // namespace quintet::detail::spgemm
