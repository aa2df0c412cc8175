// Checksums of a CSR matrix, by which a plan notices that the caller's arrays have changed.
//
// Chunk c covers the offsets, columns and values from index 256 c on. Its checksum has the
// pattern's hash in the low half and the values' in the high half. A hash is a sum of 32-bit words
// times pseudo-random weights, so threads can add it up in any order.
#pragma once

#include <cstdint>

#include "backends/common/faults.hpp"

namespace quintet::detail {

inline constexpr int checksum_chunk = 256;

/// The entries whose values a plan uses.
enum class UsedEntries : std::uint8_t { all, lower, strictly_lower, upper, strictly_upper };

/// Where an entry lies, from the offsets of the row whose number is the entry's column. That needs
/// no search for the entry's own row.
struct DiagonalSide {
  Index entry;
  Index row_begin;
  Index row_end;

  QUINTET_FUNCTION bool is_above() const { return entry < row_begin; }
  QUINTET_FUNCTION bool is_below() const { return entry >= row_end; }

  QUINTET_FUNCTION bool is_among(UsedEntries used) const {
    if (used == UsedEntries::lower) return !is_above();
    if (used == UsedEntries::upper) return !is_below();
    return used == UsedEntries::strictly_lower ? is_below() : is_above();
  }
};

/// A matrix of any types, as 32-bit words, so that one kernel serves them all.
struct MatrixWords {
  Index rows = 0;
  Index entries = 0;
  Index value_count = 0;  // several for each entry of block CSR, and none for a pattern alone
  const std::uint32_t* offsets = nullptr;
  const std::uint32_t* columns = nullptr;
  const std::uint32_t* values = nullptr;
  std::uint8_t offset_words = 0;  // of one element
  std::uint8_t column_words = 0;
  std::uint8_t value_words = 0;
  UsedEntries used = UsedEntries::all;

  QUINTET_FUNCTION Index offset_count() const { return rows == 0 ? 0 : rows + 1; }
  QUINTET_FUNCTION Index chunks() const {
    return ceil_div(max(offset_count(), max(entries, value_count)), checksum_chunk);
  }

  /// For a square matrix. An entry whose column is out of range is not used. It has no branch, so
  /// that a thread's loads for several entries overlap.
  QUINTET_FUNCTION bool uses(Index entry) const {
    const std::uint64_t column = index_at(columns, column_words, entry);
    const auto row = static_cast<Index>(min(column, static_cast<std::uint64_t>(rows - 1)));
    const DiagonalSide side = {entry, static_cast<Index>(index_at(offsets, offset_words, row)),
                               static_cast<Index>(index_at(offsets, offset_words, row + 1))};
    return (column == static_cast<std::uint64_t>(row)) & side.is_among(used);
  }

 private:
  static QUINTET_FUNCTION std::uint64_t index_at(const std::uint32_t* array, int words, Index i) {
    if (words == 1) return array[i];
    return reinterpret_cast<const std::uint64_t*>(array)[i];
  }
};

enum class ChecksumAction : std::uint8_t {
  record,
  compare,
  refresh,  // compares the pattern, and records the values
};

/// The chunks first, first + stride and so on, and after those perhaps one more.
struct ChecksumJob {
  MatrixWords matrix;
  std::uint64_t* checksums = nullptr;
  FaultSink faults = {};
  int count = 0;
  int first = 0;
  int stride = 1;
  int extra = -1;  // is the last of the `count`, unless it is negative
  ChecksumAction action = ChecksumAction::compare;
  MatrixRole role = MatrixRole::only;

  QUINTET_FUNCTION Index chunk(int i) const {
    return extra >= 0 && i == count - 1 ? extra : first + Index{i} * stride;
  }

  /// Takes a chunk's whole checksum.
  QUINTET_FUNCTION void finish(Index chunk, std::uint64_t checksum) const {
    std::uint64_t& kept = checksums[chunk];
    if (action != ChecksumAction::record && static_cast<std::uint32_t>(kept ^ checksum) != 0) {
      report(faults, FaultKind::changed_pattern, static_cast<Index>(role));
    } else if (action != ChecksumAction::compare) {
      kept = checksum;
    } else if (kept != checksum) {
      report(faults, FaultKind::changed_values);
    }
  }
};

/// The matrices of one call, which share a launch.
struct ChecksumJobs {
  static constexpr int most = 3;

  ChecksumJob of[most];

  QUINTET_FUNCTION Index count() const { return Index{of[0].count} + of[1].count + of[2].count; }

  /// Returns the job that has the `i`th of all chunks, and makes `i` count within it.
  QUINTET_FUNCTION const ChecksumJob& locate(Index& i) const {
    int job = 0;
    for (; job < most - 1 && i >= of[job].count; ++job) i -= of[job].count;
    return of[job];
  }
};

/// A comparison that is due. The launch that takes it along clears it.
struct PendingSample {
  ChecksumJob job;

  bool is_due() const { return job.count > 0; }
  ChecksumJob take() {
    const ChecksumJob due = job;
    job.count = 0;
    return due;
  }
};

/// Each array of the pattern has weights of its own, for up to two words an element.
inline constexpr int offset_planes = 2;
inline constexpr int checksum_planes = 4;

/// Of word `plane` of a chunk's `i`th element.
QUINTET_FUNCTION constexpr std::uint32_t checksum_weight(int plane, int i) {
  std::uint32_t bits = static_cast<std::uint32_t>(plane * checksum_chunk + i + 1) * 0x9e3779b1U;
  bits = (bits ^ bits >> 15) * 0x85ebca6bU;
  return (bits ^ bits >> 13) | 1U;
}

/// How many of an array's `length` elements lie in the chunk.
QUINTET_FUNCTION int chunk_length(Index length, Index chunk) {
  return static_cast<int>(
      max<Index>(min<Index>(length - chunk * checksum_chunk, checksum_chunk), 0));
}

QUINTET_FUNCTION std::uint64_t join_hashes(std::uint64_t pattern, std::uint64_t values) {
  const auto fold = [](std::uint64_t sum) { return (sum ^ sum >> 32) & 0xffffffffU; };
  return fold(pattern) | fold(values) << 32;
}

// The GPU form. A warp reads 256 words in a pass, of which a lane takes every 32nd. A word's weight
// is the product of its lane's and of a constant for its turn.

inline constexpr int checksum_lanes = 32;
inline constexpr int checksum_turns = checksum_chunk / checksum_lanes;

/// One lane's term for the words `stride` apart from `first` on, of which it takes the `i`th if
/// takes(i). All its loads are in flight at once.
template <class Takes>
QUINTET_FUNCTION std::uint64_t lane_hash(const std::uint32_t* first, int stride, int plane,
                                         int lane, const Takes& takes) {
  std::uint32_t loaded[checksum_turns];
  QUINTET_UNROLL
  for (int turn = 0; turn < checksum_turns; ++turn) {
    const int i = lane + turn * checksum_lanes;
    loaded[turn] = takes(i) ? first[i * stride] : 0;
  }
  std::uint64_t sum = 0;
  QUINTET_UNROLL
  for (int turn = 0; turn < checksum_turns; ++turn) {
    sum += std::uint64_t{loaded[turn]} * checksum_weight(checksum_planes, turn);
  }
  return sum * checksum_weight(plane, lane);
}

/// For the columns or the values of the chunk's entries for which is_used(entry).
template <class IsUsed>
QUINTET_FUNCTION std::uint64_t lane_entries_hash(const std::uint32_t* array, int words,
                                                 Index entries, Index chunk, int lane,
                                                 const IsUsed& is_used) {
  const int length = chunk_length(entries, chunk) * words;
  std::uint64_t hash = 0;
  QUINTET_KEEP_LOOP
  for (int done = 0; done < length; done += checksum_chunk) {
    const auto takes = [&](int i) {
      // Elements have 1, 2 or 4 words.
      const Index entry = chunk * checksum_chunk + (min(done + i, length - 1) >> words / 2);
      return (done + i < length) & is_used(entry);
    };
    hash += lane_hash(array + chunk * checksum_chunk * words + done, 1, done / checksum_chunk, lane,
                      takes);
  }
  return hash;
}

/// Of the offsets it takes the low words, which settle them if rows have under 2^32 entries.
QUINTET_FUNCTION std::uint64_t lane_pattern_hash(const MatrixWords& A, Index chunk, int lane) {
  std::uint64_t hash = lane_entries_hash(A.columns, A.column_words, A.entries, chunk, lane,
                                         [](Index /*entry*/) { return true; });
  if (const int length = chunk_length(A.offset_count(), chunk); length > 0) {
    hash += lane_hash(A.offsets + chunk * checksum_chunk * A.offset_words, A.offset_words,
                      offset_planes, lane, [&](int i) { return i < length; });
  }
  return hash;
}

/// One lane's term of a chunk's checksum. Unless `MayBeTriangle`, all entries are used.
template <bool MayBeTriangle>
QUINTET_FUNCTION std::uint64_t lane_checksum(const MatrixWords& A, Index chunk, int lane) {
  const auto hash_values = [&](const auto& is_used) {
    return lane_entries_hash(A.values, A.value_words, A.value_count, chunk, lane, is_used);
  };
  const std::uint64_t values = MayBeTriangle && A.used != UsedEntries::all
                                   ? hash_values([&](Index entry) { return A.uses(entry); })
                                   : hash_values([](Index /*entry*/) { return true; });
  return join_hashes(lane_pattern_hash(A, chunk, lane), values);
}

}  // namespace quintet::detail
