// The table of algorithms, and all that reads it: the shape and the cost of a launch, and the way
// from a launch to its kernel.
#include <quintet/error.hpp>

#include "instances.hpp"
#include "model/algorithm_table.hpp"
#include "runtime/launch.hpp"
#include "spgemm/bitmap.hpp"
#include "spgemm/hash.hpp"
#include "spgemm/merge.hpp"
#include "spgemm/phases.hpp"
#include "spgemm/sort.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/spgemm/kernels.hpp"
#endif

namespace quintet::detail::spgemm {
namespace {

using Algorithms = model::AlgorithmTable<spgemm_algorithms, RegSpgemm, SmemSpgemm, RegMerge,
                                         RegSort, RegHash, Bitmap, GlobalHash>;

QUINTET_KERNEL(spgemm, analysis);

template <class Algorithm>
ThreadRange thread_range(const Machine& machine) {
  if (machine.is_tuned()) return {Algorithm::fewest_tuned_threads, 1024};
  return {warp_threads, 256};
}

bool adds_to_table(SpgemmAlgorithm algorithm) {
  return Algorithms::visit(algorithm, [](auto row) { return decltype(row)::adds_to_table; });
}

/// Whether the traversal gives right sums, and with `deterministic` the same ones every time.
bool traversal_suits(const Problem& problem, Phase phase, const RowStats& stats,
                     const Choice& choice) {
  const bool adds =
      phase == Phase::numeric && problem.machine.is_gpu && adds_to_table(choice.algorithm);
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

/// Sets the thread groups that have a table in the workspace, and returns whether those suffice.
bool assign_tables(const Problem& problem, Launch& launch) {
  const Machine& machine = problem.machine;
  const Shape& shape = launch.shape;
  const auto most_tables = [&] {
    // With no limit, a row gets its table however large that is.
    return max<Index>(table_budget(problem, launch.stats) / shape.table_bytes,
                      problem.workspace_limit ? 0 : 1);
  };
  if (shape.parts > 1) {
    launch.groups = launch.stats.rows;
    return launch.groups <= most_tables();
  }
  const auto is_global = [](auto row) { return decltype(row)::has_global_table; };
  if (machine.is_gpu && !Algorithms::visit(shape.algorithm, is_global)) return true;
  launch.groups = std::min(launch.stats.rows, max(machine.concurrency / shape.threads, Index{1}));
  if (shape.table_bytes > 0) launch.groups = std::min(launch.groups, most_tables());
  return launch.groups > 0;
}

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

/// A guess at a row's entries before the symbolic phase: between one row of B and all the products.
double likely_entries(const Problem& problem, double b_rows, double products, double span) {
  const double combining = fourth_root(std::max(b_rows, 1.0)) / std::cbrt(problem.coarsening());
  return std::min(products / std::min(combining, std::max(b_rows, 1.0)), span);
}

/// The bytes that a phase moves for each entry of C.
double result_bytes(const Problem& problem, Phase phase, const Shape& shape) {
  if (phase == Phase::symbolic) return 0;
  const bool skips_columns = phase == Phase::numeric_reuse && !adds_to_table(shape.algorithm);
  return problem.types.scalar + (skips_columns ? 0 : problem.types.ordinal);
}

template <class Exec>
struct GenericAccumulators {
  template <class Algorithm, class Job>
  static void run(Algorithm /*row*/, const Exec& exec, const char* label, const Job& job) {
    Algorithm::run_generic(exec, label, job);
  }
};

template <class Exec>
struct TunedAccumulators;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedAccumulators<Kokkos::Cuda> {
  template <class Algorithm, class Job>
  static void run(Algorithm /*row*/, const Kokkos::Cuda& exec, const char* label, const Job& job) {
    run_cuda(exec, label, [&](cudaStream_t stream) {
      return cuda_backend::launch_accumulator<Algorithm::id>(stream, to_cuda(job));
    });
  }
};
#endif

}  // namespace

void for_each_start(const Problem& problem, Phase phase, const RowStats& stats,
                    SpgemmAlgorithm algorithm, const std::function<void(const Choice&)>& consider) {
  Algorithms::visit(algorithm, [&](auto row) {
    const ThreadRange range = thread_range<decltype(row)>(problem.machine);
    decltype(row)::propose(Proposals{problem, phase, stats, algorithm, range, consider});
  });
}

std::optional<Choice> resized(const Problem& problem, Choice choice, int doublings) {
  if (!problem.machine.is_gpu || choice.memory == BitmapMemory::workspace ||
      choice.traversal == Traversal::serially) {
    return std::nullopt;
  }
  choice.threads = doublings < 0 ? choice.threads >> -doublings : choice.threads << doublings;
  const bool is_allowed = Algorithms::visit(choice.algorithm, [&](auto row) {
    const ThreadRange range = thread_range<decltype(row)>(problem.machine);
    return decltype(row)::has_free_threads && choice.threads >= range.fewest &&
           choice.threads <= range.most;
  });
  return is_allowed ? std::optional(choice) : std::nullopt;
}

bool is_promising(const Problem& problem, Phase phase, const RowStats& stats,
                  SpgemmAlgorithm algorithm) {
  return Algorithms::visit(
      algorithm, [&](auto row) { return decltype(row)::is_promising(problem, phase, stats); });
}

std::optional<Launch> make_launch(const Problem& problem, Phase phase, const RowStats& stats,
                                  const Choice& choice) {
  if (!traversal_suits(problem, phase, stats, choice)) return std::nullopt;
  Sizer sizer = {
      problem, stats, phase == Phase::symbolic, choice.memory,
      Shape{
          .algorithm = choice.algorithm, .traversal = choice.traversal, .threads = choice.threads}};
  if (!Algorithms::visit(choice.algorithm, [&](auto row) { return decltype(row)::size(sizer); })) {
    return std::nullopt;
  }
  sizer.size_block();
  Launch launch = {stats, sizer.shape};
  if (!assign_tables(problem, launch)) return std::nullopt;
  const model::Work work = count_work(problem, phase, launch);
  launch.seconds = model::predict(*problem.profile, {&work, 1});
  return launch;
}

std::string_view kernel_of(const Problem& problem, Phase phase, const Launch& launch) {
  const PhaseKernels kernels = Algorithms::visit(
      launch.shape.algorithm, [&](auto row) { return decltype(row)::kernels(problem, launch); });
  if (phase == Phase::symbolic) return kernels.symbolic.on(problem.machine.backend);
  return (phase == Phase::numeric ? kernels.numeric : kernels.numeric_reuse)
      .on(problem.machine.backend);
}

model::Work count_work(const Problem& problem, Phase phase, const Launch& launch) {
  const RowStats& stats = launch.stats;
  const bool is_numeric = phase != Phase::symbolic;
  const double parts = launch.shape.parts;
  const auto steps_of = [&](double b_rows, double products, double entries, double span) {
    if (!is_numeric) entries = likely_entries(problem, b_rows, products, span);
    const RowSize size = {b_rows / parts, products / parts, std::max(entries / parts, 1.0), span};
    const RowCounter counter = {problem, phase, launch, size};
    return Algorithms::visit(launch.shape.algorithm,
                             [&](auto row) { return decltype(row)::steps(counter); });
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
      // A CPU is far from its bandwidth, so a fit would give bytes an arbitrary cost.
      .bytes = problem.machine.is_gpu ? moved_bytes : 0,
      .gathers = stats.scatter() * (2 * real(stats.b_rows.sum) + read_bytes / model::line_bytes),
      .gather_span = b_bytes * (stats.mean(stats.spread) + 1) / real(max(problem.B.rows, Index{1})),
      .lines = threads * mean.table / parts,
      .branches = threads * mean.other,
      .threads = threads,
      .steps = threads * mean.traversal,
      .longest_chain = most.traversal + later_waves * mean.traversal,
      .handoffs = (most.table + most.other + later_waves * (mean.table + mean.other)) / 32,
      .launches = real(launch.launches(phase)),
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

std::string describe(const Shape& shape) {
  if (shape.parts > 1) {
    return concat(shape.parts, " parts a row, of ", shape.threads, " threads each");
  }
  return concat(
      shape.threads, shape.threads == 1 ? " thread" : " threads", " a row",
      Algorithms::visit(shape.algorithm, [&](auto row) { return decltype(row)::describe(shape); }),
      shape.traversal == Traversal::by_rows ? ", by rows of B" : "",
      shape.traversal == Traversal::serially ? ", a product at a time" : "");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void run_launches(const Exec& exec, Backend backend, const Launches& launches,
                  const Job<Scalar, Ordinal, Offset>& job) {
  constexpr Phase phase = has_values<Scalar> ? Phase::numeric : Phase::symbolic;
  const char* label = !has_values<Scalar>  ? symbolic_label
                      : job.writes_columns ? numeric_label
                                           : "quintet::spgemm::numeric_reuse";
  Job<Scalar, Ordinal, Offset> part = job;
  for (const Launch& launch : launches) {
    part.shape = launch.shape;
    part.order = job.order == nullptr ? nullptr : job.order + launch.first_position;
    part.rows = launch.stats.rows;
    part.groups = launch.groups;
    for (int stage = 0; stage < launch.stages(phase); ++stage) {
      part.stage = static_cast<Stage>(stage);
      with_backend<Exec, TunedAccumulators, GenericAccumulators>(backend, [&](auto kernels) {
        Algorithms::visit(part.shape.algorithm,
                          [&](auto row) { kernels.run(row, exec, label, part); });
      });
    }
    part.may_overlap = true;
  }
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)          \
  template void run_launches(const Exec&, Backend, const Launches&, \
                             const Job<Scalar, Ordinal, Offset>&);
#define QUINTET_INSTANTIATE_SYMBOLIC(Exec, Ordinal, Offset) \
  QUINTET_INSTANTIATE(Exec, NoValue, Ordinal, Offset)
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE_SYMBOLIC)
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spgemm

std::string_view quintet::to_string(SpgemmAlgorithm algorithm) {
  return detail::spgemm::Algorithms::name_of(algorithm, "SpgemmAlgorithm");
}
