// The ways in which an accumulator can take a group of rows.
#pragma once

#include "spgemm/model/problem.hpp"

namespace quintet::detail::spgemm {

inline constexpr int warp_threads = 32;

/// Slots are numbered in 32 bits.
inline constexpr Index most_hashed = Index{1} << 30;

inline bool is_merge(SpgemmAlgorithm algorithm) {
  using enum SpgemmAlgorithm;
  return algorithm == reg_spgemm || algorithm == reg_merge || algorithm == smem_spgemm;
}

/// Where a bitmap and its sums are.
enum class BitmapMemory {
  scratch,    // both, if the sums fit; on a CPU there is a sum for each column
  result,     // the sums are added up in C
  workspace,  // as well as that, the bitmap is there, so that several thread groups can share a row
};

/// What is chosen. The rest of a Shape follows from it and the rows.
struct Choice {
  SpgemmAlgorithm algorithm;
  int threads = 1;  // a merge takes the fewest that can hold its rows of B
  Traversal traversal = Traversal::evenly;
  BitmapMemory home = BitmapMemory::scratch;
};

Choice choice_of(const Shape& shape);

/// The columns that a row may span, on average and at most.
double mean_span(const Problem& problem, const RowStats& stats);
Index most_span(const Problem& problem, const RowStats& stats);

/// None if the rows are beyond the choice's limits, or it is ruled out by the options.
std::optional<Launch> make_launch(const Problem& problem, Phase phase, const RowStats& stats,
                                  const Choice& choice);

}  // namespace quintet::detail::spgemm
