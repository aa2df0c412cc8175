// Minuet's double-traversed binary search (Yang et al., EuroSys 2024), a run of places at a time.
//
// Adding an offset to the sorted outputs gives sorted queries, so those that can hit one block of
// the sorted inputs form a range. A backward search finds the range, which is cut into pieces, and
// a forward search looks each query of a piece up in a copy of the block in shared memory.
#pragma once

#include "backends/common/conv/links.hpp"
#include "backends/common/conv/voxels.hpp"

namespace quintet::detail::conv {

inline constexpr int block_keys = 256;
/// A run that starts in a block may end in the next.
inline constexpr int staged_keys = block_keys + longest_run;
inline constexpr int piece_queries = 512;

struct alignas(16) SearchPiece {
  int block;
  int run;
  int first_query;
  int end_query;
  Key shift;  // from an output's key to that of the run's first place
  int places;
};

/// What a key gains from an output to its first place, and from one place to the next.
struct KernelShifts {
  int kernel_y;
  Key first;
  Key x;
  Key y;
  Key z;
};

struct Search {
  const Key* inputs;
  Index input_count;
  const Key* outputs;
  Links links;
  KernelShifts shifts;
  Index range_count;    // one for each block and run
  SearchPiece* pieces;  // the first of each range, and then all others in any order
  int* later_pieces;    // their number

  static QUINTET_FUNCTION Index blocks_of(Index keys) {
    return max(ceil_div(keys, block_keys), Index{1});
  }
  QUINTET_FUNCTION Index most_pieces() const {
    return range_count + links.rows / piece_queries * links.runs.count();
  }
  QUINTET_FUNCTION bool has_piece(Index piece) const {
    return piece < range_count || piece < range_count + *later_pieces;
  }

  QUINTET_FUNCTION Key shift_of(int run) const {
    const int place = links.runs.first_place(run);
    const int column = place / links.runs.column_places;
    return shifts.first + column / shifts.kernel_y * shifts.x +
           column % shifts.kernel_y * shifts.y + place % links.runs.column_places * shifts.z;
  }

  /// The backward search: the queries whose first place falls in a block. Its two ends are sought
  /// side by side, so that their loads overlap.
  QUINTET_FUNCTION SearchPiece range_of(int block, int run) const {
    const Key shift = shift_of(run);
    const Key low = block == 0 ? -1 : inputs[Index{block} * block_keys] - shift;
    const Key high = block + 1 == blocks_of(input_count)
                         ? key_limit
                         : inputs[Index{block + 1} * block_keys] - shift;
    const auto queries = static_cast<int>(links.rows);
    int first = 0;
    int end = 0;
    for (int step = 1 << bits_for(queries); step > 0; step /= 2) {
      const Key after_first = outputs[min(first + step, queries) - 1];
      const Key after_end = outputs[min(end + step, queries) - 1];
      if (after_first < low) first = min(first + step, queries);
      if (after_end < high) end = min(end + step, queries);
    }
    return {block, run, first, end, shift, links.runs.size(run)};
  }

  QUINTET_FUNCTION Key key_to_stage(const SearchPiece& piece, int i) const {
    const Index row = Index{piece.block} * block_keys + i;
    return row < input_count ? inputs[row] : key_limit;
  }

  /// The forward search, with no branches, for an output's key.
  QUINTET_FUNCTION Link find(const SearchPiece& piece, const Key* staged, Key query) const {
    const Key wanted = query + piece.shift;
    int at = 0;
    QUINTET_UNROLL
    for (int half = block_keys / 2; half > 0; half /= 2)
      at += staged[at + half - 1] < wanted ? half : 0;
    at += staged[at] < wanted ? 1 : 0;
    Link link = static_cast<Link>(piece.block * block_keys + at) << longest_run;
    QUINTET_UNROLL
    for (int step = 0; step < longest_run; ++step) {
      const bool is_hit = step < piece.places && staged[at] == wanted + step * shifts.z;
      link |= static_cast<Link>(is_hit) << step;
      at += is_hit ? 1 : 0;
    }
    return link;
  }
};

}  // namespace quintet::detail::conv
