// Sliced ELL (SELL-C-sigma, with C = 32) with compressed columns and values.
//
// A slice is 32 rows, padded to the longest of them (its guide) and stored slot by slot. Each slice
// has the smallest of five column codes that fits it. Every code keeps a row's entries in their CSR
// order, so new values are placed without a map. sliced_values.hpp has the values' codes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/common/host_device.hpp"
#include "backends/common/spmv/layouts.hpp"

namespace quintet::detail::spmv {

inline constexpr int slice_rows = 32;
/// A slice's columns start on a multiple of this many bytes: one memory sector.
inline constexpr int code_alignment = 32;

/// From the smallest to the largest.
enum class ColumnCode : std::uint8_t { shared, blocks, near, narrow, wide };
enum class ValueCode : std::uint8_t { constant, dictionary, single, full };

struct alignas(16) Slice {
  std::uint32_t first_slot;  // of its values, in units of slice_rows
  std::uint32_t first_code;  // of its columns, in units of code_alignment bytes
  std::int32_t width;
  ColumnCode code;
  // These change with the values.
  ValueCode value_code;
  std::uint16_t has_mirrors;
};

/// A row's location in the format, which is all that a decoder needs.
struct SlicedRow {
  Slice slice;
  std::byte* codes;
  Index position;  // after sorting
  Index row;
  BlockSize block;

  QUINTET_FUNCTION int lane() const { return static_cast<int>(position) & (slice_rows - 1); }
  QUINTET_FUNCTION Index first_value() const {
    return Index{slice.first_slot} * slice_rows + lane();
  }
};

/// The first row of the dense block that `row` is in.
template <class Ordinal>
QUINTET_FUNCTION Ordinal block_start(Index row, int block) {
  const auto narrowed = static_cast<Ordinal>(row);
  return block == 1 ? narrowed : narrowed - narrowed % block;
}

// Each decoder maps a slot to the row's column there, or to no_column.

/// Stencils: the whole slice shares one offset from the diagonal a slot, and a mask says which rows
/// have it. A quarter of a byte an entry.
template <class Ordinal, class Loads>
struct SharedColumns {
  struct alignas(2 * sizeof(Ordinal)) Slot {
    Ordinal offset;
    std::uint32_t lanes;
  };

  Slot* slots;
  Ordinal diagonal;
  std::uint32_t lane_bit;

  QUINTET_FUNCTION explicit SharedColumns(const SlicedRow& at)
      : slots(reinterpret_cast<Slot*>(at.codes)),
        diagonal(block_start<Ordinal>(at.row, at.block.size)),
        lane_bit(1U << at.lane()) {}

  static QUINTET_FUNCTION Index bytes(Index width) { return width * Index{sizeof(Slot)}; }

  QUINTET_FUNCTION Ordinal operator()(Index slot) const {
    const Slot shared = slots[slot];
    return (shared.lanes & lane_bit) != 0 ? diagonal + shared.offset : no_column;
  }
};

/// Matrices of dense square blocks: one column a block.
template <class Ordinal, class Loads>
struct BlockColumns {
  Ordinal* firsts;  // this row's first column in each of its blocks, `pitch` apart
  int pitch;
  BlockSize block;

  QUINTET_FUNCTION explicit BlockColumns(const SlicedRow& at)
      : firsts(reinterpret_cast<Ordinal*>(at.codes)),
        pitch(block_rows(at.block.size)),
        block(at.block) {
    const Index first = at.position - at.lane();
    const Index into_block = first - block_start<Ordinal>(first, block.size);
    firsts += block.divide(static_cast<unsigned>(into_block + at.lane()));
  }

  /// The most rows of blocks that one slice can touch.
  static QUINTET_FUNCTION int block_rows(int block) {
    return slice_rows % block == 0 ? slice_rows / block : (slice_rows + block - 2) / block + 1;
  }

  static QUINTET_FUNCTION Index bytes(Index width, int block) {
    return width / block * block_rows(block) * Index{sizeof(Ordinal)};
  }

  QUINTET_FUNCTION Ordinal operator()(Index slot) const {
    const unsigned before = block.divide(static_cast<unsigned>(slot));
    const unsigned within =
        static_cast<unsigned>(slot) - before * static_cast<unsigned>(block.size);
    const Ordinal first = Loads::reused(firsts + before * static_cast<unsigned>(pitch));
    return first == no_column ? no_column : first + static_cast<Ordinal>(within);
  }
};

/// A small difference from a base for each slot, which the guide row gives. With `FromDiagonal`,
/// the bases count from the diagonal.
template <class Ordinal, class Loads, class Delta, bool FromDiagonal>
struct DeltaColumns {
  static constexpr Index reach = (Index{1} << (8 * sizeof(Delta) - 1)) - 1;
  static constexpr Delta padding = -reach - 1;

  Delta* deltas;
  Ordinal* bases;
  Ordinal origin;

  QUINTET_FUNCTION explicit DeltaColumns(const SlicedRow& at)
      : deltas(reinterpret_cast<Delta*>(at.codes) + at.lane()),
        bases(reinterpret_cast<Ordinal*>(at.codes + delta_bytes(at.slice.width))),
        origin(FromDiagonal ? block_start<Ordinal>(at.row, at.block.size) : 0) {}

  static QUINTET_FUNCTION Index delta_bytes(Index width) {
    return width * slice_rows * Index{sizeof(Delta)};
  }

  static QUINTET_FUNCTION Index bytes(Index width) {
    return delta_bytes(width) + width * Index{sizeof(Ordinal)};
  }

  QUINTET_FUNCTION Ordinal operator()(Index slot) const {
    Delta delta = 0;
    // A line of single bytes serves the next slots too.
    if constexpr (sizeof(Delta) == 1) {
      delta = Loads::reused(deltas + slot * slice_rows);
    } else {
      delta = Loads::once(deltas + slot * slice_rows);
    }
    const Ordinal base = Loads::reused(bases + slot);
    return delta == padding ? no_column : base + delta + origin;
  }
};

/// Stencils on irregular domains, whose offsets from the diagonal drift from line to line.
template <class Ordinal, class Loads>
using NearColumns = DeltaColumns<Ordinal, Loads, std::int8_t, true>;

/// Banded matrices.
template <class Ordinal, class Loads>
using NarrowColumns = DeltaColumns<Ordinal, Loads, std::int16_t, false>;

/// Everything else: the columns as they are.
template <class Ordinal, class Loads>
struct WideColumns {
  Ordinal* columns;

  QUINTET_FUNCTION explicit WideColumns(const SlicedRow& at)
      : columns(reinterpret_cast<Ordinal*>(at.codes) + at.lane()) {}

  static QUINTET_FUNCTION Index bytes(Index width) {
    return width * slice_rows * Index{sizeof(Ordinal)};
  }

  QUINTET_FUNCTION Ordinal operator()(Index slot) const {
    return Loads::once(columns + slot * slice_rows);
  }
};

template <class Ordinal>
struct SlicedPattern {
  Index rows;
  BlockSize block;
  Ordinal* order;  // the row at each position; null where rows are not sorted
  Slice* slices;
  std::byte* codes;

  QUINTET_FUNCTION Index row_at(Index position) const {
    return order == nullptr ? static_cast<Ordinal>(position) : order[position];
  }

  QUINTET_FUNCTION SlicedRow locate(Index position) const {
    const Slice slice = slices[static_cast<std::size_t>(position) / slice_rows];
    return {slice, codes + Index{slice.first_code} * code_alignment, position, row_at(position),
            block};
  }
};

/// Calls `use` with the decoder for this row. A whole slice takes the same branch.
template <class Ordinal, class Loads = PlainLoads, class Use>
QUINTET_FUNCTION void with_columns(const SlicedRow& at, const Use& use) {
  switch (at.slice.code) {
    case ColumnCode::shared:
      return use(SharedColumns<Ordinal, Loads>(at));
    case ColumnCode::blocks:
      return use(BlockColumns<Ordinal, Loads>(at));
    case ColumnCode::near:
      return use(NearColumns<Ordinal, Loads>(at));
    case ColumnCode::narrow:
      return use(NarrowColumns<Ordinal, Loads>(at));
    case ColumnCode::wide:
      return use(WideColumns<Ordinal, Loads>(at));
  }
}

}  // namespace quintet::detail::spmv
