#include "sptrsv/model/work.hpp"

#include <algorithm>
#include <cmath>
#include <quintet/error.hpp>

#include "backends/common/sptrsv/slice_layout.hpp"

namespace quintet::detail::sptrsv {
namespace {

using model::array_bytes;
using model::real;
using model::Work;

namespace kernels {
QUINTET_KERNEL(sptrsv, blank);
QUINTET_KERNEL(sptrsv, sequential);
QUINTET_KERNEL(sptrsv, own_rows);
QUINTET_KERNEL(sptrsv, shared_rows);
QUINTET_KERNEL(sptrsv, level);
QUINTET_KERNEL(sptrsv, slices);
QUINTET_KERNEL(sptrsv, bands);
QUINTET_KERNEL(sptrsv, find_levels);
QUINTET_KERNEL(sptrsv, make_rows);
QUINTET_KERNEL(sptrsv, make_slices);
}  // namespace kernels

double share(unsigned part, unsigned whole) { return whole == 0 ? 0 : real(part) / whole; }

class Counter {
 public:
  explicit Counter(const Problem& problem)
      : problem_(problem),
        features_(problem.features),
        bytes_(features_.bytes),
        processors_(problem.profile.processors),
        rows_(real(features_.rows)),
        stored_(real(features_.stored)),
        levels_(real(features_.levels)),
        scattered_(
            share(features_.column_sample.scattered_rows, features_.column_sample.dependent_rows)),
        adjacent_(share(features_.column_sample.adjacent_rows, features_.column_sample.rows)) {}

  model::Candidate from_csr(SptrsvAlgorithm algorithm) const {
    model::Candidate candidate = {std::string(to_string(algorithm)), "", {}};
    candidate.setup = {{.kernel = name(kernels::make_rows),
                        .bytes = stored_ * bytes_.ordinal + rows_ * bytes_.scalar,
                        .threads = rows_,
                        .steps = stored_,
                        .allocations = algorithm == SptrsvAlgorithm::sequential ? 1 : 2}};
    candidate.bytes = diagonal_bytes();
    if (features_.is_transposed) {
      candidate.bytes +=
          array_bytes(features_.rows + 1, bytes_.offset) +
          array_bytes(features_.stored, bytes_.ordinal + bytes_.offset + bytes_.scalar);
    }
    if (algorithm == SptrsvAlgorithm::sequential) {
      Work work = csr_pass(kernels::sequential);
      work.longest_chain = stored_ + rows_;
      work.threads *= processors_;
      work.steps *= processors_;
      candidate.call = {work};
    } else {
      candidate.call =
          after_reset(algorithm, problem_.is_gpu() ? by_warps(algorithm) : by_threads());
      candidate.bytes += flag_bytes(algorithm);
    }
    return candidate;
  }

  model::Candidate from_slices(const Choice& choice) const {
    // In entries: a CPU's time goes by rows, and a GPU's by slices.
    const Pipeline pipeline =
        simulate_bands(features_, std::max(choice.bands, 1), processors_, problem_.is_gpu() ? 0 : 4,
                       problem_.is_gpu() ? 256 : 8);
    const double slices = pipeline.total.slices();
    model::Candidate candidate = {std::string(to_string(choice.algorithm)), "", {}};
    if (choice.algorithm == SptrsvAlgorithm::level_schedule) {
      candidate.call = {each_level(pipeline.total)};
    } else if (choice.algorithm == SptrsvAlgorithm::level_slices) {
      candidate.call = after_reset(choice.algorithm, in_order(pipeline.total));
    } else {
      candidate.launch_shape = concat(choice.bands, choice.bands == 1 ? " band" : " bands");
      candidate.call = after_reset(choice.algorithm, in_bands(pipeline, choice.bands));
    }
    const Index slot_bytes = bytes_.ordinal + bytes_.offset + bytes_.scalar;
    candidate.bytes = array_bytes(features_.dependencies, slot_bytes) +
                      array_bytes(static_cast<Index>(slices), sizeof(Slice<int>)) +
                      array_bytes(features_.rows, bytes_.ordinal) + diagonal_bytes() +
                      flag_bytes(choice.algorithm);
    if (!features_.has_levels) candidate.setup.push_back(find_levels());
    candidate.setup.push_back({.kernel = name(kernels::make_slices),
                               .bytes = 2 * static_cast<double>(candidate.bytes),
                               .lines = rows_,
                               .threads = slices * group_lanes,
                               .steps = stored_,
                               .allocations = 5});
    return candidate;
  }

  Work find_levels() const {
    Work work = {.kernel = name(kernels::find_levels),
                 .bytes = stored_ * bytes_.ordinal + rows_ * (bytes_.offset + bytes_.ordinal),
                 .threads = rows_,
                 .steps = stored_,
                 .allocations = 1};
    // A warp settles its own chains, so that each set of resident rows adds only a mesh's side.
    if (problem_.is_gpu()) work.handoffs = levels_ + rows_ / resident_rows() * std::cbrt(rows_);
    work.longest_chain = problem_.is_gpu() ? work.handoffs * row_length() / group_lanes : stored_;
    return work;
  }

 private:
  std::string_view name(const model::Kernel& kernel) const { return kernel.on(problem_.backend); }

  std::size_t flag_bytes(SptrsvAlgorithm algorithm) const {
    return array_bytes(buffers(algorithm) * features_.rows, bytes_.scalar) +
           ReadyFlags<double>::header_bytes;
  }

  std::size_t diagonal_bytes() const {
    return features_.is_unit ? 0 : array_bytes(features_.rows, bytes_.scalar);
  }

  double vector_bytes() const { return rows_ * bytes_.scalar; }
  double row_length() const { return std::max(features_.weighted_length, stored_ / rows_); }
  double scattered_reads() const { return scattered_ * real(features_.dependencies); }

  double resident_rows() const {
    constexpr double threads_per_processor = 1024;
    return processors_ * threads_per_processor;
  }

  /// The levels gone through one after another, if `window` consecutive rows are at work at a time.
  double waves(double window) const {
    const double windows = std::ceil(rows_ / window);
    const double bands =
        features_.has_levels ? std::min(windows, real(features_.row_blocks)) : windows;
    const double steps = simulate_bands(features_, static_cast<int>(bands), 1, 1, 0).total.steps;
    return std::clamp(steps * std::sqrt(windows / bands), levels_, rows_);
  }

  int buffers(SptrsvAlgorithm algorithm) const {
    return flag_buffers(algorithm, problem_.backend, features_.rows);
  }

  std::vector<Work> after_reset(SptrsvAlgorithm algorithm, const Work& solve) const {
    if (buffers(algorithm) == 2) return {solve};
    return {{.kernel = name(kernels::blank), .bytes = vector_bytes()}, solve};
  }

  /// Reads b and the diagonal, and writes x and the flags.
  Work csr_pass(const model::Kernel& kernel) const {
    return {.kernel = name(kernel),
            .bytes = stored_ * (bytes_.ordinal + bytes_.scalar) + rows_ * bytes_.offset +
                     4 * vector_bytes(),
            .gathers = scattered_reads(),
            .gather_span = vector_bytes(),
            .branches = scattered_ * rows_,
            .threads = rows_,
            .steps = stored_};
  }

  /// A thread's rows wait for the ticket before as soon as one of them depends on it.
  Work by_threads() const {
    Work work = csr_pass(kernels::own_rows);
    const double serial = std::min(1.0, adjacent_ * host_ticket_rows / 4);
    const double stretch = std::lerp(1.0, real(processors_), serial);
    work.threads *= stretch;
    work.steps *= stretch;
    work.handoffs = processors_ > 1 ? serial * rows_ / host_ticket_rows : 0;
    return work;
  }

  Work by_warps(SptrsvAlgorithm algorithm) const {
    constexpr double break_even_granularity = 0.7;
    const bool is_hybrid = algorithm == SptrsvAlgorithm::hybrid;
    const double shared = is_hybrid ? real(features_.long_rows) / rows_ : 0;
    const double lanes = std::lerp(1.0, double{group_lanes}, shared);
    Work work = csr_pass(shared > 0 ? kernels::shared_rows : kernels::own_rows);
    work.threads *= lanes;
    // Below that granularity, more and more of a warp's rows wait while the others work.
    const double idling = std::pow(10, break_even_granularity - features_.parallel_granularity());
    work.steps *= std::lerp(std::max(idling, 1.0), 1.0, shared);
    // A row holds its lanes while the rows before it in its chain, on average half, are solved.
    const double windows = rows_ * lanes / resident_rows();
    work.handoffs = std::max(levels_, windows * features_.chain_length / 2);
    // At worst: a warp that waits for all its rows' dependencies at once joins their chains.
    if (algorithm == SptrsvAlgorithm::two_phase) work.handoffs += adjacent_ * rows_;
    work.longest_chain =
        row_length() * (shared > 0 ? levels_ / group_lanes : waves(resident_rows()));
    return work;
  }

  /// Of a typical row.
  double batches() const {
    return features_.weighted_length / (batch_slots_for(bytes_.scalar) * group_lanes);
  }

  /// The rounds of shuffles and the batches that a typical row takes.
  double slice_depth() const {
    const auto length = static_cast<Index>(features_.weighted_length);
    return 1 + lane_bits_for(length, batch_slots_for(bytes_.scalar)) + batches();
  }

  Work slice_pass(const model::Kernel& kernel, const Load& load) const {
    // b and x are not in the order of the levels. On a CPU a wide step also outgrows its caches.
    constexpr double cached_step_rows = 64;
    const double step_rows = rows_ / load.steps;
    const double misses = problem_.is_gpu() ? 1 : step_rows / (step_rows + cached_step_rows);
    return {.kernel = name(kernel),
            .bytes = load.entries * (bytes_.ordinal + bytes_.scalar) + rows_ * bytes_.ordinal +
                     4 * vector_bytes() + load.slices() * sizeof(Slice<int>),
            .gathers = scattered_reads() + 2 * rows_ * scattered_,
            .gather_span = vector_bytes(),
            .lines = 2 * rows_ * misses + scattered_reads(),
            .branches = problem_.is_gpu() ? 0 : load.slices(),
            .threads = problem_.is_gpu() ? load.slices() * group_lanes : rows_,
            .steps = load.entries};
  }

  Work each_level(const Load& load) const {
    Work work = slice_pass(kernels::level, load);
    work.launches = levels_;
    work.longest_chain = levels_ * slice_depth();
    return work;
  }

  Work in_order(const Load& load) const {
    Work work = slice_pass(kernels::slices, load);
    if (problem_.is_gpu()) {
      work.handoffs = levels_;
      work.longest_chain = levels_ * slice_depth();
      work.block_threads = group_lanes;  // as tickets go out one at a time, like blocks
      return work;
    }
    const double tickets_a_level = load.lanes / levels_ / host_ticket_rows;
    stretch(work, std::max(1.0, processors_ / std::max(tickets_a_level, 1.0)));
    work.handoffs = processors_ > 1 ? load.lanes / host_ticket_rows : 0;
    return work;
  }

  Work in_bands(const Pipeline& pipeline, int bands) const {
    if (problem_.is_gpu() && problem_.backend == Backend::generic) {
      Work work = in_order(pipeline.total);  // which is how it runs
      work.handoffs = pipeline.total.steps;
      return work;
    }
    Work work = slice_pass(kernels::bands, pipeline.total);
    stretch(work, pipeline.stretch);
    work.handoffs = std::min(real(bands - 1), levels_);
    if (problem_.is_gpu()) {
      // In rounds of shuffles. A level takes longer with each doubling of its rows' length and of
      // its slices, of which it waits for the slowest. A row's batches before its last hold up the
      // whole band.
      const double step_slices = pipeline.total.slices() / pipeline.total.steps;
      work.longest_chain =
          levels_ * (1 + slice_depth() + 16 * batches() +
                     4 * std::log2(1 + features_.weighted_length) + 2 * std::log2(step_slices));
    }
    return work;
  }

  /// Counts idle processors as busy.
  static void stretch(Work& work, double factor) {
    for (double* count : {&work.lines, &work.branches, &work.threads, &work.steps})
      *count *= factor;
  }

  const Problem& problem_;
  const Features& features_;
  model::TypeBytes bytes_;
  int processors_;
  double rows_;
  double stored_;
  double levels_;
  double scattered_;  // the share of the dependencies
  double adjacent_;   // the share of the rows
};

}  // namespace

model::Candidate count_work(const Problem& problem, const Choice& choice) {
  const Counter counter(problem);
  return needs_levels(choice.algorithm) ? counter.from_slices(choice)
                                        : counter.from_csr(choice.algorithm);
}

Work count_level_finding(const Problem& problem) { return Counter(problem).find_levels(); }

}  // namespace quintet::detail::sptrsv
