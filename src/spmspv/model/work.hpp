// What each algorithm has to do for an x of some size, whose indices are taken to be spread evenly.
#pragma once

#include <quintet/spmspv_options.hpp>

#include "matrix/tile_estimate.hpp"
#include "model/counting.hpp"
#include "model/rank.hpp"

namespace quintet::detail::spmspv {

/// A tile with fewer entries costs more to look at than they do in the side list.
inline constexpr int least_tile_entries = 12;

struct Choice {
  SpmspvAlgorithm algorithm;
  int shift = 0;  // of its tiles' width, if it has tiles

  bool is_by_rows() const {
    return algorithm == SpmspvAlgorithm::pull || algorithm == SpmspvAlgorithm::tile_rows;
  }
  bool operator==(const Choice&) const = default;
};

/// Of op(A).
struct Features {
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  bool is_transposed = false;
  model::TypeBytes bytes = {};
  // These two are of A as it is stored, which stands in for its transpose.
  TileEstimate survey = {};
  bool has_whole_rows = false;

  /// The algorithm that reads the caller's arrays as they are.
  Choice native() const { return {is_transposed ? SpmspvAlgorithm::push : SpmspvAlgorithm::pull}; }
};

struct Problem {
  const Features& features;
  const DeviceProfile& profile;
  Backend backend;
};

model::Candidate count_work(const Problem& problem, const Choice& choice, Index x_size);

}  // namespace quintet::detail::spmspv
