// Sliced ELL (SELL-C-sigma, with C = 32) with compressed columns.
//
// A slice is 32 rows, padded to the longest of them (its guide) and stored slot by slot. Each slice
// has the smallest of four column codes that fits it. Every code keeps a row's entries in their CSR
// order, so new values are placed without a map.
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
enum class ColumnCode : std::int32_t { shared, blocks, narrow, wide };

struct alignas(16) Slice {
  std::uint32_t first_slot;  // of its values, in units of slice_rows
  std::uint32_t first_code;  // of its columns, in units of code_alignment bytes
  std::int32_t width;
  ColumnCode code;
};

/// A row's location in the format, which is all that a decoder needs.
struct SlicedRow {
  Slice slice;
  std::byte* codes;
  Index position;  // after sorting
  Index row;
  int block;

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
        diagonal(block_start<Ordinal>(at.row, at.block)),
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
  unsigned block;

  QUINTET_FUNCTION explicit BlockColumns(const SlicedRow& at)
      : firsts(reinterpret_cast<Ordinal*>(at.codes) + at.position / at.block -
               (at.position - at.lane()) / at.block),
        pitch(block_rows(at.block)),
        block(static_cast<unsigned>(at.block)) {}

  /// The most rows of blocks that one slice can touch.
  static QUINTET_FUNCTION int block_rows(int block) {
    return slice_rows % block == 0 ? slice_rows / block : (slice_rows + block - 2) / block + 1;
  }

  static QUINTET_FUNCTION Index bytes(Index width, int block) {
    return width / block * block_rows(block) * Index{sizeof(Ordinal)};
  }

  QUINTET_FUNCTION Ordinal operator()(Index slot) const {
    const auto narrowed = static_cast<unsigned>(slot);
    const Ordinal first = Loads::reused(firsts + Index{narrowed / block} * pitch);
    return first == no_column ? no_column : first + static_cast<Ordinal>(narrowed % block);
  }
};

/// Banded matrices: a 16-bit offset from the guide row's column in the same slot.
template <class Ordinal, class Loads>
struct NarrowColumns {
  static constexpr std::int16_t padding = INT16_MIN;
  static constexpr Index reach = INT16_MAX;

  std::int16_t* offsets;
  Ordinal* bases;

  QUINTET_FUNCTION explicit NarrowColumns(const SlicedRow& at)
      : offsets(reinterpret_cast<std::int16_t*>(at.codes) + at.lane()),
        bases(reinterpret_cast<Ordinal*>(at.codes + offset_bytes(at.slice.width))) {}

  static QUINTET_FUNCTION Index offset_bytes(Index width) {
    return width * slice_rows * Index{sizeof(std::int16_t)};
  }

  static QUINTET_FUNCTION Index bytes(Index width) {
    return offset_bytes(width) + width * Index{sizeof(Ordinal)};
  }

  QUINTET_FUNCTION Ordinal operator()(Index slot) const {
    const std::int16_t offset = Loads::once(offsets + slot * slice_rows);
    const Ordinal base = Loads::reused(bases + slot);
    return offset == padding ? no_column : base + offset;
  }
};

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
  int block;             // the size of the dense blocks, or 1
  const Ordinal* order;  // the row at each position; null where rows are not sorted
  const Slice* slices;
  std::byte* codes;

  QUINTET_FUNCTION Index row_at(Index position) const {
    return order == nullptr ? position : order[position];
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
    case ColumnCode::narrow:
      return use(NarrowColumns<Ordinal, Loads>(at));
    case ColumnCode::wide:
      return use(WideColumns<Ordinal, Loads>(at));
  }
}

template <class Stored, class Ordinal>
struct SlicedLayout {
  static constexpr const char* label = "quintet::spmv::sliced_ell";

  SlicedPattern<Ordinal> pattern;
  const Stored* values;  // zero in padding
  LaunchShape shape;
};

}  // namespace quintet::detail::spmv
