// The steps on x and y that the algorithms share, with their costs: checking, sorting and tiling x,
// and compacting the sparse accumulator into y.
#pragma once

#include <quintet/sparse_vector.hpp>

#include "backends/common/spmspv/layout.hpp"
#include "primitives/load_balance.hpp"
#include "primitives/sort.hpp"
#include "spmspv/cost.hpp"

namespace quintet::detail::spmspv {

template <class Exec, class Scalar, class Ordinal>
void require_indices_within(const Exec& exec, const SparseArray<const Scalar, const Ordinal>& x) {
  const auto bad = find_first(
      exec, "quintet::spmspv::check_indices", x.size,
      KOKKOS_LAMBDA(Index i) { return x.indices[i] < 0 || x.indices[i] >= x.length; });
  if (bad) throw index_outside(*bad, fetch(exec, x.indices + *bad, 1)[0], x.length);
}

/// A temporary copy, in which the entries of one index are added up in the order that they had.
template <class Exec, class Scalar, class Ordinal>
SparseArray<const Scalar, const Ordinal> put_in_order(
    Context<Exec>& context, const SparseArray<const Scalar, const Ordinal>& x,
    const SemiringOps& semiring) {
  constexpr const char* label = "quintet::spmspv::put_in_order";
  const Exec& exec = context.exec;
  const SortKeys format(x.length, x.size);
  const std::uint64_t* sorted = sorted_keys(
      context, label, format, x.size,
      KOKKOS_LAMBDA(Index i) { return format.pack(x.indices[i], i); });
  auto* starts = context.template temporary<Index>(x.size + 1);
  const Index size = find_segments(
      exec, label, x.size, starts,
      KOKKOS_LAMBDA(Index i) { return format.bucket(sorted[i]) != format.bucket(sorted[i - 1]); });
  auto* indices = context.template temporary<Ordinal>(size);
  auto* values = context.template temporary<Scalar>(size);
  for_each(
      exec, label, size, KOKKOS_LAMBDA(Index i) {
        Scalar sum = semiring.result(x.values[format.index(sorted[starts[i]])]);
        for (Index k = starts[i] + 1; k < starts[i + 1]; ++k) {
          sum = semiring(sum, semiring.result(x.values[format.index(sorted[k])]));
        }
        indices[i] = static_cast<Ordinal>(format.bucket(sorted[starts[i]]));
        values[i] = sum;
      });
  return {x.length, size, indices, values};
}

inline constexpr const char* tile_vector_label = "quintet::spmspv::tile_vector";
inline constexpr const char* collect_label = "quintet::spmspv::collect";

namespace generic {

/// Leaves x's size in `checked`, or why the product is refused. The other kernels rely on that.
template <class Exec, class Scalar, class Ordinal>
void check_order(const Exec& exec, const Job<Scalar, Ordinal>& job, Index* checked) {
  constexpr const char* label = "quintet::spmspv::check_order";
  for_each(
      exec, label, 1, KOKKOS_LAMBDA(Index /*only*/) {
        const Index outcome = job.outcome(0);
        *checked = outcome < 0 ? outcome : job.x.current().size;
      });
  const TiledVector<Scalar, Ordinal> x = job.x;
  for_each(
      exec, label, x.size,
      KOKKOS_LAMBDA(Index i) {
        if (i < x.current().size && !x.is_in_order(i)) Atomics().store(*checked, Index{unsorted});
      },
      x.size);
}

/// For a product with no terms.
template <class Exec, class Scalar, class Ordinal>
void leave_empty(const Exec& exec, const Job<Scalar, Ordinal>& job) {
  for_each(
      exec, collect_label, 1, KOKKOS_LAMBDA(Index /*only*/) { *job.y_size = job.outcome(0); });
}

/// x must be in order, unless an `outcome` on the device says that it is not.
template <class Exec, class Scalar, class Ordinal>
void tile_vector(const Exec& exec, const TiledVector<Scalar, Ordinal>& x,
                 const Index* outcome = nullptr) {
  if (x.is_full()) return;
  fill(exec, tile_vector_label, vector_tiles_for(x.length), x.tiles, VectorTile<Ordinal>{});
  for_each(
      exec, tile_vector_label, x.size,
      KOKKOS_LAMBDA(Index i) {
        const auto now = x.current();
        if (i < now.size && (outcome == nullptr || *outcome >= 0)) now.tile(i);
      },
      x.size);
}

/// The words of bits that one thread collects.
template <class Exec>
inline constexpr int collected_words = is_host<Exec> ? chunk_words : 1;

/// Moves the sums to y if it has room, clears them, and stores the outcome. `starts` has room for
/// one more than the threads.
template <class Exec, class Scalar, class Ordinal>
void collect(const Exec& exec, const Job<Scalar, Ordinal>& job, Index* starts) {
  const Index span = collected_words<Exec>;
  const Accumulator<Scalar> sums = job.sums;
  const Index parts = sums.chunks * chunk_words / span;
  enqueue_offsets(
      exec, collect_label, parts, starts, KOKKOS_LAMBDA(Index part) {
        Index count = 0;
        if (sums.flags[part * span / chunk_words] == 0) return count;
        for (Index i = 0; i < span; ++i) count += popcount(sums.bits[part * span + i]);
        return count;
      });
  for_each(
      exec, collect_label, parts,
      KOKKOS_LAMBDA(Index part) {
        Index position = starts[part];
        if (part == 0) *job.y_size = job.outcome(starts[parts]);
        if (position == starts[part + 1]) return;
        const bool writes = job.outcome(starts[parts]) >= 0;
        Atomics().store(sums.flags[part * span / chunk_words], std::uint8_t{0});
        for (Index word = part * span; word < (part + 1) * span; ++word) {
          for (std::uint32_t bits = sums.bits[word]; bits != 0; bits &= bits - 1) {
            const Index row = word * word_bits + countr_zero(bits);
            const Scalar sum = sums.take(row);
            if (writes) job.write(position++, row, sum);
          }
          sums.bits[word] = 0;
        }
      },
      is_host<Exec> ? parts + 8 * starts[parts] : 0);
}

}  // namespace generic

inline Work tile_vector_work(const Workload& load) {
  Work work = {.kernel = kernels::tile_vector.on(load.backend),
               .bytes = load.size * load.bytes.ordinal,
               .threads = load.size};
  if (load.is_full()) return work;  // which is only checked
  work.bytes += load.cols / word_bits * 2 * load.bytes.ordinal;
  work.steps = load.size;
  work.longest_chain = load.density * word_bits;
  work.launches = 2;
  return work;
}

/// Its launches stand for the host's wait for y's size too.
inline Work collect_work(const Workload& load) {
  const double count = load.y_size();
  const double chunks = load.rows / chunk_rows;
  const double flagged = std::min(chunks, count);
  return {.kernel = kernels::collect.on(load.backend),
          .bytes = flagged * chunk_words * 4 + count * (3 * load.bytes.scalar + load.bytes.ordinal),
          .lines = flagged,
          .threads = chunks,
          .steps = count,
          .launches = 2};
}

}  // namespace quintet::detail::spmspv
