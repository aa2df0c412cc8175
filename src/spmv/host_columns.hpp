// Sliced ELL's own columns as a CPU reads them: those of a few neighbouring lanes together. Each
// reader gives a column as a base for the slot plus a lane's offset, which is meaningless in
// padding.
#pragma once

#include <cstring>
#include <limits>
#include <type_traits>

#include "backends/common/prefetch.hpp"
#include "backends/common/spmv/sliced_layout.hpp"

namespace quintet::detail::spmv {

/// As many sums as stay in registers, and a cache line of values in double precision.
inline constexpr int lane_group = 8;

/// Whether a group's codes include `value`. It tests eight bytes of them at a time.
template <class Code>
bool group_has(const Code* codes, Code value) {
  using Word = std::uint64_t;
  using Unsigned = std::make_unsigned_t<Code>;
  constexpr Word lowest = ~Word{0} / std::numeric_limits<Unsigned>::max();  // bit of each code
  Word borrows = 0;
  for (int i = 0; i < lane_group; i += sizeof(Word) / sizeof(Code)) {
    Word word = 0;
    std::memcpy(&word, codes + i, sizeof word);
    word ^= lowest * static_cast<Unsigned>(value);
    borrows |= (word - lowest) & ~word;
  }
  return (borrows & lowest << (std::numeric_limits<Unsigned>::digits - 1)) != 0;
}

template <class Decoder>
struct GroupColumns;

template <class Ordinal>
struct GroupColumns<WideColumns<Ordinal, PlainLoads>> {
  const Ordinal* columns;

  GroupColumns(const SlicedPattern<Ordinal>& A, Index first)
      : columns(WideColumns<Ordinal, PlainLoads>(A.locate(first)).columns) {}

  Index base(Index /*slot*/) const { return 0; }
  Index offset(Index slot, int i) const { return columns[slot * slice_rows + i]; }
  bool is_padding(Index slot, int i) const { return offset(slot, i) == no_column; }
  bool has_padding(Index slot) const {
    return group_has<Ordinal>(columns + slot * slice_rows, no_column);
  }
  void prefetch(Index slot) const { prefetch_stream(columns + slot * slice_rows); }
};

template <class Ordinal, class Delta, bool FromDiagonal>
struct GroupColumns<DeltaColumns<Ordinal, PlainLoads, Delta, FromDiagonal>> {
  DeltaColumns<Ordinal, PlainLoads, Delta, FromDiagonal> lead;
  Index origins[lane_group] = {};

  GroupColumns(const SlicedPattern<Ordinal>& A, Index first) : lead(A.locate(first)) {
    for (int i = 0; FromDiagonal && i < lane_group; ++i)
      origins[i] = block_start<Ordinal>(A.row_at(first + i), A.block.size);
  }

  Index base(Index slot) const { return lead.bases[slot]; }
  Index offset(Index slot, int i) const {
    return lead.deltas[slot * slice_rows + i] + (FromDiagonal ? origins[i] : 0);
  }
  bool is_padding(Index slot, int i) const {
    return lead.deltas[slot * slice_rows + i] == lead.padding;
  }
  bool has_padding(Index slot) const {
    return group_has(lead.deltas + slot * slice_rows, lead.padding);
  }
  void prefetch(Index slot) const { prefetch_stream(lead.deltas + slot * slice_rows); }
};

template <class Ordinal>
struct GroupColumns<BlockColumns<Ordinal, PlainLoads>> {
  BlockColumns<Ordinal, PlainLoads> lead;
  Index block_rows[lane_group];  // after the first lane's

  GroupColumns(const SlicedPattern<Ordinal>& A, Index first) : lead(A.locate(first)) {
    const auto within = static_cast<unsigned>(first - block_start<Ordinal>(first, A.block.size));
    for (int i = 0; i < lane_group; ++i) block_rows[i] = A.block.divide(within + i);
  }

  Index base(Index slot) const { return slot - blocks_before(slot) * lead.block.size; }
  Index offset(Index slot, int i) const {
    return lead.firsts[blocks_before(slot) * lead.pitch + block_rows[i]];
  }
  bool is_padding(Index slot, int i) const { return offset(slot, i) == no_column; }
  bool has_padding(Index slot) const {
    Index signs = 0;
    for (int i = 0; i < lane_group; ++i) signs |= offset(slot, i);
    return signs < 0;
  }
  void prefetch(Index /*slot*/) const {}

 private:
  Index blocks_before(Index slot) const { return lead.block.divide(static_cast<unsigned>(slot)); }
};

}  // namespace quintet::detail::spmv
