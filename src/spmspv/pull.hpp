// Pull: row-driven SpMSpV. Reads every row, and looks up in x's bitmap which of its columns x has.
#pragma once

#include "backends/common/spmspv/layout.hpp"
#include "primitives/load_balance.hpp"
#include "spmspv/cost.hpp"
#include "spmspv/vectors.hpp"

namespace quintet::detail::spmspv {

inline constexpr const char* pull_label = "quintet::spmspv::pull";

namespace generic {

/// Adds the products of a row's entries from `first` to `end` to `sum`. Returns whether any exists.
template <class Scalar, class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION bool pull_entries(const CsrArrays<Scalar, Ordinal, Offset>& A,
                                         const TiledVector<Scalar, Ordinal>& x,
                                         const SemiringOps semiring, Index first, Index end,
                                         Scalar& sum) {
  // A loop with no tests, for the usual dense product.
  if (x.is_full() && semiring.is_plain() && A.values != nullptr) {
    for (Index k = first; k < end; ++k) sum += A.values[k] * x.values[A.pattern.columns[k]];
    return first < end;
  }
  bool is_present = false;
  for (Index k = first; k < end; ++k) {
    const Ordinal position = x.find(A.pattern.columns[k]);
    if (position < 0) continue;
    sum = semiring(sum, semiring.multiply(value_or_one(A.values, k), x.values[position]));
    is_present = true;
  }
  return is_present;
}

/// A thread owns whole words of rows, and so needs no atomics.
template <class Exec, class Scalar, class Ordinal, class Offset>
void pull_by_words(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                   const Job<Scalar, Ordinal>& job) {
  const auto& pattern = A.pattern;
  const auto work_before = [=](Index word) { return word_start(pattern, word) + word * word_bits; };
  const Index words = words_for(pattern.rows);
  for_each_balanced(exec, pull_label, job.sums.bits, words, work_before(words), work_before,
                    [=](Index first, Index end) {
                      const auto [x, sums, y, y_size] = job;
                      for (Index word = first; word < end; ++word) {
                        std::uint32_t bits = 0;
                        const Index end_row = min((word + 1) * word_bits, pattern.rows);
                        for (Index row = word * word_bits; row < end_row; ++row) {
                          auto sum = sums.semiring.template zero<Scalar>();
                          if (allows(sums.mask, row) &&
                              pull_entries(A, x, sums.semiring, pattern.offsets[row],
                                           pattern.offsets[row + 1], sum) &&
                              sums.matters(row, sum)) {
                            sums.values[row] = sum;
                            bits |= bit_of(row);
                          }
                        }
                        if (bits == 0) continue;
                        sums.bits[word] = bits;
                        sums.flag(Atomics(), word);
                      }
                    });
}

/// A thread for each row of each segment.
template <class Exec, class Scalar, class Ordinal, class Offset>
void pull_by_segments(const Exec& exec, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                      const Job<Scalar, Ordinal>& job) {
  for_each(
      exec, pull_label, A.pull_count() * word_bits, KOKKOS_LAMBDA(Index i) {
        if (job.x.current().size == 0) return;
        const auto& pattern = A.csr.pattern;
        const RowSegment<Ordinal> segment = A.pull_at(word_of(i));
        const Index row = Index{segment.owner} * word_bits + (i & (word_bits - 1));
        if (row >= pattern.rows || !allows(job.sums.mask, row)) return;
        const Index first = max<Index>(pattern.offsets[row], segment.first);
        const Index end = min<Index>(pattern.offsets[row + 1], segment.first + segment.length);
        auto sum = job.sums.semiring.template zero<Scalar>();
        if (pull_entries(A.csr, job.x, job.sums.semiring, first, end, sum)) {
          job.sums.add(Atomics(), row, sum);
        }
      });
}

/// Computes y's values again from the rows of op(A), in an order that does not depend on x.
/// y has `most` entries, unless the job says where its size is.
template <class Exec, class Scalar, class Ordinal, class Offset>
void sum_in_order(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                  const Job<Scalar, Ordinal>& job, Index most, int most_lanes) {
  constexpr const char* label = "quintet::spmspv::sum_in_order";
  constexpr int gpu_team_lanes = 128;
  constexpr int host_rows_a_team = 64;
  const int lanes = lanes_that_launch(A.pattern.rows, gpu_team_lanes, most_lanes);
  const int threads = is_host<Exec> ? 1 : gpu_team_lanes / lanes;
  const Index rows_a_team = is_host<Exec> ? host_rows_a_team : threads;
  const auto teams = static_cast<int>(ceil_div(most, rows_a_team));
  Kokkos::parallel_for(
      label, Teams<Exec>(exec, teams, threads, lanes), KOKKOS_LAMBDA(const Team<Exec>& team) {
        const Index first = team.league_rank() * rows_a_team;
        const Index size = job.y_size == nullptr ? most : *job.y_size;
        if (first >= size) return;
        Kokkos::parallel_for(
            Kokkos::TeamThreadRange(team, first, min(first + rows_a_team, size)), [&](Index i) {
              const Offset* row = A.pattern.offsets + job.y.indices[i];
              Scalar sum(0);
              Kokkos::parallel_reduce(
                  Kokkos::ThreadVectorRange(team, row[0], row[1]),
                  [&](Offset k, Scalar& part) {
                    pull_entries(A, job.x, job.sums.semiring, k, k + 1, part);
                  },
                  sum);
              Kokkos::single(Kokkos::PerThread(team),
                             [&] { job.y.values[i] = job.sums.finish(job.y.indices[i], sum); });
            });
      });
}

}  // namespace generic

/// For pulling from `entries` of the matrix.
inline Work pull_work(const Workload& load, double entries) {
  const auto [scalar, ordinal, offset] = load.bytes;
  const double values = entries * scalar * load.entries_met(real(sector_bytes) / scalar);
  return {.kernel = (load.is_full() ? kernels::pull_full : kernels::pull).on(load.backend),
          .bytes = entries * ordinal + values + load.rows * offset +
                   (load.size + load.y_size()) * scalar,
          .gathers = entries * load.density * scattered_share,
          .gather_span = load.size * scalar * scattered_share,
          .lines = entries * typical_scatter,
          .branches = entries * std::min(load.density, 1 - load.density) *
                      (load.is_clustered ? scattered_share : 1),
          .threads = load.rows,
          .steps = entries,
          .longest_chain = real(std::min<Index>(load.features.longest_row, pull_segment))};
}

struct Pull {
  static constexpr auto id = SpmspvAlgorithm::pull;
  static constexpr const char* name = "pull";
  static constexpr bool is_by_rows = true;
  static constexpr bool has_tiles = false;

  static std::vector<Work> cost(const Workload& load, int /*shift*/) {
    Work pull = pull_work(load, load.entries);
    if (load.backend != Backend::tuned || !load.is_full() || !load.features.has_whole_rows) {
      return {tile_vector_work(load), pull, collect_work(load)};
    }
    // The kernel writes y itself, and its launch stands for the wait for y's size.
    pull.kernel = kernels::pull_direct.tuned;
    pull.longest_chain = std::min(pull.longest_chain, real(pull_segment / word_bits));
    return {tile_vector_work(load), pull};
  }
};

}  // namespace quintet::detail::spmspv
