// The solve's performance model: a triangle's features, and the choice that is made from them.
// No Kokkos here.
#pragma once

#include <algorithm>
#include <functional>
#include <quintet/model.hpp>
#include <quintet/report.hpp>
#include <quintet/sptrsv_options.hpp>
#include <span>
#include <vector>

#include "backends/common/sptrsv/ready_flags.hpp"
#include "backends/common/sptrsv/triangular.hpp"
#include "model/choose.hpp"
#include "model/counting.hpp"
#include "sptrsv/band_loads.hpp"

namespace quintet::detail::sptrsv {

/// The rows that a CPU's thread draws at a time.
inline constexpr Index host_ticket_rows = 256;
/// The algorithms by level cut a longer row into partial sums.
inline constexpr Index longest_whole_row = 4096;
/// The combinations of lanes and width by which the rows of a step are sorted.
inline constexpr Index row_shapes = 64;

/// A cell of the histogram: the sampled rows of one row block and one bin of levels.
struct Cell {
  unsigned rows;
  unsigned lanes;
  unsigned entries;
};

/// Where dependencies lie, counted over a smaller sample of rows.
struct ColumnSample {
  unsigned rows;
  unsigned dependent_rows;
  unsigned adjacent_rows;   // that depend on one of the host_ticket_rows before them
  unsigned scattered_rows;  // in which a dependency lay far from that of the row before
};

/// Over all rows. A row's length is the number of its dependencies.
struct RowSums {
  Index lengths = 0;
  double squared_lengths = 0;
  Index chained_rows = 0;       // that depend on the one just before
  Index long_rows = 0;          // to which the hybrid gives a warp
  Index longest = 0;            // in stored entries
  Index lengths_in_blocks = 0;  // of the rows that depend on both the rows just before
  bool is_split = true;
  bool is_sorted = true;  // in its dependencies, with no repeats

  QUINTET_FUNCTION RowSums& operator+=(const RowSums& other) {
    lengths += other.lengths;
    squared_lengths += other.squared_lengths;
    chained_rows += other.chained_rows;
    long_rows += other.long_rows;
    longest = max(longest, other.longest);
    lengths_in_blocks += other.lengths_in_blocks;
    is_split &= other.is_split;
    is_sorted &= other.is_sorted;
    return *this;
  }

  /// The length of the row that a dependency is in, on average. A few long rows raise it.
  double weighted_length() const {
    return lengths == 0 ? 0 : squared_lengths / static_cast<double>(lengths);
  }
};

struct Features {
  model::TypeBytes bytes = {};  // `scalar` is the type in which the solve computes
  int value_bytes = 0;          // of a stored value
  bool is_transposed = false;
  bool is_unit = false;
  Index rows = 0;
  Index entries = 0;       // in both triangles
  Index dependencies = 0;  // entries of the triangle, off the diagonal
  RowSums sums = {};
  /// The mean length of a chain: a run of rows of which each depends on the one just before it.
  double chain_length = 1;

  /// Until the level sets are found, the fields below are assumed.
  bool has_levels = false;
  Index levels = 0;
  bool has_blocks = false;
  double slice_length = 0;  // the weighted length, once long rows are cut into partial sums
  ColumnSample column_sample = {};
  int row_blocks = 1;  // the most bands that the model considers
  int bins = 1;
  Index samples = 0;
  /// The histogram, as prefix sums over the row blocks.
  std::vector<Cell> cells_before = {};
  BandLoads band_loads = {};  // only for the tuned kernels

  bool is_rounded() const { return value_bytes < bytes.scalar; }

  /// Capellini's measure. A thread to a row beats a warp to a row above about 0.7.
  double parallel_granularity() const;
};

/// The features that need no analysis.
template <class Scalar, class Ordinal, class Offset>
Features features_of(const CsrArrays<Scalar, Ordinal, Offset>& A, Op op, Diagonal diagonal,
                     Storage storage = Storage::exact) {
  constexpr int rounded_bytes = Parts<Scalar>::count * sizeof(float);
  return {.bytes = {sizeof(Scalar), sizeof(Ordinal), sizeof(Offset)},
          .value_bytes = storage == Storage::float32 ? rounded_bytes : int{sizeof(Scalar)},
          .is_transposed = op != Op::none,
          .is_unit = diagonal == Diagonal::unit,
          .rows = A.pattern.rows,
          .entries = A.pattern.entries};
}

/// Also assumes the levels of a mesh in its natural order, which is where analysis pays best.
void set_row_sums(Features& features, const RowSums& sums);

/// Sets the number of levels, and from it the sizes of the histogram and of its sample.
void size_histogram(Features& features, Index levels, const DeviceProfile& profile);

/// `cells` holds the bins of each row block in turn.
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

/// The critical path of the tuned solve by bands.
struct BandChain {
  double length;    // in the unit of the profile's chain_seconds
  double handoffs;  // between bands
  double steps;     // of all bands
};

BandChain band_chain(const Features& features, int bands, int processors);

struct Problem {
  const Features& features;
  const DeviceProfile& profile;
  Backend backend;

  bool is_gpu() const { return profile.lanes > 1; }
};

struct Choice {
  SptrsvAlgorithm algorithm = SptrsvAlgorithm::sequential;
  int bands = 0;           // of level_bands
  int processors = 0;      // of the device
  bool is_packed = false;  // of sequential, on a CPU
};

/// Throws unless the options are in range and the matrix is square.
void require_valid(const SptrsvOptions& options, Index rows, Index cols);

bool needs_levels(SptrsvAlgorithm algorithm);

/// False where the algorithm is priced by another's fitted numbers, and so is not calibrated.
bool has_own_costs(const Problem& problem, SptrsvAlgorithm algorithm);

/// All that the options leave open.
std::vector<Choice> list_choices(const Problem& problem, const SptrsvOptions& options);

/// Its set-up includes finding the levels, if it needs them and the features have none yet.
model::Candidate count_work(const Problem& problem, const Choice& choice);

model::Work count_level_finding(const Problem& problem);

/// What a decision may ask of the plan that it is for.
struct PlanHooks {
  /// Adds the levels to the problem's features. That costs about as much as a solve from CSR, so it
  /// is called only if they would repay it on a mesh.
  std::function<void()> find_levels;
  /// The measured seconds of one solve, for `autotune`.
  std::function<double(const Choice&)> time = {};
  /// For `tuning`.
  std::function<model::TuningKey()> key = {};
};

/// For a plan.
model::Decision<Choice> decide(const Problem& problem, const SptrsvOptions& options,
                               const PlanHooks& plan);

/// For a one-shot call: by prediction alone.
Choice decide_once(const Problem& problem, const SptrsvOptions& options, const PlanHooks& plan);

/// Needs the report's plan_seconds.
void explain(Report& report, const Problem& problem, const model::Decision<Choice>& decision);

/// Makes the lower solve's report that of both.
void join_reports(Report& lower, const Report& upper);

}  // namespace quintet::detail::sptrsv
