// From the dense sums to a sorted y.
#pragma once

#include "backends/common/spmspv/layout.hpp"
#include "primitives/load_balance.hpp"

namespace quintet::detail::spmspv {

inline constexpr const char* collect_label = "quintet::spmspv::collect";

namespace generic {

/// The words of bits that one thread collects.
template <class Exec>
inline constexpr int collected_words = is_host<Exec> ? chunk_words : 1;

/// Moves the sums to y if it has room, clears them, and returns their number. `starts` has room for
/// one more than the threads.
template <class Exec, class Scalar, class Ordinal>
Index collect(const Exec& exec, const Job<Scalar, Ordinal>& job, Index* starts) {
  const Index span = collected_words<Exec>;
  const Accumulator<Scalar> sums = job.sums;
  const Index parts = sums.chunks * chunk_words / span;
  const Index size = offsets_from_sizes(
      exec, collect_label, parts, starts, KOKKOS_LAMBDA(Index part) {
        Index count = 0;
        if (sums.flags[part * span / chunk_words] == 0) return count;
        for (Index i = 0; i < span; ++i) count += popcount(sums.bits[part * span + i]);
        return count;
      });
  const SparseArray<Scalar, Ordinal> y = job.y;
  for_each(
      exec, collect_label, parts, KOKKOS_LAMBDA(Index part) {
        Index position = starts[part];
        if (position == starts[part + 1]) return;
        Atomics().store(sums.flags[part * span / chunk_words], std::uint8_t{0});
        for (Index word = part * span; word < (part + 1) * span; ++word) {
          for (std::uint32_t bits = sums.bits[word]; bits != 0; bits &= bits - 1) {
            const Index row = word * word_bits + countr_zero(bits);
            const Scalar sum = sums.take(row);
            if (size > y.size) continue;
            y.indices[position] = static_cast<Ordinal>(row);
            y.values[position++] = sum;
          }
          sums.bits[word] = 0;
        }
      });
  return size;
}

}  // namespace generic
}  // namespace quintet::detail::spmspv
