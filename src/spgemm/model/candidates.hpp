// Where the search for a launch starts, and where it can go from there.
#pragma once

#include <functional>

#include "spgemm/model/shapes.hpp"

namespace quintet::detail::spgemm {

/// Calls `consider` with each of the algorithm's ways to take the rows, at its likeliest thread
/// group.
void for_each_start(const Problem& problem, Phase phase, const RowStats& stats,
                    SpgemmAlgorithm algorithm, const std::function<void(const Choice&)>& consider);

/// With a thread group 2^doublings times as large, if the choice is free in that.
std::optional<Choice> resized(const Problem& problem, Choice choice, int doublings);

/// Whether it has won on such rows. Each candidate costs the host time on every call.
bool is_promising(const Problem& problem, Phase phase, const RowStats& stats,
                  SpgemmAlgorithm algorithm);

}  // namespace quintet::detail::spgemm
