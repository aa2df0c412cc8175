// What analysis tells the model about a triangle. This folder is plain C++.
#pragma once

#include <algorithm>
#include <quintet/model.hpp>
#include <quintet/sptrsv_options.hpp>
#include <span>
#include <vector>

#include "backends/common/sptrsv/triangular.hpp"
#include "model/counting.hpp"

namespace quintet::detail::sptrsv {

/// The rows that a CPU's thread draws at a time.
inline constexpr Index host_ticket_rows = 256;
/// The combinations of lanes and width by which the rows of a step are sorted.
inline constexpr Index row_shapes = 64;

/// The sampled rows of one block of indices and one bin of levels.
struct Cell {
  unsigned rows;
  unsigned lanes;
  unsigned entries;
};

/// Counts over a smaller sample.
struct ColumnSample {
  unsigned rows;
  unsigned dependent_rows;
  unsigned adjacent_rows;   // that depend on one of the host_ticket_rows before them
  unsigned scattered_rows;  // in which a dependency lay far from that of the row before
};

struct Features {
  model::TypeBytes bytes = {};
  bool is_transposed = false;
  bool is_unit = false;
  Index rows = 0;
  Index stored = 0;        // entries, in both triangles
  Index dependencies = 0;  // entries of the triangle, off the diagonal
  /// The length of the row that a dependency is in, on average. A few long rows raise it.
  double weighted_length = 0;
  /// The mean length of a chain: a run of rows of which each depends on the one just before it.
  double chain_length = 1;
  Index long_rows = 0;  // to which the hybrid gives a warp

  /// Without levels, those below are assumed.
  bool has_levels = false;
  Index levels = 0;
  ColumnSample column_sample = {};
  int row_blocks = 1;  // bands, at the finest that the model considers
  int bins = 1;
  Index samples = 0;
  /// For each block and an end, the bins of all the row_blocks before it.
  std::vector<Cell> cells_before = {};

  /// Capellini's measure. A thread to a row beats a warp to a row above about 0.7.
  double parallel_granularity() const;
};

template <class Scalar, class Ordinal, class Offset>
Features features_of(const CsrArrays<Scalar, Ordinal, Offset>& A, Op op, Diagonal diagonal) {
  return {.bytes = {sizeof(Scalar), sizeof(Ordinal), sizeof(Offset)},
          .is_transposed = op != Op::none,
          .is_unit = diagonal == Diagonal::unit,
          .rows = A.pattern.rows,
          .stored = A.pattern.entries};
}

/// Sums over all rows.
struct RowSums {
  Index lengths = 0;
  double squared_lengths = 0;
  Index chained_rows = 0;  // that depend on the one just before
  Index long_rows = 0;
};

/// Also assumes the levels of a mesh in its natural order, which is where analysis pays best.
void set_row_sums(Features& features, const RowSums& sums);

/// Sets the levels, and how finely the cells and the sample are to be taken.
void size_histogram(Features& features, Index levels, const DeviceProfile& profile);

/// Takes the bins of each block in turn.
void set_histogram(Features& features, std::span<const Cell> cells);

/// The work of some rows of one band.
struct Load {
  double rows = 0;
  double lanes = 0;
  double entries = 0;
  double steps = 0;

  /// A step's last slice is half empty, on average.
  double slices() const { return std::max(lanes / group_lanes + steps / 2, steps); }
};

/// How `bands` bands pass through `workers`, where each trails the ones before it.
struct Pipeline {
  Load total;
  double stretch = 1;  // the time taken, over that if all workers were busy throughout
};

/// `row_cost` and `slice_cost` are in entries.
Pipeline simulate_bands(const Features& features, int bands, int workers, double row_cost,
                        double slice_cost);

}  // namespace quintet::detail::sptrsv
