// A product's launches on each backend, with the memory that they need beside the sums.
#pragma once

#include "matrix/checksums.hpp"
#include "runtime/launch.hpp"
#include "runtime/readback.hpp"
#include "spmspv/generic/collect.hpp"
#include "spmspv/generic/pull.hpp"
#include "spmspv/generic/push.hpp"
#include "spmspv/generic/tile_vector.hpp"
#include "spmspv/generic/tiles.hpp"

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
  Index multiply(const Kokkos::Cuda& exec, const MatrixLayout<Scalar, Ordinal, Offset>& form,
                 const Job<Scalar, Ordinal>& vectors, PendingSample* sample) const {
    const auto A = to_cuda(form);
    auto job = to_cuda(vectors);
    const double products = static_cast<double>(job.x.size) / static_cast<double>(job.x.length) *
                            static_cast<double>(A.csr.pattern.entries);
    const bool is_small =
        !A.needs_tiled_vector() && is_small_product(products, job.sums.chunks, small_.blocks);
    // Stores to one line of flags take turns, so they pay only while most chunks get nothing.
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
  /// Enqueues the last kernels of a product, and waits for the size that one of them sends.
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

}  // namespace quintet::detail::spmspv
