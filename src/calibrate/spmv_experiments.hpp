// What calibration multiplies.
#pragma once

#include <vector>

#include "calibrate/calibration.hpp"
#include "spmv/model/candidates.hpp"

namespace quintet::detail::spmv {

enum class RowLengths { equal, nearly_equal, uneven, power_law, few_long };

/// A synthetic matrix. Its columns come in runs of consecutive ones.
struct Recipe {
  Index rows;
  Index cols;
  int mean_length;
  RowLengths lengths;
  int run;
  Index reach;      // the width of the band that a row's columns lie in
  bool is_stencil;  // all rows have the same offsets from the diagonal
  std::uint64_t seed;
};

inline constexpr int experiment_count = 160;

/// The entries that an experiment would like: from launch-bound to many times any cache.
double experiment_size(int experiment);
Recipe recipe_of(int experiment, double entries);

/// Every candidate that is not hopeless, and each format as the one partition of a shared launch.
/// Both slicings have been analysed.
Candidates worth_timing(const Problem& problem);

}  // namespace quintet::detail::spmv
