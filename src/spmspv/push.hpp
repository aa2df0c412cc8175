// Push: column-driven SpMSpV. Scatters the columns that x names into the sparse accumulator, with
// their entries shared evenly among the threads.
#pragma once

#include <utility>

#include "backends/common/spmspv/layout.hpp"
#include "primitives/load_balance.hpp"
#include "spmspv/cost.hpp"
#include "spmspv/vectors.hpp"

namespace quintet::detail::spmspv {

inline constexpr const char* push_label = "quintet::spmspv::push";

namespace generic {

/// `starts` has room for one more than x's size.
template <class Exec, class Scalar, class Ordinal, class Offset>
void push(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
          const Job<Scalar, Ordinal>& job, Index* starts) {
  enqueue_offsets(
      exec, push_label, job.x.size, starts, KOKKOS_LAMBDA(Index i) {
        return i < job.x.current().size ? row_length(A.pattern, job.x.indices[i]) : 0;
      });
  const Spans<Index> columns = {starts, job.x.size};
  for_each_counted(
      exec, push_label, starts + job.x.size, A.pattern.entries, accesses_for_each_search,
      accesses_worth_a_thread, KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        const Accumulator<Scalar> sums = job.sums;
        columns.for_each_part(first, end, [&](Index i, Index from, Index to) {
          const Index start = A.pattern.offsets[job.x.indices[i]];
          const Scalar factor = job.x.values[i];
          for (Index k = start + from; k < start + to; ++k) {
            sums.add(atomics, A.pattern.columns[k],
                     sums.semiring.multiply(value_or_one(A.values, k), factor));
          }
        });
      });
}

}  // namespace generic

/// For pushing from `entries` of the matrix.
inline Work push_work(const Workload& load, double entries) {
  const Features& features = load.features;
  const double products = entries * load.density;
  // A column starts a sector of each of its three arrays, unless the one before it has.
  const double starts = 3 * load.size * (1 - load.met(2)) * sector_bytes;
  Work work = {.kernel = kernels::push.on(load.backend),
               .bytes = (load.size + products) * (load.bytes.scalar + load.bytes.ordinal) + starts,
               .gathers = products * scattered_share,
               .gather_span = std::min(load.rows * load.bytes.scalar, load.y_size() * sector_bytes),
               .threads = load.size,
               .steps = products,
               .launches = features.longest_row > push_segment ? 2.0 : 1.0};
  // A step is mostly its atomics, which a single thread does without.
  if (load.profile.processors == 1) work.threads += std::exchange(work.steps, 0);
  if (load.backend == Backend::tuned) {
    // Atomics on one cache line serialise: those on a chunk's bits, and on a few rows' sums.
    const double longest_row = features.is_transposed ? 0 : real(features.longest_row);
    const auto on_one_of = [&](double lines) {
      return std::max(products / std::max(lines, 1.0), longest_row * load.density);
    };
    work.longest_chain = (on_one_of(real(chunks_for(features.rows))) +
                          on_one_of(load.rows * load.bytes.scalar / model::line_bytes)) /
                         word_bits;
    if (load.bytes.scalar == sizeof(double) && repays_deferring(products, features.rows) &&
        !is_small_product(products, chunks_for(features.rows), load.profile.processors)) {
      work.steps /= 2;  // one atomic in place of two
      work.gathers /= 2;
      work.longest_chain /= 2;
    }
  }
  return work;
}

struct Push {
  static constexpr auto id = SpmspvAlgorithm::push;
  static constexpr const char* name = "push";
  static constexpr bool is_by_rows = false;
  static constexpr bool has_tiles = false;

  static std::vector<Work> cost(const Workload& load, int /*shift*/) {
    Work push = push_work(load, load.entries);
    if (load.backend != Backend::tuned ||
        !is_small_product(load.entries * load.density, chunks_for(load.features.rows),
                          load.profile.processors)) {
      return {push, collect_work(load)};
    }
    // One launch collects y too, and stands for the wait for its size.
    push.kernel = kernels::small_product.tuned;
    push.launches = 1;
    return {push};
  }
};

}  // namespace quintet::detail::spmspv
