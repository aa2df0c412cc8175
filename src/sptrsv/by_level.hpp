// The algorithms on a triangle that is sorted by level set and stored in slices: classic level
// scheduling with a launch a level, and two sync-free solves, by slices and by bands.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "primitives/sort_keys.hpp"
#include "sptrsv/costs.hpp"
#include "sptrsv/sliced_schedule.hpp"

namespace quintet::detail::sptrsv {

inline Work level_finding(const Costs& c) {
  Work work = {.kernel = c.name(profiled::find_levels),
               .bytes = c.entries * c.bytes.ordinal + c.rows * (c.bytes.offset + c.bytes.ordinal),
               .threads = c.rows,
               .steps = c.entries,
               .allocations = 1};
  // A warp resolves its own chains, so that each set of resident rows adds only a mesh's side.
  if (c.is_gpu()) work.handoffs = c.levels + c.rows / c.resident_rows() * std::cbrt(c.rows);
  work.longest_chain =
      c.is_gpu()
          ? work.handoffs * std::max(c.features.slice_length, c.entries / c.rows) / group_lanes
          : c.entries;
  return work;
}

struct SlicedAlgorithm : AlgorithmRow {
  static constexpr bool needs_levels = true;

  template <class Exec, class Scalar, class Ordinal, class Offset>
  using Built = SlicedSchedule<Exec, Scalar, Ordinal, Offset>;

  /// Whether a row's band, level, shape and index fit in the key by which it is sorted.
  static bool applies(const Features& features, const Choice& choice) {
    return SortKeys::can_hold(std::max(choice.bands, 1) * features.levels * row_shapes,
                              features.rows);
  }

  static Pipeline pipeline_of(const Costs& c, int bands) {
    // In entries: a CPU's time goes by rows, and a GPU's by slices.
    return simulate_bands(c.features, bands, c.processors, c.is_gpu() ? 0 : 4,
                          c.is_gpu() ? 256 : 8);
  }

  /// A candidate with its set-up and memory.
  static model::Candidate sliced_candidate(const Costs& c, const Load& load, int buffers,
                                           std::vector<Work> call) {
    const double slices = load.slices();
    model::Candidate candidate = {"", "", std::move(call)};
    candidate.bytes = array_bytes(c.features.dependencies, c.entry_bytes) +
                      array_bytes(static_cast<Index>(slices), sizeof(Slice<int>)) +
                      array_bytes(c.features.rows, c.bytes.ordinal + c.bytes.offset) +
                      c.diagonal_bytes() + c.flag_bytes(buffers);
    if (!c.features.has_levels) candidate.setup.push_back(level_finding(c));
    candidate.setup.push_back(Work{.kernel = c.name(profiled::make_slices),
                                   .bytes = 2 * static_cast<double>(candidate.bytes),
                                   .lines = c.rows,
                                   .threads = slices * group_lanes,
                                   .steps = c.entries,
                                   .allocations = 5});
    return candidate;
  }

  /// Of a typical row.
  static double batches(const Costs& c) {
    return c.features.slice_length / (batch_slots_for(c.bytes.scalar) * group_lanes);
  }

  /// The rounds of shuffles and the batches that a typical row takes.
  static double slice_depth(const Costs& c) {
    const auto length = static_cast<Index>(c.features.slice_length);
    return 1 + lane_bits_for(length, batch_slots_for(c.bytes.scalar)) + batches(c);
  }

  static Work slice_pass(const Costs& c, const model::Kernel& kernel, const Load& load) {
    // b and x are not in the order of the levels. On a CPU a wide step also outgrows its caches.
    constexpr double cached_step_rows = 64;
    const double step_rows = c.rows / load.steps;
    const double misses = c.is_gpu() ? 1 : step_rows / (step_rows + cached_step_rows);
    return {.kernel = c.name(kernel),
            .bytes = load.entries * c.entry_bytes + c.rows * c.bytes.ordinal +
                     4 * c.vector_bytes() + load.slices() * sizeof(Slice<int>),
            .gathers = c.scattered_reads() + 2 * c.rows * c.scattered,
            .gather_span = c.vector_bytes(),
            .lines = 2 * c.rows * misses + c.scattered_reads(),
            .branches = c.is_gpu() ? 0 : load.slices(),
            .threads = c.is_gpu() ? load.slices() * group_lanes : c.rows,
            .steps = load.entries};
  }

  /// Counts idle processors as busy.
  static void stretch(Work& work, double factor) {
    for (double* count : {&work.lines, &work.branches, &work.threads, &work.steps})
      *count *= factor;
  }
};

struct LevelSchedule : SlicedAlgorithm {
  static constexpr SptrsvAlgorithm id = SptrsvAlgorithm::level_schedule;
  static constexpr const char* name = "level_schedule";
  static constexpr std::size_t tie_order = 4;
  static constexpr Ordering variant = Ordering::launches;

  template <class Kernels, class Exec, class Matrix, class Scalar>
  static void solve(const Exec& exec, const Matrix& A, const System<Scalar>& io) {
    for (Index level = 0; level < A.steps(); ++level)
      Kernels::solve(exec, A.one_level(level), A.exchange(io));
  }

  static model::Candidate cost(const Costs& c, const Choice& /*choice*/) {
    const Load load = pipeline_of(c, 1).total;
    Work work = slice_pass(c, profiled::level, load);
    work.launches = c.levels;
    work.longest_chain = c.levels * slice_depth(c);
    return sliced_candidate(c, load, 1, {work});
  }
};

struct LevelSlices : SlicedAlgorithm {
  static constexpr SptrsvAlgorithm id = SptrsvAlgorithm::level_slices;
  static constexpr const char* name = "level_slices";
  static constexpr std::size_t tie_order = 5;
  static constexpr Ordering variant = Ordering::ready_flags;

  template <class Kernels, class Exec, class Matrix, class Scalar>
  static void solve(const Exec& exec, const Matrix& A, const System<Scalar>& io) {
    reset_and_solve<Kernels>(exec, A.as_slices(), A.exchange(io));
  }

  static std::vector<Choice> choices(const Problem& problem, const SptrsvOptions& /*options*/) {
    return {Choice{id, 0, problem.profile.processors}};
  }

  static model::Candidate cost(const Costs& c, const Choice& /*choice*/) {
    const Load load = pipeline_of(c, 1).total;
    return sliced_candidate(c, load, c.buffers(), c.after_reset(in_order(c, load)));
  }

  static Work in_order(const Costs& c, const Load& load) {
    Work work = slice_pass(c, profiled::slices, load);
    if (c.is_gpu()) {
      work.handoffs = c.levels;
      work.longest_chain = c.levels * slice_depth(c);
      if (c.backend == Backend::tuned) {
        // A level takes longer with each doubling of its rows' length, and as its warps take turns.
        constexpr double slice_rounds = 25;
        work.longest_chain =
            c.levels * (std::log2(1 + real(c.features.dependencies) / c.rows) + batches(c)) +
            slice_rounds * load.slices() * group_lanes / c.resident_rows();
      }
      work.block_threads = group_lanes;  // as tickets go out one at a time, like blocks
      return work;
    }
    const double tickets_a_level = load.lanes / c.levels / host_ticket_rows;
    stretch(work, std::max(1.0, c.processors / std::max(tickets_a_level, 1.0)));
    work.handoffs = c.processors > 1 ? load.lanes / host_ticket_rows : 0;
    return work;
  }
};

struct LevelBands : SlicedAlgorithm {
  static constexpr SptrsvAlgorithm id = SptrsvAlgorithm::level_bands;
  static constexpr const char* name = "level_bands";
  static constexpr std::size_t tie_order = 6;
  static constexpr Ordering variant = Ordering::ready_flags;

  template <class Kernels, class Exec, class Matrix, class Scalar>
  static void solve(const Exec& exec, const Matrix& A, const System<Scalar>& io) {
    reset_and_solve<Kernels>(exec, A.as_bands(), A.exchange(io));
  }

  static std::vector<Choice> choices(const Problem& problem, const SptrsvOptions& options) {
    const int processors = problem.profile.processors;
    if (options.bands > 0) return {Choice{id, options.bands, processors}};
    std::vector<Choice> all = {Choice{id, 1, processors}};
    if (!problem.features.has_levels) {
      all.push_back({id, processors, processors});
      return all;
    }
    for (const int bands : problem.features.band_loads.bands) {
      if (bands > all.back().bands) all.push_back({id, bands, processors});
    }
    for (const int blocks_a_band : {32, 8, 4, 2, 1}) {
      const int bands = problem.features.row_blocks / blocks_a_band;
      if (bands > all.back().bands) all.push_back({id, bands, processors});
    }
    return all;
  }

  /// The generic GPU kernel runs bands slice by slice, as level_slices.
  static bool has_own_costs(const Problem& problem) {
    return !problem.is_gpu() || problem.backend == Backend::tuned;
  }

  static model::Candidate cost(const Costs& c, const Choice& choice) {
    const int bands = std::max(choice.bands, 1);
    const auto [load, work] =
        c.backend == Backend::tuned ? on_blocks(c, bands) : on_threads(c, bands);
    model::Candidate candidate = sliced_candidate(c, load, c.buffers(), c.after_reset(work));
    candidate.launch_shape = concat(bands, bands == 1 ? " band" : " bands");
    return candidate;
  }

  static std::pair<Load, Work> on_threads(const Costs& c, int bands) {
    const Pipeline pipeline = pipeline_of(c, bands);
    if (c.is_gpu()) {
      Work work = LevelSlices::in_order(c, pipeline.total);
      work.handoffs = pipeline.total.steps;
      return {pipeline.total, work};
    }
    Work work = slice_pass(c, profiled::bands, pipeline.total);
    stretch(work, pipeline.stretch);
    work.handoffs = std::min(real(bands - 1), c.levels);
    return {pipeline.total, work};
  }

  static std::pair<Load, Work> on_blocks(const Costs& c, int bands) {
    const BandChain chain = band_chain(c.features, bands, c.processors);
    Load load = pipeline_of(c, 1).total;
    load.steps = std::min(chain.steps, c.rows);
    Work work = slice_pass(c, profiled::bands, load);
    work.longest_chain = chain.length;
    work.handoffs = chain.handoffs;
    return {load, work};
  }
};

}  // namespace quintet::detail::sptrsv
