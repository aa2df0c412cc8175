// Numeric reuse from a recording: the generic kernels, and the launch of the tuned one.
#pragma once

#include "runtime/launch.hpp"
#include "spgemm/recorder.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/spgemm/kernels.hpp"
#endif

namespace quintet::detail::spgemm {

/// On a CPU a thread sums its rows in C itself.
template <class Position, class Scalar, class Offset>
void replay_rows(const Replay<Scalar, Offset> job, Index first, Index end) {
  const Recording<Offset>& recording = job.recording;
  const auto* position =
      static_cast<const Position*>(recording.positions) + recording.first_product(first);
  for (Index row = first; row < end; ++row) {
    Scalar* sums = job.c + recording.c_offsets[row];
    std::fill_n(sums, recording.entries(row), Scalar(0));
    for (Offset k = recording.a_offsets[row]; k < recording.a_offsets[row + 1]; ++k) {
      const Scalar a = job.a[k];
      const Scalar* b = job.b + recording.run_starts[k];
      const Scalar* b_end = b + (recording.first_products[k + 1] - recording.first_products[k]);
      while (b < b_end) sums[*position++] += a * *b++;
    }
  }
}

/// A GPU's threads share the heavy rows' products evenly. A row has no more entries than products,
/// so the same threads can clear it first.
template <bool Clears, class Scalar, class Offset>
struct ReplayProduct {
  struct Cursor {
    SegmentCursor row;
    SegmentCursor run;  // within that row
  };

  Replay<Scalar, Offset> job;
  HeavyRows heavy;

  KOKKOS_FUNCTION void operator()(Index i, Cursor& cursor) const {
    const Recording<Offset>& recording = job.recording;
    const Index earlier = cursor.row.segment;
    const Index nth = cursor.row.advance(heavy.products_before, heavy.count, i);
    const Index row = heavy.rows[nth];
    const Index within = i - heavy.products_before[nth];
    Scalar* sums = job.c + recording.c_offsets[row];
    if constexpr (Clears) {
      if (within < recording.entries(row)) sums[within] = Scalar(0);
    } else {
      if (nth != earlier) cursor.run = SegmentCursor();
      const Index first = recording.a_offsets[row];
      const Index product = recording.first_products[first] + within;
      const Index run = first + cursor.run.advance(recording.first_products + first,
                                                   recording.a_offsets[row + 1] - first, product);
      const Scalar b = job.b[recording.run_starts[run] + (product - recording.first_products[run])];
      add_atomically(sums[recording.position(product)], job.a[run] * b);
    }
  }
};

template <class Exec>
struct GenericLightRows {
  template <class Job>
  static void run(const Exec& /*exec*/, const Job& /*job*/, ChecksumJobs* /*pending_checks*/) {}
};

template <class Exec>
struct TunedLightRows;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedLightRows<Kokkos::Cuda> {
  template <class Job>
  static void run(const Kokkos::Cuda& exec, const Job& job, ChecksumJobs* pending_checks) {
    if (job.recording.most_entries == 0) return;
    run_cuda(exec, job.label, [&](cudaStream_t stream) {
      return cuda_backend::replay_light_rows(stream, to_cuda(job), pending_checks);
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
                        job.recording.is_wide ? replay_rows<std::uint16_t>(job, first, end)
                                              : replay_rows<std::uint8_t>(job, first, end);
                      });
  } else {
    with_backend<Exec, TunedLightRows, GenericLightRows>(
        backend, [&](auto kernels) { kernels.run(exec, job, pending_checks); });
    using Clear = ReplayProduct<true, Scalar, Offset>;
    using Add = ReplayProduct<false, Scalar, Offset>;
    const HeavyRows& heavy = recorded.heavy;
    for_each_rising<typename Clear::Cursor>(exec, "quintet::spgemm::clear_heavy", heavy.products,
                                            Clear{job, heavy});
    for_each_rising<typename Add::Cursor>(exec, job.label, heavy.products, Add{job, heavy});
  }
}

}  // namespace quintet::detail::spgemm
