// One launch of one accumulator over some rows of C = A * B, by Gustavson's row-wise method.
//
// Every accumulator is written once, for a thread group: the threads that work on one row. It has
//   rank, size             this thread's number, and how many there are
//   sync()                 a barrier
//   any(flag)              true while this group or one in lock step with it has work
//   scan(value, total)     an exclusive prefix sum
//   least(value), sum(value), sort(keys, count)
//   claim, set_bits, add   atomic updates
//   subwarp()              this thread's part of the group, which can merge in registers
// All threads of a group, and of the groups in lock step with it, make each collective call
// together.
#pragma once

#include <cstddef>
#include <quintet/spgemm_options.hpp>
#include <type_traits>

#include "backends/common/bits.hpp"
#include "backends/common/checksums.hpp"

namespace quintet::detail::spgemm {

/// The scalar type of the symbolic phase.
struct NoValue {
  NoValue() = default;
  QUINTET_FUNCTION explicit constexpr NoValue(int /*zero*/) {}
  QUINTET_FUNCTION NoValue operator*(NoValue /*other*/) const { return {}; }
  QUINTET_FUNCTION void operator+=(NoValue /*other*/) {}
};

template <class Scalar>
inline constexpr bool has_values = !std::is_same_v<Scalar, NoValue>;

template <class Group, class Scalar, class Position>
QUINTET_FUNCTION Scalar read_value(const Scalar* values, Position position) {
  if constexpr (has_values<Scalar>) {
    return Group::Loads::reused(values + position);
  } else {
    return {};
  }
}

template <class T>
inline constexpr T largest = static_cast<T>(~std::make_unsigned_t<T>{0} >>
                                            (std::is_signed_v<T> ? 1 : 0));

/// How a thread group divides a row's products among its threads.
enum class Traversal {
  evenly,    // equally many to each thread, so that sums need atomics
  by_rows,   // one row of B at a time: no two threads meet in a column unless B repeats it
  serially,  // one product at a time
};

/// The launches for rows that are split into parts. The symbolic phase stops before `add`.
enum class Stage { clear, list, mark, count, add };

/// The keys that a thread sorts in registers, and the most rows of B that it merges.
inline constexpr int thread_items = 8;
inline constexpr int few_heads = 5;  // as in a 2D stencil
/// The threads of a block that merge one chunk of a row, in the tuned smem_spgemm.
inline constexpr int subwarp_lanes = 8;

/// The launch shape: an accumulator and its sizes.
struct Shape {
  SpgemmAlgorithm algorithm = SpgemmAlgorithm::automatic;
  Traversal traversal = Traversal::evenly;
  int threads = 1;  // of a thread group
  int block_threads = 1;
  int heads = thread_items;  // rows of B that a merging thread holds
  int words = 0;             // of a bitmap
  int parts = 1;             // of a row, each with a thread group
  bool has_wide_keys = false;
  /// In products, slots of a hash table, sums beside a bitmap or a merge, or listed rows of B.
  Index capacity = 0;
  Index longest_own = 0;  // of the rows of B that one part takes alone

  // The layout of a thread group's table, which starts with its keys.
  Index values_at = 0;
  Index spare_at = 0;
  Index table_bytes = 0;
  int traversal_bytes = 0;  // in shared memory even when the table is not
};

/// The memory of one thread group.
template <class Scalar, class Ordinal>
struct Scratch {
  std::byte* b_rows;
  std::byte* table;
  const Shape& shape;

  template <class Key = Ordinal>
  QUINTET_FUNCTION Key* keys() const {
    return reinterpret_cast<Key*>(table);
  }
  QUINTET_FUNCTION Scalar* values() const {
    return reinterpret_cast<Scalar*>(table + shape.values_at);
  }
  template <class T>
  QUINTET_FUNCTION T* spare() const {
    return reinterpret_cast<T*>(table + shape.spare_at);
  }
};

/// The band of B: row i has its columns from middle(i) - below to middle(i) + above.
struct Band {
  double slope = 0;
  Index below = 0;
  Index above = 0;

  QUINTET_FUNCTION Index middle(Index row) const {
    return static_cast<Index>(static_cast<double>(row) * slope);
  }
};

template <class Scalar, class Ordinal, class Offset>
struct Factors {
  CsrArrays<Scalar, Ordinal, Offset> A;
  CsrArrays<Scalar, Ordinal, Offset> B;

  QUINTET_FUNCTION Factors<NoValue, Ordinal, Offset> patterns() const {
    return {{A.pattern}, {B.pattern}};
  }
};

/// A row of A, and where its row of C goes.
template <class Scalar, class Ordinal, class Offset>
struct Row {
  Offset begin = 0;
  Offset length = 0;
  int size = 0;  // of C's row; in the symbolic phase, an upper bound
  Ordinal* columns = nullptr;
  Scalar* values = nullptr;
};

template <class Scalar, class Ordinal, class Offset>
struct Job {
  Factors<Scalar, Ordinal, Offset> factors;
  Band band;
  Shape shape;
  Index first_row = 0;             // of the batch, from which `order` and `sizes` count
  const Ordinal* order = nullptr;  // null for all of the batch's rows
  Index rows = 0;
  std::byte* tables = nullptr;  // for `thread groups` at a time, unless they are in shared memory
  Index groups = 0;
  Stage stage = Stage::clear;
  bool may_overlap = false;  // with the launch before it

  const int* bounds = nullptr;  // on the symbolic phase's `sizes`, which may overwrite them
  int* sizes = nullptr;
  // A plan passes its own offsets, so that no operand can cause a write out of bounds.
  AnyOffsets offsets = {};
  Ordinal* columns = nullptr;
  Scalar* values = nullptr;
  bool writes_columns = true;  // false for numeric reuse, which reads them
  /// On the host: comparisons of patterns. A launch that takes them along clears them.
  ChecksumJobs* pending_checks = nullptr;

  QUINTET_FUNCTION Index row_at(Index position) const {
    return order == nullptr ? position : Index{order[position]};
  }

  /// The row at this position of the order, or an empty one past the end.
  QUINTET_FUNCTION Row<Scalar, Ordinal, Offset> open(Index position) const {
    if (position >= rows) return {};
    const Index row = first_row + row_at(position);
    const Offset begin = factors.A.pattern.offsets[row];
    const Offset length = factors.A.pattern.offsets[row + 1] - begin;
    if constexpr (has_values<Scalar>) {
      const Index start = offset_at(offsets, row);
      return {begin, length, static_cast<int>(offset_at(offsets, row + 1) - start), columns + start,
              values + start};
    } else {
      return {begin, length, bounds[row - first_row]};
    }
  }

  QUINTET_FUNCTION void store(const Row<Scalar, Ordinal, Offset>& row, int entry, Ordinal column,
                              Scalar value) const {
    if constexpr (has_values<Scalar>) {
      if (entry >= row.size) return;
      if (writes_columns) row.columns[entry] = column;
      row.values[entry] = value;
    }
  }
};

/// Calls Accumulator()(group, job, row, scratch), which in the symbolic phase returns the row's
/// size.
template <class Accumulator, class Group, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void accumulate(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                 Index position, std::byte* b_rows, std::byte* table) {
  const int size = Accumulator()(group, job, job.open(position),
                                 Scratch<Scalar, Ordinal>{b_rows, table, job.shape});
  if (!has_values<Scalar> && group.rank == 0 && position < job.rows)
    job.sizes[job.row_at(position)] = size;
}

}  // namespace quintet::detail::spgemm
