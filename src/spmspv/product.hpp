// A product from x to y on each backend, for a choice that has been made.
#pragma once

#include <optional>
#include <vector>

#include "matrix/checksums.hpp"
#include "runtime/launch.hpp"
#include "runtime/readback.hpp"
#include "spmspv/layouts.hpp"
#include "spmspv/pull.hpp"
#include "spmspv/push.hpp"
#include "spmspv/tiles.hpp"
#include "spmspv/vectors.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/spmspv/kernels.hpp"
#endif

namespace quintet::detail::spmspv {

inline constexpr const char* scratch_label = "quintet::spmspv::scratch";

template <class Exec>
class GenericKernels {
 public:
  GenericKernels(Context<Exec>& context, Index chunks, Index x_length)
      : starts_(context.template persistent<Index>(
            scratch_label,
            max(x_length, chunks * chunk_words / generic::collected_words<Exec>) + 1)) {}

  /// Returns y's size, or `unsorted`, perhaps before y is written.
  template <class Scalar, class Ordinal, class Offset>
  Index multiply(const Exec& exec, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                 const Job<Scalar, Ordinal>& job, PendingSample* /*sample*/) const {
    if (!generic::is_in_order(exec, job.x)) return unsorted;
    if (A.needs_tiled_vector()) generic::tile_vector(exec, job.x);
    if (A.csr.pattern.entries > 0) {
      if (!A.is_by_rows) {
        generic::push(exec, A.csr, job, starts_);
      } else if constexpr (is_host<Exec>) {
        generic::pull_by_words(exec, A.csr, job);
      } else {
        generic::pull_by_segments(exec, A, job);
      }
    }
    if (A.tiles.count > 0 && A.is_by_rows) generic::tile_rows(exec, A, job);
    if (A.tiles.count > 0 && !A.is_by_rows) generic::tile_columns(exec, A, job, starts_);
    return generic::collect(exec, job, starts_);
  }

  void clear_status(const Exec& /*exec*/) const {}

 private:
  Index* starts_;
};

template <class Exec>
class TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
class TunedKernels<Kokkos::Cuda> {
  using Status = cuda_backend::ProductStatus;
  using Counters = cuda_backend::GridBarrierCounters;

 public:
  TunedKernels(Context<Kokkos::Cuda>& context, Index chunks, Index /*x_length*/) : size_(context) {
    small_.blocks = context.exec.cuda_device_prop().multiProcessorCount;
    std::tie(small_.counters, small_.counts, status_, starts_.in_group, starts_.of_group) =
        context.persistent_together<Counters, int, Status, int, Index>(
            scratch_label, 1, small_.blocks, 1, chunks,
            ceil_div(chunks, cuda_backend::group_chunks) + 1);
    small_.size = starts_.size = size_.slot();
    fill(context.exec, scratch_label, 1, small_.counters, Counters{});
    clear_status(context.exec);
  }

  template <class Scalar, class Ordinal, class Offset>
  Index multiply(const Kokkos::Cuda& exec, const MatrixLayout<Scalar, Ordinal, Offset>& layout,
                 const Job<Scalar, Ordinal>& vectors, PendingSample* sample) const {
    const auto A = to_cuda(layout);
    auto job = to_cuda(vectors);
    const double products = static_cast<double>(job.x.size) / static_cast<double>(job.x.length) *
                            static_cast<double>(A.csr.pattern.entries);
    const bool is_small =
        !A.needs_tiled_vector() && is_small_product(products, job.sums.chunks, small_.blocks);
    // Stores to one cache line of flags serialise, so flags pay only while most chunks get nothing.
    if (is_small || A.is_by_rows || products > static_cast<double>(job.sums.chunks)) {
      job.sums.flags = nullptr;
    }
    if (is_small) {
      return size_from(exec, sample, push_label, [&](cudaStream_t stream) {
        return cuda_backend::small_product(stream, A, job, status_, small_);
      });
    }
    if (A.needs_tiled_vector()) {
      run_cuda(exec, tile_vector_label, [&](cudaStream_t stream) {
        return cuda_backend::tile_vector(stream, job, status_);
      });
    }
    if (fills_y(A, job)) {
      const Index size = size_from(exec, sample, pull_label, [&](cudaStream_t stream) {
        return cuda_backend::pull(stream, A, job, status_, size_.slot());
      });
      if (size == unsorted) clear_status(exec);
      return size;
    }
    if (A.csr.pattern.entries > 0) {
      run_cuda(exec, A.is_by_rows ? pull_label : push_label, [&](cudaStream_t stream) {
        return A.is_by_rows ? cuda_backend::pull(stream, A, job, status_)
                            : cuda_backend::push(stream, A, job, status_);
      });
    }
    if (A.tiles.count > 0) {
      run_cuda(exec, tiles_label, [&](cudaStream_t stream) {
        return cuda_backend::multiply_tiles(stream, A, job, status_);
      });
    }
    return size_from(exec, sample, collect_label, [&](cudaStream_t stream) {
      return cuda_backend::collect(stream, job, status_, starts_);
    });
  }

  void clear_status(const Kokkos::Cuda& exec) const {
    fill(exec, scratch_label, 1, status_, Status{});
  }

 private:
  /// Enqueues the last kernels of a product, and waits for the size that one of them sends. A
  /// checksum sample that is due goes behind them, while the host would only wait.
  template <class Enqueue>
  Index size_from(const Kokkos::Cuda& exec, PendingSample* sample, const char* label,
                  const Enqueue& enqueue) const {
    constexpr Index uncounted = unsorted - 1;
    return size_.receive(exec, uncounted, [&] {
      run_cuda(exec, label, enqueue);
      if (sample == nullptr || !sample->is_due()) return;
      run_checksums(exec, Backend::tuned, {{sample->take()}});
    });
  }

  Readback<Index> size_;
  Status* status_ = nullptr;
  cuda_backend::ChunkStarts starts_ = {};
  cuda_backend::SmallProductSpace small_ = {};
};
#endif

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

/// op(A) in the layouts that a choice needs, and the accumulator in which products build y.
template <class Exec, class Scalar, class Ordinal, class Offset>
class Product {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Input = SparseArray<const Scalar, const Ordinal>;
  using Vectors = SparseOperands<Scalar, Ordinal>;

 public:
  Product(Context<Exec>& context, Op op, const Matrix& A, const SpmspvOptions& options,
          const Features& features, const Choice& choice)
      : backend_(context.backend),
        features_(features),
        choice_(choice),
        blank_job_(make_job<Scalar, Ordinal>(
            context, features, SemiringOps{options.semiring, op == Op::conjugate_transpose})),
        kernels_(context, chunks_for(features.rows), features.cols) {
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
      layouts_.emplace_back(context, lay_out(context, A.pattern, features, method));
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
    if (size > io.y.size) {
      throw ShapeError("the result has ", size, " entries, but y has a capacity of ", io.y.size);
    }
    *io.y_size = size;
  }

  void load_values(const Exec& exec, const Matrix& A) {
    for (auto& layout : layouts_) layout.load_values(exec, A);
  }

  const StoredLayout<Scalar, Ordinal, Offset>& layout_for(Index x_size) const {
    return layouts_[x_size < choice_.crossover ? 0 : dense_];
  }

  /// Of x, or 1 before any product.
  Index latest_size() const { return min(latest_size_, features_.cols); }

  /// What it keeps for an unsorted x.
  std::size_t sorting_bytes() const { return for_sorting_.bytes(); }

 private:
  /// Returns y's size, or `unsorted`.
  Index multiply(const Exec& exec, const Input& x, const Vectors& io, PendingSample* sample) {
    if (x.size > x.length) return unsorted;
    latest_size_ = x.size;
    Job<Scalar, Ordinal> job = blank_job_;
    static_cast<Input&>(job.x) = x;
    job.y = io.y;
    job.sums.mask = io.mask;
    const auto& A = layout_for(x.size).view();
    const Index size = kernels_.visit([&](const auto& chosen) {
      if (std::exchange(has_stale_sums_, true)) {
        clear(exec, job.sums, features_.rows);
        chosen.clear_status(exec);
      }
      return chosen.multiply(exec, A, job, sample);
    });
    has_stale_sums_ = false;
    if (ordered_ && size > 0 && size <= io.y.size) {
      constexpr int few_lanes = 4;
      const int lanes = features_.longest_row > pull_segment ? word_bits : few_lanes;
      if (!A.needs_tiled_vector()) generic::tile_vector(exec, job.x);
      generic::sum_in_order(exec, layouts_[*ordered_].view().csr, job, size,
                            is_host<Exec> ? 1 : lanes);
    }
    return size;
  }

  Backend backend_;
  Features features_;
  Choice choice_;
  Job<Scalar, Ordinal> blank_job_;
  BackendChoice<Exec, TunedKernels, GenericKernels> kernels_;
  /// The first is for a sparse x. The next two members are positions here.
  std::vector<StoredLayout<Scalar, Ordinal, Offset>> layouts_;
  std::size_t dense_ = 0;
  std::optional<std::size_t> ordered_;  // plain rows, where sums must be made in a fixed order
  Index latest_size_ = 1;
  /// Not the options' workspace, which plans that run at once may have been built with.
  Workspace for_sorting_;
  /// A product clears its sums as it collects them, so one that throws on the way leaves some.
  bool has_stale_sums_ = false;
};

}  // namespace quintet::detail::spmspv
