// A product from x to y, for a choice that has been made.
#pragma once

#include <optional>
#include <vector>

#include "spmspv/kernels.hpp"
#include "spmspv/layouts.hpp"

namespace quintet::detail::spmspv {

template <class Exec, class Scalar>
void clear(const Exec& exec, const Accumulator<Scalar>& sums, Index rows) {
  fill(exec, scratch_label, rows, sums.values, sums.semiring.template zero<Scalar>());
  fill(exec, scratch_label, sums.chunks * chunk_words, sums.bits, 0U);
  fill(exec, scratch_label, sums.chunks, sums.flags, std::uint8_t{0});
}

/// With clear sums, and with neither x nor y yet.
template <class Scalar, class Ordinal, class Exec>
Job<Scalar, Ordinal> make_job(Context<Exec>& context, const Features& features,
                              const SemiringOps& semiring) {
  Job<Scalar, Ordinal> job;
  Accumulator<Scalar>& sums = job.sums;
  sums.semiring = semiring;
  sums.chunks = chunks_for(features.rows);
  const Index words = sums.chunks * chunk_words;
  std::tie(sums.values, sums.bits, sums.flags, job.x.tiles) =
      context
          .template persistent_together<Scalar, std::uint32_t, std::uint8_t, VectorTile<Ordinal>>(
              scratch_label, features.rows, words, sums.chunks, vector_tiles_for(features.cols));
  clear(context.exec, sums, features.rows);
  return job;
}

template <class Vector>
struct CountRuns {
  Vector x;

  KOKKOS_FUNCTION void operator()(Index sample, Index& count) const {
    count += Crossover::is_in_run(x, sample) ? 1 : 0;
  }
};

/// op(A) in the layouts that a choice needs, and the accumulator in which products build y.
template <class Exec, class Scalar, class Ordinal, class Offset>
class Product {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Input = SparseArray<const Scalar, const Ordinal>;
  using Vectors = SparseOperands<Scalar, Ordinal>;

 public:
  Product(Context<Exec>& context, Op op, const Matrix& A, const SpmspvOptions& options,
          const Problem& problem, const Choice& choice)
      : backend_(context.backend),
        features_(problem.features),
        crossover_{choice.is_single() ? 0 : choice.crossover,
                   choice.is_single() ? 0 : clustered_crossover(problem, choice)},
        latest_{1, crossover_.spread},
        has_values_(A.values != nullptr),
        blank_job_(make_job<Scalar, Ordinal>(
            context, features_, SemiringOps{options.semiring, op == Op::conjugate_transpose})),
        kernels_(context, features_) {
    std::vector<Method> methods = {choice.sparse};
    if (!choice.is_single()) methods.push_back(choice.dense);
    dense_ = methods.size() - 1;
    // The other semirings' sums do not depend on their order.
    if (options.deterministic && options.semiring == Semiring::plus_times) {
      const Method rows = {Pull::id};
      ordered_ = std::find(methods.begin(), methods.end(), rows) - methods.begin();
      if (ordered_ == methods.size()) methods.push_back(rows);
    }
    for (const Method& method : methods) {
      layouts_.emplace_back(context, lay_out(context, A.pattern, features_, method),
                            has_values_ && blank_job_.sums.semiring.reads_values());
    }
    load_values(context.exec, A);
  }

  /// An x that has to be sorted takes temporaries from `context`, or without one from the plan.
  void apply(const Exec& exec, const Vectors& io, Context<Exec>* context = nullptr,
             PendingSample* sample = nullptr) {
    *io.y_size = 0;
    if (io.x.size == 0 || features_.entries == 0) return require_indices_within(exec, io.x);
    Index size = multiply(exec, io.x, io, sample);
    if (size == unsorted) {
      require_indices_within(exec, io.x);
      std::optional<Context<Exec>> own;
      if (context == nullptr) context = &own.emplace(exec, backend_, for_sorting_, nullptr);
      size = multiply(exec, put_in_order(*context, io.x, blank_job_.sums.semiring), io, sample);
    }
    if (size < 0) {
      throw ShapeError("the result has ", no_room - size, " entries, but y has a capacity of ",
                       io.y.size);
    }
    *io.y_size = size;
  }

  /// Leaves the outcome on the device.
  void enqueue(const Exec& exec, const Vectors& io) {
    require_replayable(exec, io);
    Job<Scalar, Ordinal> job = job_for(io.x, io);
    job.y_size = io.y_size;
    if (job.x.size == 0 || features_.entries == 0) return generic::leave_empty(exec, job);
    // Only a host can sample x with no wait. A GPU's kernel does so if it chooses the layout
    // itself.
    Crossover crossover = crossover_;
    if constexpr (is_host<Exec>) {
      if (job.outcome(0) >= 0) crossover = settle(exec, job.x.current());
    } else if (job.x.device_size == nullptr) {
      crossover = note_call(job.x.size);
    }
    run(exec, job,
        [&](const auto& chosen, const auto& own) { chosen.enqueue(exec, pair(crossover), own); });
    sum_in_order(exec, job, min(job.y.size, job.y.length));
  }

  void load_values(const Exec& exec, const Matrix& A) {
    if (!has_values_ && A.values != nullptr && features_.entries > 0) {
      throw ArgumentError("the plan was built from a graph, and so takes no values");
    }
    for (auto& layout : layouts_) layout.load_values(exec, A);
  }

  const StoredLayout<Scalar, Ordinal, Offset>& latest_layout() const {
    return layouts_[latest_call().x_size < latest_.crossover ? 0 : dense_];
  }

  /// op(A) by rows, if a full x is pulled.
  const Matrix& dense_rows() const { return layouts_[dense_].view().csr; }

  /// For an x whose indices are not looked at. Returns the crossover that then holds.
  Crossover note_call(Index x_size) {
    latest_ = LatestCall{x_size, crossover_.spread};
    return {latest_.crossover};
  }

  /// x's size is 1 before any product.
  LatestCall latest_call() const {
    return {min(latest_.x_size, features_.cols), latest_.crossover};
  }

  /// What it keeps for an unsorted x.
  std::size_t sorting_bytes() const { return for_sorting_.bytes(); }

 private:
  LayoutPair<Scalar, Ordinal, Offset> pair(const Crossover& crossover) const {
    return {layouts_[0].view(), layouts_[dense_].view(), crossover};
  }

  /// The crossover for this x. Waits for `exec` if x has to be sampled.
  Crossover settle(const Exec& exec, const Input& x) {
    if (!crossover_.needs_sample(x.size)) return note_call(x.size);
    const Index in_runs =
        reduce<Kokkos::Sum>(exec, "quintet::spmspv::sample_runs", Crossover::samples,
                            CountRuns<Input>{x}, Crossover::samples);
    latest_ = LatestCall{x.size, crossover_.for_sample(x, in_runs)};
    return {latest_.crossover};
  }

  Job<Scalar, Ordinal> job_for(const Input& x, const Vectors& io) const {
    Job<Scalar, Ordinal> job = blank_job_;
    static_cast<Input&>(job.x) = x;
    job.x.device_size = io.x_size;
    job.x.has_every_index = io.x_size == nullptr && x.size == x.length;
    if (io.x_size != nullptr) job.x.size = min(x.size, x.length);
    job.y = io.y;
    job.sums.mask = io.mask;
    job.sums.totals = io.totals;
    return job;
  }

  /// A graph that writes such an x would go on reading its first size.
  void require_replayable(const Exec& exec, const Vectors& io) {
    if (io.x_size != nullptr && fixed_input_ == nullptr) return;
    if (!Device<Exec>::is_capturing(exec)) {
      fixed_input_ = nullptr;
    } else if (fixed_input_ != nullptr && fixed_input_ == io.y.indices) {
      fixed_input_ = nullptr;
      throw StateError(
          "the graph writes a vector that it has read with a size from the host: call "
          "device_size(exec) on that vector before the capture");
    } else if (io.x_size == nullptr) {
      fixed_input_ = io.x.indices;
    }
  }

  /// Calls launch(kernels, job) on clear sums.
  template <class Launch>
  void run(const Exec& exec, Job<Scalar, Ordinal> job, const Launch& launch) {
    if (ordered_) job.sums.totals = {};  // which the sums in order go to
    kernels_.visit([&](const auto& chosen) {
      if (std::exchange(has_stale_sums_, true)) {
        clear(exec, job.sums, features_.rows);
        chosen.clear_status(exec);
      }
      launch(chosen, job);
    });
    has_stale_sums_ = false;
  }

  /// Returns the outcome.
  Index multiply(const Exec& exec, const Input& x, const Vectors& io, PendingSample* sample) {
    if (x.size > x.length) return unsorted;
    const Crossover crossover = settle(exec, x);
    const Job<Scalar, Ordinal> job = job_for(x, io);
    Index size = 0;
    run(exec, job, [&](const auto& chosen, const auto& own) {
      size = chosen.multiply(exec, pair(crossover), own, sample);
    });
    if (size > 0) sum_in_order(exec, job, size);
    return size;
  }

  /// If the sums must be made in a fixed order.
  void sum_in_order(const Exec& exec, const Job<Scalar, Ordinal>& job, Index most) const {
    if (!ordered_) return;
    constexpr int few_lanes = 4;
    const int lanes = features_.longest_row > pull_segment ? word_bits : few_lanes;
    const bool is_tiled =
        job.x.device_size == nullptr && latest_layout().view().needs_tiled_vector();
    if (!is_tiled) generic::tile_vector(exec, job.x, job.y_size);
    generic::sum_in_order(exec, layouts_[*ordered_].view().csr, job, most,
                          is_host<Exec> ? 1 : lanes);
  }

  Backend backend_;
  Features features_;
  Crossover crossover_;
  LatestCall latest_;
  bool has_values_;
  Job<Scalar, Ordinal> blank_job_;
  BackendChoice<Exec, TunedKernels, GenericKernels> kernels_;
  /// The first is for a sparse x. The next two members are positions here.
  std::vector<StoredLayout<Scalar, Ordinal, Offset>> layouts_;
  std::size_t dense_ = 0;
  std::optional<std::size_t> ordered_;  // plain rows, where sums must be made in a fixed order
  const void* fixed_input_ = nullptr;  // of the graph being captured: an x whose size the host gave
  /// Not the options' workspace, which plans that run at once may have been built with.
  Workspace for_sorting_;
  /// A product clears its sums as it collects them, so one that throws on the way leaves some.
  bool has_stale_sums_ = false;
};

}  // namespace quintet::detail::spmspv
