// The search for the fastest launch on one group of rows.
#pragma once

#include "spgemm/model/shapes.hpp"

namespace quintet::detail::spgemm {

/// What the host takes to price a few candidates.
inline constexpr double search_seconds = 2e-6;

/// make_launch's, with its time.
std::optional<Launch> predicted(const Problem& problem, Phase phase, const RowStats& stats,
                                const Choice& choice);

/// Of the forced accumulator, if that can take the rows. Throws if none can.
Launch best_launch(const Problem& problem, Phase phase, const RowStats& stats);

/// `launch`, or a faster one on the same rows.
Launch improved(const Problem& problem, Phase phase, const Launch& launch);

/// The ways in which `algorithm` can take the rows, each at several sizes of thread group.
Launches launches_for(const Problem& problem, Phase phase, const RowStats& stats,
                      SpgemmAlgorithm algorithm);

}  // namespace quintet::detail::spgemm
