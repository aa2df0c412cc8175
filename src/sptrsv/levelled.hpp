// A triangle as the algorithms by level take it: with each row's dependencies first, no row too
// long for one thread group, its dense diagonal blocks, and their levels. All are temporaries.
#pragma once

#include <cstdint>

#include "backends/common/sptrsv/triangular.hpp"
#include "runtime/context.hpp"
#include "sptrsv/level_sets.hpp"
#include "sptrsv/model.hpp"

namespace quintet::detail::sptrsv {

/// In place of an entry of the caller's matrix.
inline constexpr int no_source = -1;
inline constexpr int source_of_minus_one = -2;

/// A row's place in its dense diagonal block.
struct InBlock {
  std::uint8_t rank = 0;
  std::uint8_t size = 1;
};

template <class Ordinal, class Offset>
struct Levelled {
  Triangular<Ordinal, Offset> triangle;  // that is split
  const Offset* sources = nullptr;       // of its entries; null if it is the caller's own matrix
  /// The caller's row at each index, or for a partial sum the complement of its number. Null where
  /// the triangle has the caller's own indices.
  const Ordinal* rows = nullptr;
  Index partial_sums = 0;
  const InBlock* blocks = nullptr;  // null if each row is its own
  LevelSets<Ordinal> levels = {};

  QUINTET_FUNCTION Ordinal row_of(Index index) const {
    return rows != nullptr ? rows[index] : static_cast<Ordinal>(triangle.flip(index));
  }

  QUINTET_FUNCTION InBlock block_of(Index index) const {
    return blocks != nullptr ? blocks[index] : InBlock{};
  }
};

/// Copies the dependencies of `triangle` into a lower one, in which each row ends with its diagonal
/// entry. That has no source unless the caller stores it exactly once. A long row becomes rows of
/// its own for its partial sums, and then a row that adds those up.
template <class Exec, class Ordinal, class Offset>
Levelled<Ordinal, Offset> compact(Context<Exec>& context,
                                  const Triangular<Ordinal, Offset>& triangle,
                                  const Offset* sources);

/// Finds the dense diagonal blocks of a triangle with sorted rows, and keeps them if they are large
/// enough to pay.
template <class Exec, class Ordinal, class Offset>
void find_blocks(Context<Exec>& context, Levelled<Ordinal, Offset>& A, int batch);

/// Gives each row its block's level.
template <class Exec, class Ordinal, class Offset>
void find_block_levels(Context<Exec>& context, Levelled<Ordinal, Offset>& A);

/// Takes the blocks and levels of the other triangle in reverse, if they suit this one, and returns
/// whether they do. Neither may have partial sums.
template <class Exec, class Ordinal, class Offset>
bool mirror_levels(Context<Exec>& context, Levelled<Ordinal, Offset>& A,
                   const Levelled<Ordinal, Offset>& other);

}  // namespace quintet::detail::sptrsv
