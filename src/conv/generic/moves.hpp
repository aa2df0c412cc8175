// Minuet's tiled gather and scatter. A thread moves `tile` pieces of one row, spaced so that
// neighbouring threads move neighbouring pieces.
#pragma once

#include "backends/common/conv/features.hpp"
#include "conv/segments.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::conv::generic {

/// Where the rows of one side of a map lie in a buffer.
struct Slots {
  const Segment* segments;
  int count;
  const int* ranks;
  Index rows;

  /// Calls visit(row of the buffer), in the order of the segments.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_of(Index row, const Visit& visit) const {
    constexpr int together = 4;  // ranks on their way at once
    for (int first = 0; first < count; first += together) {
      int found[together];
      QUINTET_UNROLL
      for (int i = 0; i < together; ++i) {
        found[i] = first + i < count ? ranks[segments[first + i].place * rows + row] : absent;
      }
      QUINTET_UNROLL
      for (int i = 0; i < together; ++i) {
        if (found[i] != absent) visit(segments[first + i].start + found[i]);
      }
    }
  }
};

/// A thread's row, and its pieces of that.
template <int tile>
struct Share {
  KOKKOS_FUNCTION Share(Index item, int row_pieces)
      : pieces(row_pieces),
        lanes((pieces + tile - 1) / tile),
        row(item / lanes),
        lane(static_cast<int>(item - row * lanes)) {}

  /// Calls use(i, piece of the row).
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_piece(const Use& use) const {
    QUINTET_UNROLL
    for (int i = 0; i < tile; ++i) {
      if (lane + i * lanes < pieces) use(i, lane + i * lanes);
    }
  }

  int pieces;
  int lanes;
  Index row;
  int lane;
};

/// Reads its pieces once, and writes them to every segment that needs them.
template <class Scalar, int tile>
struct Gather {
  static constexpr int channels = piece_channels<Scalar>;

  Slots slots;
  FeatureRows<Scalar> input;
  Scalar* buffer;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Share<tile> share(item, input.pieces);
    Pack<Scalar> held[tile] = {};
    share.for_each_piece([&](int i, int piece) {
      held[i] = load_pack<channels>(input.row(share.row) + piece * channels);
    });
    slots.for_each_of(share.row, [&](Index slot) {
      share.for_each_piece([&](int i, int piece) {
        store_pack(buffer + (slot * input.pieces + piece) * channels, held[i]);
      });
    });
  }
};

/// Zeroes the rows that a batched product reads though no pair fills them.
template <class Exec, class Scalar>
void clear_padding(const Exec& exec, const Segments& segments, int pieces, Scalar* buffer) {
  const Segment* list = segments.list;
  const Index count = std::ssize(segments.grouping.segments);
  const Index rows = segments.grouping.rows;
  const Index pieces_each = segments.grouping.most_padding * pieces;
  for_each(
      exec, "quintet::conv::clear_padding", count * pieces_each, KOKKOS_LAMBDA(Index item) {
        const Index i = item / pieces_each;
        const Index piece = (list[i].start + list[i].pairs) * pieces + item % pieces_each;
        const Index end = (i + 1 < count ? list[i + 1].start : rows) * pieces;
        if (piece < end) store_pack(buffer + piece * piece_channels<Scalar>, Pack<Scalar>{});
      });
}

/// Sums an output's products in registers, so that it needs no atomics.
template <class Scalar, int tile>
struct Scatter {
  static constexpr int channels = piece_channels<float>;

  Slots slots;
  FeatureRows<float> products;
  Index own_start;  // of the identity's products, or `absent`
  Results<Scalar> results;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Share<tile> share(item, products.pieces);
    float sums[tile][channels] = {};
    const auto add = [&](Index slot) {
      share.for_each_piece([&](int i, int piece) {
        const Pack<float> terms = load_pack<channels>(products.row(slot) + piece * channels);
        QUINTET_UNROLL
        for (int c = 0; c < channels; ++c) sums[i][c] += terms.values[c];
      });
    };
    if (own_start != absent) add(own_start + share.row);
    slots.for_each_of(share.row, add);
    share.for_each_piece([&](int i, int piece) {
      results.template store<channels>(share.row, piece * channels, sums[i]);
    });
  }
};

/// Runs Move<Scalar, tile>{slots, rows, rest...}.
template <template <class, int> class Move, class Scalar, class Exec, class Rows, class... Rest>
void move_rows(const Exec& exec, const char* label, int tile, const Slots& slots, const Rows& rows,
               const Rest&... rest) {
  const Index count = slots.rows * ceil_div(rows.pieces, tile);
  if (tile == 1) for_each(exec, label, count, Move<Scalar, 1>{slots, rows, rest...});
  if (tile == 2) for_each(exec, label, count, Move<Scalar, 2>{slots, rows, rest...});
  if (tile == 4) for_each(exec, label, count, Move<Scalar, 4>{slots, rows, rest...});
  if (tile == 8) for_each(exec, label, count, Move<Scalar, 8>{slots, rows, rest...});
}

}  // namespace quintet::detail::conv::generic
