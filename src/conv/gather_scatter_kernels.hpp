// Minuet's tiled gather and scatter (Yang et al., EuroSys 2024). A thread moves `tile` vectors of
// one row, interleaved with the other threads' so that accesses coalesce.
#pragma once

#include "backends/common/conv/features.hpp"
#include "conv/segments.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::conv::generic {

/// For the input rows or the output rows of a map, the rows of a buffer that hold their pairs.
struct Slots {
  const Segment* segments;
  int count;
  const int* positions;
  Index rows;

  /// Calls visit(row of the buffer), in the order of the segments.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_of(Index row, const Visit& visit) const {
    constexpr int together = 4;  // loads in flight
    for (int first = 0; first < count; first += together) {
      int found[together];
      QUINTET_UNROLL
      for (int i = 0; i < together; ++i) {
        found[i] = first + i < count ? positions[segments[first + i].tap * rows + row] : absent;
      }
      QUINTET_UNROLL
      for (int i = 0; i < together; ++i) {
        if (found[i] != absent) visit(segments[first + i].start + found[i]);
      }
    }
  }
};

/// The row that a thread serves, and which of its vectors.
template <int tile>
struct ThreadTile {
  KOKKOS_FUNCTION ThreadTile(Index item, int row_vectors)
      : vectors(row_vectors),
        lanes((vectors + tile - 1) / tile),
        row(item / lanes),
        lane(static_cast<int>(item - row * lanes)) {}

  /// Calls use(i, vector of the row).
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_vector(const Use& use) const {
    QUINTET_UNROLL
    for (int i = 0; i < tile; ++i) {
      if (lane + i * lanes < vectors) use(i, lane + i * lanes);
    }
  }

  int vectors;
  int lanes;
  Index row;
  int lane;
};

/// Reads its vectors once, and writes them to every segment that needs them.
template <class Scalar, int tile>
struct Gather {
  static constexpr int channels = vector_channels<Scalar>;

  Slots slots;
  FeatureRows<Scalar> input;
  Scalar* buffer;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const ThreadTile<tile> own(item, input.vectors);
    Pack<Scalar> held[tile] = {};
    own.for_each_vector([&](int i, int vector) {
      held[i] = load_pack<channels>(input.row(own.row) + vector * channels);
    });
    slots.for_each_of(own.row, [&](Index slot) {
      own.for_each_vector([&](int i, int vector) {
        store_pack(buffer + (slot * input.vectors + vector) * channels, held[i]);
      });
    });
  }
};

/// Zeroes the rows that a batched product reads though no pair fills them.
template <class Exec, class Scalar>
void clear_padding(const Exec& exec, const Segments& segments, int vectors, Scalar* buffer) {
  const Segment* list = segments.list;
  const Index count = std::ssize(segments.grouping.segments);
  const Index rows = segments.grouping.rows;
  const Index vectors_each = segments.grouping.most_padding * vectors;
  for_each(
      exec, "quintet::conv::clear_padding", count * vectors_each, KOKKOS_LAMBDA(Index item) {
        const Index i = item / vectors_each;
        const Index vector = (list[i].start + list[i].pairs) * vectors + item % vectors_each;
        const Index end = (i + 1 < count ? list[i + 1].start : rows) * vectors;
        if (vector < end) store_pack(buffer + vector * vector_channels<Scalar>, Pack<Scalar>{});
      });
}

/// Sums an output's products in registers, so that it needs no atomics.
template <class Scalar, int tile>
struct Scatter {
  static constexpr int channels = vector_channels<float>;

  Slots slots;
  FeatureRows<float> products;
  Index own_start;  // of the identity's products, or `absent`
  Results<Scalar> results;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const ThreadTile<tile> own(item, products.vectors);
    float sums[tile][channels] = {};
    const auto add = [&](Index slot) {
      own.for_each_vector([&](int i, int vector) {
        const Pack<float> terms = load_pack<channels>(products.row(slot) + vector * channels);
        QUINTET_UNROLL
        for (int c = 0; c < channels; ++c) sums[i][c] += terms.values[c];
      });
    };
    if (own_start != absent) add(own_start + own.row);
    slots.for_each_of(own.row, add);
    own.for_each_vector([&](int i, int vector) {
      results.template store<channels>(own.row, vector * channels, sums[i]);
    });
  }
};

/// Runs Move<Scalar, tile>{slots, rows, rest...}.
template <template <class, int> class Move, class Scalar, class Exec, class Rows, class... Rest>
void move_rows(const Exec& exec, const char* label, int tile, const Slots& slots, const Rows& rows,
               const Rest&... rest) {
  const Index count = slots.rows * ceil_div(rows.vectors, tile);
  if (tile == 1) for_each(exec, label, count, Move<Scalar, 1>{slots, rows, rest...});
  if (tile == 2) for_each(exec, label, count, Move<Scalar, 2>{slots, rows, rest...});
  if (tile == 4) for_each(exec, label, count, Move<Scalar, 4>{slots, rows, rest...});
  if (tile == 8) for_each(exec, label, count, Move<Scalar, 8>{slots, rows, rest...});
}

}  // namespace quintet::detail::conv::generic
