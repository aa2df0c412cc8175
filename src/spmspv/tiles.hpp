// TileSpMSpV (ICPP 2022): the matrix in sparse square tiles, of which only those that x meets are
// multiplied, row-wise or column-wise. The entries of very sparse tiles are pulled or pushed.
#pragma once

#include "backends/common/spmspv/layout.hpp"
#include "primitives/load_balance.hpp"
#include "spmspv/cost.hpp"
#include "spmspv/pull.hpp"
#include "spmspv/push.hpp"
#include "spmspv/vectors.hpp"

namespace quintet::detail::spmspv {

inline constexpr const char* tiles_label = "quintet::spmspv::tiles";

namespace generic {

/// Multiplies one tile of a row block. By rows, a row's products are added up before they are
/// shared.
template <class Scalar, class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void multiply_tile(const Atomics& atomics,
                                          const MatrixLayout<Scalar, Ordinal, Offset>& A,
                                          const Job<Scalar, Ordinal>& job, Index row_block,
                                          Index tile) {
  const auto& tiles = A.tiles;
  const SemiringOps& semiring = job.sums.semiring;
  const Index first_row = row_block << tiles.shift;
  const Index first_col = Index{tiles.col_blocks[tile]} << tiles.shift;
  Index row = -1;
  Scalar sum = semiring.zero<Scalar>();
  for (Index k = tiles.tile_starts[tile]; k < tiles.tile_starts[tile + 1]; ++k) {
    const auto [local_row, local_col] = tiles.coordinates_of(k);
    const Index column = A.is_by_rows ? first_col + local_col : first_row + local_row;
    const Ordinal position = job.x.find(static_cast<Ordinal>(column));
    if (position < 0) continue;
    const Index own_row = A.is_by_rows ? first_row + local_row : first_col + local_col;
    const Scalar product = semiring.multiply(value_or_one(tiles.values, k), job.x.values[position]);
    if (own_row != row && row >= 0) job.sums.add(atomics, row, sum);
    sum = own_row == row ? semiring(sum, product) : product;
    row = own_row;
  }
  if (row >= 0) job.sums.add(atomics, row, sum);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void tile_rows(const Exec& exec, const MatrixLayout<Scalar, Ordinal, Offset>& A,
               const Job<Scalar, Ordinal>& job) {
  constexpr Index tiles_worth_a_thread = 256;
  const Spans<Offset> row_blocks = {A.tiles.row_block_starts, A.tiles.row_blocks};
  for_each_grain(
      exec, tiles_label, A.tiles.count, 1, tiles_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        if (job.x.current().size == 0) return;
        row_blocks.for_each_part(first, end, [&](Index row_block, Index from, Index to) {
          for (Index tile = row_blocks.starts[row_block] + from;
               tile < row_blocks.starts[row_block] + to; ++tile) {
            if (!job.x.meets(A.tiles.col_blocks[tile], A.tiles.shift)) continue;
            multiply_tile(atomics, A, job, row_block, tile);
          }
        });
      });
}

/// The first entry of x that meets a row block brings all its tiles.
template <class Exec, class Scalar, class Ordinal, class Offset>
void tile_columns(const Exec& exec, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                  const Job<Scalar, Ordinal>& job, Index* starts) {
  constexpr Index tiles_worth_a_thread = 64;
  enqueue_offsets(
      exec, tiles_label, job.x.size, starts, KOKKOS_LAMBDA(Index i)->Index {
        if (i >= job.x.current().size) return 0;
        const Offset* row_block = A.tiles.row_block_starts + (job.x.indices[i] >> A.tiles.shift);
        return job.x.is_first(i, A.tiles.shift) ? row_block[1] - row_block[0] : 0;
      });
  const Spans<Index> entries = {starts, job.x.size};
  for_each_counted(
      exec, tiles_label, starts + job.x.size, A.tiles.count, 1, tiles_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        entries.for_each_part(first, end, [&](Index i, Index from, Index to) {
          const Index row_block = job.x.indices[i] >> A.tiles.shift;
          for (Index tile = from; tile < to; ++tile) {
            multiply_tile(atomics, A, job, row_block, A.tiles.row_block_starts[row_block] + tile);
          }
        });
      });
}

}  // namespace generic

/// By bytes and launches alone, which only has to choose a width and shortlist for timing.
inline std::vector<Work> tiles_cost(const Workload& load, int shift, bool is_by_rows) {
  const auto [tiles, entries] = load.features.tiles.at(shift);
  const auto [scalar, ordinal, offset] = load.bytes;
  const double met = load.met(1 << shift);
  const double remainder = std::max(load.entries - entries, 0.0);
  return {tile_vector_work(load),
          is_by_rows ? pull_work(load, remainder) : push_work(load, remainder),
          Work{.kernel = kernels::tiles.on(load.backend),
               .bytes = tiles * (is_by_rows ? 1 : met) * (ordinal + offset) +
                        entries * met * (shift <= one_byte_shift ? 1 : 2) +
                        entries * scalar * load.met(real(sector_bytes) / scalar),
               .launches = tiles > 0 ? 1.0 : 0.0},
          collect_work(load)};
}

struct TileRows {
  static constexpr auto id = SpmspvAlgorithm::tile_rows;
  static constexpr const char* name = "tile_rows";
  static constexpr bool is_by_rows = true;
  static constexpr bool has_tiles = true;

  static std::vector<Work> cost(const Workload& load, int shift) {
    return tiles_cost(load, shift, is_by_rows);
  }
};

struct TileColumns {
  static constexpr auto id = SpmspvAlgorithm::tile_columns;
  static constexpr const char* name = "tile_columns";
  static constexpr bool is_by_rows = false;
  static constexpr bool has_tiles = true;

  static std::vector<Work> cost(const Workload& load, int shift) {
    return tiles_cost(load, shift, is_by_rows);
  }
};

}  // namespace quintet::detail::spmspv
