// One launch of one accumulator over some rows of C = A * B.
//
// Every accumulator is written once, for a crew: the threads that share a row. A crew has
//   rank, size             this thread's number, and how many there are
//   sync()                 a barrier
//   any(flag)              true while this crew or one in lock step with it has work
//   scan(value, total)     the sum over the earlier threads
//   least(value), sum(value), sort(keys, count)
//   claim, set_bits, add   atomic updates
//   squad()                this thread's part of the crew that can merge in registers
// All of a crew, and of those in lock step with it, make each collective call together.
#pragma once

#include <cstddef>
#include <quintet/spgemm_options.hpp>
#include <type_traits>

#include "backends/common/bits.hpp"
#include "backends/common/checksums.hpp"

namespace quintet::detail::spgemm {

/// The scalar type of a pass that only counts.
struct NoValue {
  NoValue() = default;
  QUINTET_FUNCTION explicit constexpr NoValue(int /*zero*/) {}
  QUINTET_FUNCTION NoValue operator*(NoValue /*other*/) const { return {}; }
  QUINTET_FUNCTION void operator+=(NoValue /*other*/) {}
};

template <class Scalar>
inline constexpr bool has_values = !std::is_same_v<Scalar, NoValue>;

template <class Crew, class Scalar, class Position>
QUINTET_FUNCTION Scalar read_value(const Scalar* values, Position position) {
  if constexpr (has_values<Scalar>) {
    return Crew::Loads::reused(values + position);
  } else {
    return {};
  }
}

template <class T>
inline constexpr T largest = static_cast<T>(~std::make_unsigned_t<T>{0} >>
                                            (std::is_signed_v<T> ? 1 : 0));

/// How a crew shares out a row's products.
enum class Walk {
  evenly,   // equally many to each thread, so that sums need atomics
  by_rows,  // one row of B at a time: no two threads meet in a column unless B repeats it
  alone,    // one at a time
};

/// Of rows that are cut into parts. A count has no sums to add.
enum class Stage { clear, mark, count, add };

/// The keys that a thread sorts in registers, and the most rows of B that it merges.
inline constexpr int thread_items = 8;
inline constexpr int few_heads = 5;  // as in a 2D stencil
/// The threads of a block that merge one share, in the tuned smem_spgemm.
inline constexpr int squad_lanes = 8;

/// An accumulator and its sizes.
struct Shape {
  SpgemmAlgorithm algorithm = SpgemmAlgorithm::automatic;
  Walk walk = Walk::evenly;
  int threads = 1;  // of a crew
  int block_threads = 1;
  int heads = thread_items;  // of a merging thread
  int words = 0;             // of a bitmap
  int parts = 1;             // of a row, each with a crew
  bool has_wide_keys = false;
  Index capacity = 0;  // in products, slots of a hash table, or sums beside a bitmap or a merge

  // A crew's memory. Its keys come first.
  Index values_at = 0;
  Index spare_at = 0;
  Index table_bytes = 0;
  int list_bytes = 0;  // for the walk; near the processor even when the table is not
};

template <class Scalar, class Ordinal>
struct Scratch {
  std::byte* lists;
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

/// Bounds the columns of B's rows by their distance from its diagonal, stretched to its corner.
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
  int size = 0;  // of C's row; while that is being counted, a bound on it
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
  std::byte* tables = nullptr;  // for `crews` at a time, unless they are in shared memory
  Index crews = 0;
  Stage stage = Stage::clear;
  bool may_overlap = false;  // with the launch before it

  const int* bounds = nullptr;  // on the sizes that a count finds, which may replace them
  int* sizes = nullptr;
  // The rows' bounds are the plan's own, so that no operand can lead a write astray.
  AnyOffsets offsets = {};
  Ordinal* columns = nullptr;
  Scalar* values = nullptr;
  bool writes_columns = true;  // or reads them
  /// On the host: comparisons of patterns. A launch that takes them along clears them.
  ChecksumJobs* pending_checks = nullptr;

  QUINTET_FUNCTION Index row_at(Index place) const {
    return order == nullptr ? place : Index{order[place]};
  }

  /// Empty past the last place.
  QUINTET_FUNCTION Row<Scalar, Ordinal, Offset> open(Index place) const {
    if (place >= rows) return {};
    const Index row = first_row + row_at(place);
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

/// An accumulator is called with (crew, job, row, scratch), and in a count returns the row's size.
template <class Accumulator, class Crew, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void accumulate(const Crew& crew, const Job<Scalar, Ordinal, Offset>& job,
                                 Index place, std::byte* lists, std::byte* table) {
  const int size =
      Accumulator()(crew, job, job.open(place), Scratch<Scalar, Ordinal>{lists, table, job.shape});
  if (!has_values<Scalar> && crew.rank == 0 && place < job.rows)
    job.sizes[job.row_at(place)] = size;
}

}  // namespace quintet::detail::spgemm
