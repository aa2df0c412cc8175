// Numeric reuse from a recording: the generic kernels, and the launches of the tuned ones.
#pragma once

#include "backends/common/spgemm/scatter_add.hpp"
#include "runtime/launch.hpp"
#include "spgemm/recorder.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/spgemm/kernels.hpp"
#endif

namespace quintet::detail::spgemm {

/// On a CPU a thread sums its rows in C itself.
template <class Position, class Scalar, class Offset>
void replay_rows(const Replay<Scalar, Offset> job, const Position* positions, Index first,
                 Index end) {
  const Recording<Offset>& recording = job.recording;
  const Position* position = positions + recording.first_product(first);
  for (Index row = first; row < end; ++row) {
    Scalar* sums = job.c + recording.c_offsets[row];
    std::fill_n(sums, recording.entries(row), Scalar(0));
    for (Offset k = recording.a_offsets[row]; k < recording.a_offsets[row + 1]; ++k) {
      const Index count = recording.first_products[k + 1] - recording.first_products[k];
      scatter_add(
          sums, [=](Index i) { return position[i]; }, job.a[k], job.b + recording.run_starts[k],
          count);
      position += count;
    }
  }
}

template <class Scalar, class Offset>
struct ClearHeavyEntry {
  Replay<Scalar, Offset> job;
  HeavyRows<Offset> heavy;

  KOKKOS_FUNCTION void operator()(Index i, SegmentCursor& cursor) const {
    const Index nth = cursor.advance(heavy.cleared_before, heavy.count, i);
    job.c[job.recording.c_offsets[heavy.rows[nth]] + (i - heavy.cleared_before[nth])] = Scalar(0);
  }
};

/// A GPU's threads share the heavy rows' products evenly.
template <class Scalar, class Offset>
struct AddHeavyProduct {
  /// At the row and the run of a thread's latest product.
  struct Cursor {
    SegmentCursor row;
    SegmentCursor run;  // within that row
    Index row_end = 0;  // among the heavy rows' products
    Index to_product;
    Offset first_run;
    Offset runs;
    Scalar* sums;
  };

  Replay<Scalar, Offset> job;
  HeavyRows<Offset> heavy;

  KOKKOS_FUNCTION void operator()(Index i, Cursor& at) const {
    const Recording<Offset>& recording = job.recording;
    if (i >= at.row_end) {
      const Index nth = at.row.advance(heavy.items_before, heavy.count, i);
      const Index row = heavy.rows[nth];
      at.run = SegmentCursor();
      at.row_end = heavy.items_before[nth + 1];
      at.to_product = recording.first_product(row) - heavy.items_before[nth];
      at.first_run = recording.a_offsets[row];
      at.runs = recording.a_offsets[row + 1] - at.first_run;
      at.sums = job.c + recording.c_offsets[row];
    }
    const Index product = i + at.to_product;
    const int position = recording.position(product);
    const Index run =
        at.first_run + at.run.advance(recording.first_products + at.first_run, at.runs, product);
    const Scalar b = job.b[recording.run_starts[run] + (product - recording.first_products[run])];
    add_atomically(at.sums[position], job.a[run] * b);
  }
};

template <class Exec>
struct GenericReplay {
  template <class Scalar, class Offset>
  static void run(const Exec& exec, const Replay<Scalar, Offset>& job,
                  const HeavyRows<Offset>& heavy, ChecksumJobs* /*pending_checks*/) {
    using Add = AddHeavyProduct<Scalar, Offset>;
    for_each_rising<typename Add::Cursor>(exec, job.label, heavy.items, Add{job, heavy});
  }
};

template <class Exec>
struct TunedReplay;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedReplay<Kokkos::Cuda> {
  template <class Scalar, class Offset>
  static void run(const Kokkos::Cuda& exec, const Replay<Scalar, Offset>& job,
                  const HeavyRows<Offset>& heavy, ChecksumJobs* pending_checks) {
    run_cuda(exec, job.label, [&](cudaStream_t stream) {
      const cudaError_t status =
          cuda_backend::replay_heavy_rows(stream, to_cuda(job), heavy.chunks);
      if (status != cudaSuccess || job.recording.most_entries == 0) return status;
      return cuda_backend::replay_light_rows(stream, to_cuda(job), heavy.count > 0, pending_checks);
    });
  }
};
#endif

/// c = the values of A * B. A launch that takes `pending_checks` along clears them.
template <class Exec, class Scalar, class Offset>
void replay(const Exec& exec, [[maybe_unused]] Backend backend, const Recorded<Offset>& recorded,
            const Scalar* a, const Scalar* b, Scalar* c,
            [[maybe_unused]] ChecksumJobs* pending_checks) {
  const Replay<Scalar, Offset> job = {recorded, a, b, c};
  if constexpr (is_host<Exec>) {
    const auto work_before = [&](Index row) { return recorded.first_product(row) + row; };
    for_each_balanced(exec, job.label, recorded.a_offsets, recorded.rows,
                      work_before(recorded.rows), work_before, [=](Index first, Index end) {
                        job.recording.with_positions([&](const auto* positions) {
                          replay_rows(job, positions, first, end);
                        });
                      });
  } else {
    for_each_rising(exec, "quintet::spgemm::clear_heavy", recorded.heavy.cleared,
                    ClearHeavyEntry<Scalar, Offset>{job, recorded.heavy});
    with_backend<Exec, TunedReplay, GenericReplay>(
        backend, [&](auto kernels) { kernels.run(exec, job, recorded.heavy, pending_checks); });
  }
}

}  // namespace quintet::detail::spgemm
