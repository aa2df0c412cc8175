// The kernels of one product on each backend. `enqueue` leaves the outcome where the job says, and
// `multiply` waits for it.
#pragma once

#include "matrix/checksums.hpp"
#include "runtime/launch.hpp"
#include "runtime/readback.hpp"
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
  GenericKernels(Context<Exec>& context, const Features& features) {
    const Index parts = chunks_for(features.rows) * chunk_words / generic::collected_words<Exec>;
    std::tie(starts_, checked_, outcome_) =
        context.template persistent_together<Index, Index, Index>(
            scratch_label, max(features.cols, parts) + 1, 1, 1);
  }

  template <class Scalar, class Ordinal, class Offset>
  void enqueue(const Exec& exec, const LayoutPair<Scalar, Ordinal, Offset>& layouts,
               Job<Scalar, Ordinal> job) const {
    if (job.x.size > job.x.length) return generic::leave_empty(exec, job);
    if constexpr (is_host<Exec>) {  // which reads the sizes itself, and loops only over what there
                                    // is
      if (job.outcome(0) < 0) return generic::leave_empty(exec, job);
      job.x = job.x.current();
      job.x.device_size = nullptr;
      job.x.has_every_index = job.x.size == job.x.length;
    }
    generic::check_order(exec, job, checked_);
    const auto multiply_by = [&](const auto& A, Job<Scalar, Ordinal> part) {
      if (!is_host<Exec>) part.x.device_size = checked_;
      add_terms(exec, A, part);
    };
    if (!is_host<Exec> || *checked_ > 0) layouts.for_each_possible(job, multiply_by);
    job.x.device_size = checked_;
    generic::collect(exec, job, starts_);
  }

  template <class Scalar, class Ordinal, class Offset>
  Index multiply(const Exec& exec, const LayoutPair<Scalar, Ordinal, Offset>& layouts,
                 Job<Scalar, Ordinal> job, PendingSample* /*sample*/) const {
    job.y_size = outcome_;
    enqueue(exec, layouts, job);
    return is_host<Exec> ? *outcome_ : fetch(exec, outcome_, 1).front();
  }

  void clear_status(const Exec& /*exec*/) const {}

 private:
  template <class Scalar, class Ordinal, class Offset>
  void add_terms(const Exec& exec, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                 const Job<Scalar, Ordinal>& job) const {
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
  }

  Index* starts_ = nullptr;
  Index* checked_ = nullptr;
  Index* outcome_ = nullptr;
};

template <class Exec>
class TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
class TunedKernels<Kokkos::Cuda> {
  using Status = cuda_backend::ProductStatus;
  using Counters = cuda_backend::GridBarrierCounters;

 public:
  TunedKernels(Context<Kokkos::Cuda>& context, const Features& features)
      : size_(context),
        processors_(context.exec.cuda_device_prop().multiProcessorCount),
        entries_(features.entries) {
    const Index chunks = chunks_for(features.rows);
    space_.blocks = one_launch_blocks(features.entries, chunks, processors_);
    std::tie(space_.counters, space_.counts, status_, starts_.in_group, starts_.of_group) =
        context.persistent_together<Counters, Index, Status, int, Index>(
            scratch_label, 1, space_.blocks, 1, chunks,
            ceil_div(chunks, cuda_backend::group_chunks) + 1);
    fill(context.exec, scratch_label, 1, space_.counters, Counters{});
    fill(context.exec, scratch_label, space_.blocks, space_.counts, Index{0});
    clear_status(context.exec);
  }

  template <class Scalar, class Ordinal, class Offset>
  void enqueue(const Kokkos::Cuda& exec, const LayoutPair<Scalar, Ordinal, Offset>& given,
               const Job<Scalar, Ordinal>& vectors) const {
    if (vectors.x.size > vectors.x.length) return generic::leave_empty(exec, vectors);
    const auto layouts = to_cuda(given);
    auto job = to_cuda(vectors);
    const auto& likely = layouts.for_size(job.x.size);
    const bool is_known = job.x.device_size == nullptr;
    const double products = likely_products(job.x, entries_);
    const bool is_one_launch = is_known
                                   ? !likely.needs_tiled_vector() &&
                                         is_small_product(products, job.sums.chunks, processors_)
                                   : layouts.sparse.tiles.count + layouts.dense.tiles.count == 0;
    // Stores to one cache line of flags serialise, so flags pay only while most chunks get nothing.
    if (is_one_launch || !is_known || likely.is_by_rows ||
        products > static_cast<double>(job.sums.chunks)) {
      job.sums.flags = nullptr;
    }
    if (is_one_launch) {
      cuda_backend::WholeProductSpace space = space_;
      space.is_awaited = job.y_size == size_.slot();
      return run_cuda(exec, push_label, [&](cudaStream_t stream) {
        return cuda_backend::whole_product(stream, layouts, job, status_, space);
      });
    }
    job.sums.defers_bits = is_known && !likely.needs_tiled_vector() && job.sums.can_defer_bits() &&
                           job.sums.flags == nullptr && repays_deferring(products, job.y.length);
    layouts.for_each_possible(job,
                              [&](const auto& A, const auto& part) { add_terms(exec, A, part); });
    run_cuda(exec, collect_label, [&](cudaStream_t stream) {
      return cuda_backend::collect(stream, job, status_, starts_);
    });
  }

  /// A checksum sample that is due goes behind the product, while the host would only wait.
  template <class Scalar, class Ordinal, class Offset>
  Index multiply(const Kokkos::Cuda& exec, const LayoutPair<Scalar, Ordinal, Offset>& layouts,
                 Job<Scalar, Ordinal> job, PendingSample* sample) const {
    constexpr Index uncounted = std::numeric_limits<Index>::min();
    job.y_size = size_.slot();
    const auto& A = layouts.for_size(job.x.size);
    const bool is_direct = fills_y(A, job);
    const Index size = size_.receive(exec, uncounted, [&] {
      is_direct ? add_terms(exec, to_cuda(A), to_cuda(job), true) : enqueue(exec, layouts, job);
      if (sample == nullptr || !sample->is_due()) return;
      run_checksums(exec, Backend::tuned, {{sample->take()}});
    });
    if (is_direct && size == unsorted) clear_status(exec);
    return size;
  }

  void clear_status(const Kokkos::Cuda& exec) const {
    fill(exec, scratch_label, 1, status_, Status{});
  }

 private:
  template <class Scalar, class Ordinal, class Offset>
  void add_terms(const Kokkos::Cuda& exec, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                 const Job<Scalar, Ordinal>& job, bool is_direct = false) const {
    if (A.needs_tiled_vector()) {
      run_cuda(exec, tile_vector_label, [&](cudaStream_t stream) {
        return cuda_backend::tile_vector(stream, job, status_);
      });
    }
    if (A.csr.pattern.entries > 0) {
      run_cuda(exec, A.is_by_rows ? pull_label : push_label, [&](cudaStream_t stream) {
        return A.is_by_rows ? cuda_backend::pull(stream, A, job, status_, is_direct)
                            : cuda_backend::push(stream, A, job, status_);
      });
    }
    if (A.tiles.count > 0) {
      run_cuda(exec, tiles_label, [&](cudaStream_t stream) {
        return cuda_backend::multiply_tiles(stream, A, job, status_);
      });
    }
  }

  Readback<Index> size_;
  Index processors_;
  Index entries_;
  Status* status_ = nullptr;
  cuda_backend::ChunkStarts starts_ = {};
  cuda_backend::WholeProductSpace space_ = {};
};
#endif

}  // namespace quintet::detail::spmspv
