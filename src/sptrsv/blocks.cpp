// Dense diagonal blocks, such as a vertex's unknowns or a part of a supernode, and their levels.
#include "backends/common/sptrsv/slice_layout.hpp"
#include "instances.hpp"
#include "primitives/parallel.hpp"
#include "sptrsv/levelled.hpp"

namespace quintet::detail::sptrsv {

/// One thread cuts this many rows into blocks. Blocks of 2 to 6 rows and of 8 divide it.
constexpr Index rows_cut_together = 120;

/// The number of rows just before it on which a row depends, counted up to 255.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION std::uint8_t dense_reach(const Triangular<Ordinal, Offset>& triangle,
                                                Index index, Index length) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  const auto row = triangle.row_at(index);
  const auto is_adjacent = [&](Index back) {
    return triangle.column_index(row, static_cast<Count>(length - 1 - back)) == index - 1 - back;
  };
  return static_cast<std::uint8_t>(partition_point(0, min(length, Index{255}), is_adjacent));
}

struct BlockHint {
  std::uint8_t reach;
  std::uint8_t length;     // its last bits
  std::uint8_t most_rows;  // of a block that has this row
};

/// The end of the block that starts at `first`. Of a vertex's unknowns each has one dependency more
/// than the one before, and a block that cannot take them all leaves them to the next.
KOKKOS_INLINE_FUNCTION Index block_end(const BlockHint* hints, Index first, Index limit) {
  Index natural_end = 0;
  int most_rows = hints[first].most_rows;
  for (Index end = first + 1; end < limit; ++end) {
    const bool is_same_vertex =
        hints[end].reach == hints[end - 1].reach + 1 &&
        hints[end].length == static_cast<std::uint8_t>(hints[end - 1].length + 1);
    if (!is_same_vertex) natural_end = end;
    most_rows = min<int>(most_rows, hints[end].most_rows);
    if (hints[end].reach < end - first || end - first >= most_rows) {
      return natural_end > 0 ? natural_end : end;
    }
  }
  return limit;
}

/// Lists the blocks that a row depends on: each once for a run of entries, and none that the row
/// before in its block has at the same place, as a vertex's unknowns do.
template <class Ordinal, class Offset>
struct ListBlocks {
  using Count = typename Triangular<Ordinal, Offset>::Count;

  Triangular<Ordinal, Offset> triangle;
  const InBlock* blocks;
  const Ordinal* numbers;  // of each index's block

  /// Writes them unless `to` is null, and returns their number.
  KOKKOS_FUNCTION Offset operator()(Index index, Ordinal* to) const {
    constexpr int batch = 8;  // loads in flight
    const int rank = blocks[index].rank;
    const auto row = triangle.row_at(index);
    const auto before = triangle.row_at(index - min(rank, 1));
    const auto length = static_cast<Count>(count_dependencies(triangle, index) - rank);
    Offset listed = 0;
    Ordinal last = -1;
    for (Count first = 0; first < length; first += batch) {
      Ordinal found[batch];
      QUINTET_UNROLL
      for (int i = 0; i < batch; ++i) {
        const Count j = min<Count>(first + i, length - 1);
        const Ordinal dependency = triangle.column_index(row, j);
        const bool is_listed =
            rank > 0 && j < before.length && triangle.column_index(before, j) == dependency;
        found[i] = is_listed ? -1 : numbers[dependency];
      }
      QUINTET_UNROLL
      for (const Ordinal block : found) {
        if (block < 0 || block == last) continue;
        last = block;
        if (to != nullptr) to[listed] = block;
        ++listed;
      }
    }
    return listed;
  }
};

template <class Exec, class Ordinal, class Offset>
void find_blocks(Context<Exec>& context, Levelled<Ordinal, Offset>& A, int batch) {
  constexpr const char* label = "quintet::sptrsv::find_blocks";
  const Triangular<Ordinal, Offset> triangle = A.triangle;
  const Index rows = triangle.pattern.rows;
  auto* hints = context.template temporary<BlockHint>(rows);
  auto* blocks = context.template temporary<InBlock>(rows);
  for_each(
      context.exec, label, rows, KOKKOS_LAMBDA(Index index) {
        const Index length = count_dependencies(triangle, index);
        // Up to 8 lanes a row, a block leaves its rows the lanes that hold them in one batch.
        const int most_rows = lane_bits_for(length, batch) == 3 ? 4 : most_block_rows;
        hints[index] =
            BlockHint{dense_reach(triangle, index, length), static_cast<std::uint8_t>(length),
                      static_cast<std::uint8_t>(most_rows)};
      });
  // Over all entries, the size of the block that each is in.
  const Index weighted_rows = reduce<Kokkos::Sum>(
      context.exec, label, ceil_div(rows, rows_cut_together),
      KOKKOS_LAMBDA(Index run, Index & sum) {
        const Index limit = min(rows, (run + 1) * rows_cut_together);
        for (Index first = run * rows_cut_together, end = 0; first < limit; first = end) {
          end = block_end(hints, first, limit);
          for (Index index = first; index < end; ++index) {
            blocks[index] = InBlock{static_cast<std::uint8_t>(index - first),
                                    static_cast<std::uint8_t>(end - first)};
          }
          sum += (end - first) * (triangle.entries_before(end) - triangle.entries_before(first));
        }
      });
  // Smaller blocks save fewer levels than their substitution costs.
  constexpr double least_mean_rows = 2.9;
  if (static_cast<double>(weighted_rows) >=
      least_mean_rows * static_cast<double>(triangle.pattern.entries)) {
    A.blocks = blocks;
  }
}

template <class Exec, class Ordinal, class Offset>
void find_block_levels(Context<Exec>& context, Levelled<Ordinal, Offset>& A) {
  if (A.blocks == nullptr) {
    A.levels = find_level_sets(context, A.triangle);
    return;
  }
  // The levels of a lower triangle with a row for each block, which lists the blocks that the
  // block's rows depend on.
  constexpr const char* label = "quintet::sptrsv::block_levels";
  const Exec& exec = context.exec;
  const Triangular<Ordinal, Offset> triangle = A.triangle;
  const InBlock* blocks = A.blocks;
  const Index rows = triangle.pattern.rows;
  auto* numbers = context.template temporary<Ordinal>(rows);
  auto* starts = context.template temporary<Offset>(rows + 1);
  auto* offsets = context.template temporary<Offset>(rows + 1);
  const Index count = scan(
      exec, label, rows,
      KOKKOS_LAMBDA(Index index) { return blocks[index].rank + 1 == blocks[index].size ? 1 : 0; },
      KOKKOS_LAMBDA(Index index, Index number) {
        if (index < rows) numbers[index] = static_cast<Ordinal>(number);
      });
  const ListBlocks<Ordinal, Offset> list = {triangle, blocks, numbers};
  auto* lengths = context.template temporary<Offset>(rows);
  for_each(
      exec, label, rows, KOKKOS_LAMBDA(Index index) { lengths[index] = list(index, nullptr); });
  const Index entries = scan(
      exec, label, rows, KOKKOS_LAMBDA(Index index) { return Index{lengths[index]}; },
      KOKKOS_LAMBDA(Index index, Index start) {
        starts[index] = static_cast<Offset>(start);
        if (index == rows) offsets[count] = starts[index];
        if (index < rows && blocks[index].rank == 0) offsets[numbers[index]] = starts[index];
      });
  auto* columns = context.template temporary<Ordinal>(entries + 1);
  for_each(
      exec, label, rows, KOKKOS_LAMBDA(Index index) { list(index, columns + starts[index]); });

  const Triangular<Ordinal, Offset> quotient = {{count, count, entries, offsets, columns}};
  const LevelSets<Ordinal> found = find_level_sets(context, quotient);
  Ordinal* levels = numbers;
  for_each(
      exec, label, rows,
      KOKKOS_LAMBDA(Index index) { levels[index] = found.of_index[numbers[index]]; });
  A.levels = LevelSets<Ordinal>{levels, found.count};
}

template <class Exec, class Ordinal, class Offset>
bool mirror_levels(Context<Exec>& context, Levelled<Ordinal, Offset>& A,
                   const Levelled<Ordinal, Offset>& other) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  constexpr const char* label = "quintet::sptrsv::mirror_levels";
  const Triangular<Ordinal, Offset> triangle = A.triangle;
  const Index rows = triangle.pattern.rows;
  auto* levels = context.template temporary<Ordinal>(rows);
  auto* blocks = context.template temporary<InBlock>(other.blocks == nullptr ? 0 : rows);
  const auto misfit = find_first(
      context.exec, label, rows, KOKKOS_LAMBDA(Index index) {
        const auto level_of = [&](Index any) {
          return static_cast<Ordinal>(other.levels.count - 1 -
                                      other.levels.of_index[rows - 1 - any]);
        };
        const InBlock mirrored = other.block_of(rows - 1 - index);
        const int rank = mirrored.size - 1 - mirrored.rank;
        const Ordinal level = levels[index] = level_of(index);
        if (blocks != nullptr)
          blocks[index] = InBlock{static_cast<std::uint8_t>(rank), mirrored.size};
        const auto row = triangle.row_at(index);
        const Index length = count_dependencies(triangle, index);
        bool fits = length >= rank;
        for (Index j = 0; j < length; ++j) {
          const Index dependency = triangle.column_index(row, static_cast<Count>(j));
          fits &=
              j < length - rank ? level_of(dependency) < level : dependency == index - length + j;
        }
        return !fits;
      });
  if (misfit) return false;
  A.blocks = blocks;
  A.levels = LevelSets<Ordinal>{levels, other.levels.count};
  return true;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                             \
  template void find_blocks(Context<Exec>&, Levelled<Ordinal, Offset>&, int);  \
  template void find_block_levels(Context<Exec>&, Levelled<Ordinal, Offset>&); \
  template bool mirror_levels(Context<Exec>&, Levelled<Ordinal, Offset>&,      \
                              const Levelled<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
