// The algorithms on a triangle that is sorted by level set and stored in slices: classic level
// scheduling with a launch a level, and two sync-free solves, by slices and by bands.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "backends/common/sptrsv/slice_layout.hpp"
#include "matrix/copies.hpp"
#include "primitives/sort_keys.hpp"
#include "sptrsv/analysis.hpp"
#include "sptrsv/costs.hpp"
#include "sptrsv/kernels.hpp"
#include "sptrsv/knobs.hpp"
#include "sptrsv/schedule.hpp"
#include "sptrsv/values.hpp"

namespace quintet::detail::sptrsv {

/// What makes a row wait for those that it depends on.
enum class Ordering { ready_flags, launches };

/// The warps of a band's thread block. Fewer let more bands run at once.
inline int band_warps(const Choice& /*choice*/, bool has_blocks) {
  return std::min(knob("WARPS", 16), has_blocks ? 24 : 32);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class SlicedSchedule : public Schedule<Exec, Scalar, Ordinal, Offset> {
 public:
  SlicedSchedule(Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis,
                 const Choice& choice, Ordering ordering)
      : choice_(choice), has_blocks_(analysis.features.has_blocks) {
    const Features& features = analysis.features;
    const Levelled<Ordinal, Offset>& A = analysis.levelled;
    const Index rows = A.triangle.pattern.rows;
    const Index entries = A.triangle.pattern.entries;
    const int buffers = ordering == Ordering::launches ? 1 : flag_buffers(context.backend, rows);
    const bool has_ring = choice.bands > 0 && context.backend == Backend::tuned;
    warps_ = has_ring ? band_warps(choice, has_blocks_) : 0;
    const SlicingOptions options = {batch_slots<Scalar>, choice.bands, warps_};
    auto& pattern = load_.pattern;
    std::byte* flag_memory = nullptr;
    const Index* step_starts = store_slices(context, A, options, pattern, [&] {
      std::tie(pattern.slices, pattern.columns, pattern.rows, pattern.ends, pattern.band_starts,
               load_.values.memory, load_.diagonal, flag_memory, partial_sums_) =
          context.template persistent_together<Slice<Ordinal>, Ordinal, Ordinal, Offset, Index,
                                               std::byte, Scalar, std::byte, Scalar>(
              "quintet::sptrsv::slices", pattern.slice_count, pattern.slots, rows, rows,
              choice.bands + 2, pattern.slots * features.value_bytes, features.is_unit ? 0 : rows,
              ReadyFlags<Scalar>::bytes_for(rows, buffers),
              A.partial_sums * launch_vectors<Scalar>);
    });
    if (A.sources != nullptr) {
      load_.given.sources = persist(context, "quintet::sptrsv::sources", A.sources, entries);
    }
    load_.given.first_fault = pattern.band_starts + choice.bands + 1;
    if (!features.is_unit) clear_fault(context.exec, load_.given.first_fault);
    load_.given.conjugate = analysis.conjugate;
    load_.given.is_rounded = load_.values.is_rounded = features.is_rounded();
    load_.last_entry = A.triangle.is_upper ? max(entries - 1, Index{0}) : 0;
    flags_ = make_flags<Scalar>(context, flag_memory, rows, buffers);
    if (ordering == Ordering::launches) {
      level_starts_ = fetch(context.exec, step_starts, pattern.step_count + 1);
    }
  }

  void load_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) override {
    load_.given.A = A;
    for_each(exec, "quintet::sptrsv::load_values", load_.pattern.slice_count * group_lanes, load_);
    if (load_.diagonal != nullptr) require_diagonal(exec, load_.given.first_fault);
  }

  std::string describe() const override {
    const auto& pattern = load_.pattern;
    const std::string slices = concat(pattern.slice_count, " slices of ", pattern.slots, " slots",
                                      has_blocks_ ? " with dense blocks" : "");
    if (choice_.bands == 0) return concat(slices, ", in ", steps(), " levels");
    return concat(slices, ", in ", steps(), " steps of ", choice_.bands, " bands");
  }

  Exchange<Scalar> exchange(const System<Scalar>& io) const { return {io, flags_, partial_sums_}; }
  Index steps() const { return load_.pattern.step_count; }

  SlicesLayout<Scalar, Ordinal> as_slices() const { return {arrays(), choice_.processors}; }

  BandsLayout<Scalar, Ordinal> as_bands() const {
    return {arrays(), choice_.bands, warps_, load_.pattern.band_starts};
  }

  /// Only with Ordering::launches.
  LevelLayout<Scalar, Ordinal> one_level(Index level) const {
    return {arrays(), level_starts_[level], level_starts_[level + 1]};
  }

 private:
  SliceArrays<Scalar, Ordinal> arrays() const {
    const auto& pattern = load_.pattern;
    return {pattern.slice_count, pattern.slices, pattern.columns, load_.values.stored(),
            pattern.rows,        load_.diagonal, has_blocks_,     knob("KERNEL", 0)};
  }

  Choice choice_;
  bool has_blocks_;
  int warps_ = 0;
  LoadSlices<Scalar, Ordinal, Offset> load_ = {};  // its diagonal is null for a unit one
  ReadyFlags<Scalar> flags_;
  Scalar* partial_sums_ = nullptr;
  std::vector<Index> level_starts_;
};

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
    const Pipeline pipeline = pipeline_of(c, std::max(choice.bands, 1));
    model::Candidate candidate = sliced_candidate(
        c, pipeline.total, c.buffers(), c.after_reset(in_bands(c, pipeline, choice.bands)));
    candidate.launch_shape = concat(choice.bands, choice.bands == 1 ? " band" : " bands");
    return candidate;
  }

  static Work in_bands(const Costs& c, const Pipeline& pipeline, int bands) {
    if (!has_own_costs(c)) {
      Work work = LevelSlices::in_order(c, pipeline.total);
      work.handoffs = pipeline.total.steps;
      return work;
    }
    Work work = slice_pass(c, profiled::bands, pipeline.total);
    stretch(work, pipeline.stretch);
    work.handoffs = std::min(real(bands - 1), c.levels);
    if (c.is_gpu()) {
      // In rounds of shuffles. A level takes longer with each doubling of its rows' length and of
      // its slices, of which it waits for the slowest. A row's batches before its last hold up the
      // whole band.
      const double step_slices = pipeline.total.slices() / pipeline.total.steps;
      work.longest_chain =
          c.levels * (1 + slice_depth(c) + 16 * batches(c) +
                      4 * std::log2(1 + c.features.slice_length) + 2 * std::log2(step_slices));
    }
    return work;
  }
};

}  // namespace quintet::detail::sptrsv
