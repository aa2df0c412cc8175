// What the algorithms' costs are counted from.
#pragma once

#include <algorithm>
#include <cmath>

#include "spmspv/choice.hpp"

namespace quintet::detail::spmspv {

using model::real;
using model::sector_bytes;
using model::Work;

namespace kernels {
QUINTET_KERNEL(spmspv, tile_vector);
QUINTET_KERNEL(spmspv, push);
QUINTET_KERNEL(spmspv, small_product);
QUINTET_KERNEL(spmspv, pull);
QUINTET_KERNEL(spmspv, pull_full);
QUINTET_KERNEL(spmspv, pull_direct);
QUINTET_KERNEL(spmspv, tiles);  // not calibrated, so it has the model's typical costs
QUINTET_KERNEL(spmspv, collect);
QUINTET_KERNEL(spmspv, convert);
}  // namespace kernels

/// The share of the products that touch a sector of x or y that no neighbouring product has. Plans
/// do not measure it: with this value the crossovers match the timings in docs/performance.md.
inline constexpr double scattered_share = 0.3;

/// One product.
struct Workload : Problem {
  Workload(const Problem& problem, Index x_size, Indices indices)
      : Problem(problem), size(real(x_size)), is_clustered(indices == Indices::clustered) {}

  double size;  // of x
  bool is_clustered;
  model::TypeBytes bytes = features.bytes;
  double rows = real(features.rows);
  double cols = real(features.cols);
  double entries = real(features.entries);
  double density = size / std::max(cols, 1.0);

  bool is_full() const { return size >= cols; }

  /// The share of the runs of `length` indices in which x has an entry.
  double met(double length) const { return is_clustered ? density : met_by_chance(length); }

  /// The same for `length` neighbouring entries of the matrix, of which some have scattered
  /// columns.
  double entries_met(double length) const {
    return std::lerp(met(length), met_by_chance(length), scattered_share);
  }

  double y_size() const { return rows * entries_met(entries / std::max(rows, 1.0)); }

 private:
  double met_by_chance(double length) const {
    return 1 - std::pow(1 - std::min(density, 1.0), length);
  }
};

}  // namespace quintet::detail::spmspv
