// The generic SpMSpV kernels, for an x that is known to be in order.
#pragma once

#include "backends/common/spmspv/form.hpp"
#include "core/shares.hpp"

namespace quintet::detail::spmspv {

inline constexpr const char* tile_vector_label = "quintet::spmspv::tile_vector";
inline constexpr const char* push_label = "quintet::spmspv::push";
inline constexpr const char* pull_label = "quintet::spmspv::pull";
inline constexpr const char* tiles_label = "quintet::spmspv::tiles";
inline constexpr const char* collect_label = "quintet::spmspv::collect";

namespace generic {

template <class Exec, class Scalar, class Ordinal>
bool is_in_order(const Exec& exec, const TiledVector<Scalar, Ordinal>& x) {
  return 0 == reduce<Kokkos::Sum>(
                  exec, "quintet::spmspv::check_order", x.size,
                  KOKKOS_LAMBDA(Index i, Index & faults) { faults += x.is_in_order(i) ? 0 : 1; });
}

template <class Exec, class Scalar, class Ordinal>
void tile_vector(const Exec& exec, const TiledVector<Scalar, Ordinal>& x) {
  if (x.is_full()) return;
  fill(exec, tile_vector_label, vector_tiles_for(x.length), x.tiles, VectorTile<Ordinal>{});
  for_each(
      exec, tile_vector_label, x.size, KOKKOS_LAMBDA(Index i) { x.tile(i); });
}

/// `starts` has room for one more than x's size.
template <class Exec, class Scalar, class Ordinal, class Offset>
void push(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
          const Job<Scalar, Ordinal>& job, Index* starts) {
  const Index products = offsets_from_sizes(
      exec, push_label, job.x.size, starts,
      KOKKOS_LAMBDA(Index i) { return row_length(A.pattern, job.x.indices[i]); });
  const Segments<Index> columns = {starts, job.x.size};
  for_each_even_share(
      exec, push_label, products, KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        const Sums<Scalar> sums = job.sums;
        columns.for_each_part(first, end, [&](Index i, Index from, Index to) {
          const Index start = A.pattern.offsets[job.x.indices[i]];
          const Scalar factor = job.x.values[i];
          for (Index k = start + from; k < start + to; ++k) {
            sums.add(atomics, A.pattern.columns[k], sums.ring.multiply(A.values[k], factor));
          }
        });
      });
}

/// Adds the products of a row's entries from `first` to `end` to `sum`. Returns whether any exists.
template <class Scalar, class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION bool pull_entries(const CsrArrays<Scalar, Ordinal, Offset>& A,
                                         const TiledVector<Scalar, Ordinal>& x, const Ring ring,
                                         Index first, Index end, Scalar& sum) {
  if (x.is_full() && ring.is_plain()) {  // a loop with no tests, for the usual dense product
    for (Index k = first; k < end; ++k) sum += A.values[k] * x.values[A.pattern.columns[k]];
    return first < end;
  }
  bool is_present = false;
  for (Index k = first; k < end; ++k) {
    const Ordinal place = x.find(A.pattern.columns[k]);
    if (place < 0) continue;
    sum = ring(sum, ring.multiply(A.values[k], x.values[place]));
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
  for_each_share(
      exec, pull_label, job.sums.bits, words, work_before(words), work_before,
      [=](Index first, Index end) {
        const auto [x, sums, y] = job;
        for (Index word = first; word < end; ++word) {
          std::uint32_t bits = 0;
          const Index end_row = smaller((word + 1) * word_bits, pattern.rows);
          for (Index row = word * word_bits; row < end_row; ++row) {
            auto sum = sums.ring.template zero<Scalar>();
            if (allows(sums.mask, row) && pull_entries(A, x, sums.ring, pattern.offsets[row],
                                                       pattern.offsets[row + 1], sum)) {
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

/// A thread for each row of each piece.
template <class Exec, class Scalar, class Ordinal, class Offset>
void pull_by_pieces(const Exec& exec, const Form<Scalar, Ordinal, Offset>& A,
                    const Job<Scalar, Ordinal>& job) {
  for_each(
      exec, pull_label, A.pull_count() * word_bits, KOKKOS_LAMBDA(Index i) {
        const auto& pattern = A.lines.pattern;
        const Piece<Ordinal> piece = A.pull_at(word_of(i));
        const Index row = Index{piece.owner} * word_bits + (i & (word_bits - 1));
        if (row >= pattern.rows || !allows(job.sums.mask, row)) return;
        const Index first = larger<Index>(pattern.offsets[row], piece.first);
        const Index end = smaller<Index>(pattern.offsets[row + 1], piece.first + piece.length);
        auto sum = job.sums.ring.template zero<Scalar>();
        if (pull_entries(A.lines, job.x, job.sums.ring, first, end, sum)) {
          job.sums.add(Atomics(), row, sum);
        }
      });
}

/// Multiplies one tile of a strip. By rows, a line's products are added up before they are shared.
template <class Scalar, class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void multiply_tile(const Atomics& atomics,
                                          const Form<Scalar, Ordinal, Offset>& A,
                                          const Job<Scalar, Ordinal>& job, Index strip,
                                          Index tile) {
  const auto& tiles = A.tiles;
  const Ring& ring = job.sums.ring;
  const Index first_line = strip << tiles.shift;
  const Index first_cross = Index{tiles.crosses[tile]} << tiles.shift;
  Index row = -1;
  Scalar sum = ring.zero<Scalar>();
  for (Index k = tiles.tile_starts[tile]; k < tiles.tile_starts[tile + 1]; ++k) {
    const auto [line, cross] = tiles.place(k);
    const Index column = A.is_by_rows ? first_cross + cross : first_line + line;
    const Ordinal place = job.x.find(static_cast<Ordinal>(column));
    if (place < 0) continue;
    const Index own_row = A.is_by_rows ? first_line + line : first_cross + cross;
    const Scalar product = ring.multiply(tiles.values[k], job.x.values[place]);
    if (own_row != row && row >= 0) job.sums.add(atomics, row, sum);
    sum = own_row == row ? ring(sum, product) : product;
    row = own_row;
  }
  if (row >= 0) job.sums.add(atomics, row, sum);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void tile_rows(const Exec& exec, const Form<Scalar, Ordinal, Offset>& A,
               const Job<Scalar, Ordinal>& job) {
  constexpr Index tiles_worth_a_thread = 256;
  const Segments<Offset> strips = {A.tiles.strip_starts, A.tiles.strips};
  for_each_grain(
      exec, tiles_label, A.tiles.count, 1, tiles_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        strips.for_each_part(first, end, [&](Index strip, Index from, Index to) {
          for (Index tile = strips.starts[strip] + from; tile < strips.starts[strip] + to; ++tile) {
            if (!job.x.meets(A.tiles.crosses[tile], A.tiles.shift)) continue;
            multiply_tile(atomics, A, job, strip, tile);
          }
        });
      });
}

/// The first entry of x that meets a strip brings all its tiles.
template <class Exec, class Scalar, class Ordinal, class Offset>
void tile_columns(const Exec& exec, const Form<Scalar, Ordinal, Offset>& A,
                  const Job<Scalar, Ordinal>& job, Index* starts) {
  constexpr Index tiles_worth_a_thread = 64;
  const Index count = offsets_from_sizes(
      exec, tiles_label, job.x.size, starts, KOKKOS_LAMBDA(Index i) {
        const Offset* strip = A.tiles.strip_starts + (job.x.indices[i] >> A.tiles.shift);
        return job.x.is_first(i, A.tiles.shift) ? strip[1] - strip[0] : 0;
      });
  const Segments<Index> entries = {starts, job.x.size};
  for_each_grain(
      exec, tiles_label, count, 1, tiles_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        entries.for_each_part(first, end, [&](Index i, Index from, Index to) {
          const Index strip = job.x.indices[i] >> A.tiles.shift;
          for (Index tile = from; tile < to; ++tile) {
            multiply_tile(atomics, A, job, strip, A.tiles.strip_starts[strip] + tile);
          }
        });
      });
}

/// The words of bits that one thread collects.
template <class Exec>
inline constexpr int collected_words = is_host<Exec> ? chunk_words : 1;

/// Moves the sums to y if it has room, clears them, and returns their number. `starts` has room for
/// one more than the threads.
template <class Exec, class Scalar, class Ordinal>
Index collect(const Exec& exec, const Job<Scalar, Ordinal>& job, Index* starts) {
  const Index span = collected_words<Exec>;
  const Sums<Scalar> sums = job.sums;
  const Index parts = sums.chunks * chunk_words / span;
  const Index size = offsets_from_sizes(
      exec, collect_label, parts, starts, KOKKOS_LAMBDA(Index part) {
        Index count = 0;
        if (sums.flags[part * span / chunk_words] == 0) return count;
        for (Index i = 0; i < span; ++i) count += count_ones(sums.bits[part * span + i]);
        return count;
      });
  const SparseArray<Scalar, Ordinal> y = job.y;
  for_each(
      exec, collect_label, parts, KOKKOS_LAMBDA(Index part) {
        Index place = starts[part];
        if (place == starts[part + 1]) return;
        Atomics().store(sums.flags[part * span / chunk_words], std::uint8_t{0});
        for (Index word = part * span; word < (part + 1) * span; ++word) {
          for (std::uint32_t bits = sums.bits[word]; bits != 0; bits &= bits - 1) {
            const Index row = word * word_bits + lowest_one(bits);
            const Scalar sum = sums.take(row);
            if (size > y.size) continue;
            y.indices[place] = static_cast<Ordinal>(row);
            y.values[place++] = sum;
          }
          sums.bits[word] = 0;
        }
      });
  return size;
}

/// Computes y's values again from the rows of op(A), in an order that does not depend on x.
template <class Exec, class Scalar, class Ordinal, class Offset>
void sum_in_order(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                  const Job<Scalar, Ordinal>& job, Index size, int most_lanes) {
  constexpr const char* label = "quintet::spmspv::sum_in_order";
  constexpr int gpu_team_lanes = 128;
  constexpr int host_rows_a_team = 64;
  const int lanes = lanes_that_launch(A.pattern.rows, gpu_team_lanes, most_lanes);
  const int threads = is_host<Exec> ? 1 : gpu_team_lanes / lanes;
  const Index rows_a_team = is_host<Exec> ? host_rows_a_team : threads;
  const auto teams = static_cast<int>(ceil_div(size, rows_a_team));
  Kokkos::parallel_for(
      label, Teams<Exec>(exec, teams, threads, lanes), KOKKOS_LAMBDA(const Team<Exec>& team) {
        const Index first = team.league_rank() * rows_a_team;
        Kokkos::parallel_for(
            Kokkos::TeamThreadRange(team, first, smaller(first + rows_a_team, size)), [&](Index i) {
              const Offset* row = A.pattern.offsets + job.y.indices[i];
              Scalar sum(0);
              Kokkos::parallel_reduce(
                  Kokkos::ThreadVectorRange(team, row[0], row[1]),
                  [&](Offset k, Scalar& part) {
                    pull_entries(A, job.x, job.sums.ring, k, k + 1, part);
                  },
                  sum);
              Kokkos::single(Kokkos::PerThread(team), [&] { job.y.values[i] = sum; });
            });
      });
}

}  // namespace generic
}  // namespace quintet::detail::spmspv
