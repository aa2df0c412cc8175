// Numeric reuse with no accumulator: a plan records where in its row of C each product goes.
//
// Products are numbered in Gustavson's order. Those of one entry of A are a run, which multiplies
// consecutive values of B. A call reads no pattern of the caller's, so a wrong one cannot take it
// out of bounds.
#pragma once

#include <cstdint>

#include "backends/common/host_device.hpp"

namespace quintet::detail::spgemm {

template <class Offset>
struct Recording {
  Index rows = 0;
  const Offset* a_offsets = nullptr;
  const Index* c_offsets = nullptr;
  const Offset* run_starts = nullptr;             // in B, for each entry of A
  const std::uint32_t* first_products = nullptr;  // of each run, and an end
  void* positions = nullptr;                      // of each product
  int position_bytes = 1;                         // or 2 or 4, as the longest row of C needs

  // The tuned kernel sums a light row in shared memory, on one subwarp. The others need atomics.
  int lanes = 0;         // of that subwarp
  int most_entries = 0;  // of C, in a light row; 0 if none is
  Index most_steps = 0;
  /// Rows of like length together, the longest first, if they differ much. Its elements are
  /// columns.
  AnyOffsets order = {};

  QUINTET_FUNCTION Index first_product(Index row) const { return first_products[a_offsets[row]]; }
  QUINTET_FUNCTION Index products(Index row) const {
    return first_product(row + 1) - first_product(row);
  }
  QUINTET_FUNCTION Index entries(Index row) const { return c_offsets[row + 1] - c_offsets[row]; }

  QUINTET_FUNCTION bool is_light(Index row_entries, Index runs, Index row_products) const {
    return row_entries <= most_entries && runs * lanes + row_products <= most_steps * lanes;
  }

  QUINTET_FUNCTION bool is_light(Index row) const {
    return is_light(entries(row), a_offsets[row + 1] - a_offsets[row], products(row));
  }

  /// Returns use(the positions, in their own type).
  QUINTET_CALLS_EITHER_SIDE
  template <class Use>
  QUINTET_FUNCTION auto with_positions(const Use& use) const {
    if (position_bytes == 1) return use(static_cast<std::uint8_t*>(positions));
    if (position_bytes == 2) return use(static_cast<std::uint16_t*>(positions));
    return use(static_cast<std::uint32_t*>(positions));
  }

  QUINTET_FUNCTION int position(Index product) const {
    return with_positions([&](const auto* all) { return static_cast<int>(all[product]); });
  }
};

inline constexpr int most_chunk_warps = 16;
inline constexpr int warp_cached_sums = 64;

/// Some consecutive products, of which each warp of a block takes a share.
struct ChunkRange {
  std::uint32_t first;
  std::uint32_t end;

  QUINTET_FUNCTION std::uint32_t share_start(int warp, int warps) const {
    const std::uint32_t share = (end - first + warps - 1) / warps;
    return min(first + share * warp, end);
  }
};

/// Those of a heavy row that one block of the tuned kernel takes.
template <class Offset>
struct HeavyChunk : ChunkRange {
  Index first_entry;  // of the row of C
  int entries;
  bool is_whole_row;
  bool has_short_runs;            // so that many threads may add to one entry at once
  Offset end_run;                 // of the row
  Offset runs[most_chunk_warps];  // in which the shares start
};

template <class Offset>
struct HeavyChunks {
  const HeavyChunk<Offset>* list = nullptr;
  Index count = 0;
  int most_sums = 0;  // in a block's shared memory
  int warps = 0;
};

/// One call on a recording.
template <class Scalar, class Offset>
struct Replay {
  static constexpr const char* label = "quintet::spgemm::numeric_reuse";

  Recording<Offset> recording;
  const Scalar* a;
  const Scalar* b;
  Scalar* c;
};

}  // namespace quintet::detail::spgemm
