// Stream compaction by a bit for each item, whose prefix sums give the chosen items' positions.
#pragma once

#include "backends/common/bits.hpp"
#include "primitives/load_balance.hpp"
#include "runtime/context.hpp"

namespace quintet::detail {

struct Selection {
  Index count;  // of the chosen items
  const std::uint32_t* words;
  const Index* before_words;

  KOKKOS_FUNCTION bool has(Index i) const { return (words[word_of(i)] & bit_of(i)) != 0; }

  /// The chosen items before `i`, which may be the end.
  KOKKOS_FUNCTION Index before(Index i) const {
    return before_words[word_of(i)] + popcount(words[word_of(i)] & (bit_of(i) - 1));
  }
};

/// Chooses the items below `count` for which is_chosen(i, cursor), with a cursor as in
/// for_each_rising. The result is in temporaries. Waits for the instance.
template <class Exec, class IsChosen>
Selection select_items(Context<Exec>& context, const char* label, Index count,
                       const IsChosen& is_chosen) {
  const Index word_count = word_of(count) + 1;
  auto* words = context.template temporary<std::uint32_t>(word_count);
  auto* before = context.template temporary<Index>(word_count + 1);
  auto* flags = context.template temporary<bool>(count);
  for_each_rising(
      context.exec, label, count,
      KOKKOS_LAMBDA(Index i, SegmentCursor & cursor) { flags[i] = is_chosen(i, cursor); });
  for_each(
      context.exec, label, word_count, KOKKOS_LAMBDA(Index word) {
        std::uint32_t bits = 0;
        for (Index i = word * word_bits; i < min((word + 1) * word_bits, count); ++i) {
          bits |= flags[i] ? bit_of(i) : 0;
        }
        words[word] = bits;
      });
  const Index chosen = offsets_from_sizes(
      context.exec, label, word_count, before,
      KOKKOS_LAMBDA(Index word) { return Index{popcount(words[word])}; });
  return {chosen, words, before};
}

}  // namespace quintet::detail
