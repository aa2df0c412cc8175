// The performance model of SpGEMM: what it is told of a product, and what it answers. It chooses an
// accumulator and a launch shape for each bin of rows. This header needs no Kokkos.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <quintet/report.hpp>
#include <string>
#include <vector>

#include "backends/common/spgemm/row_analysis.hpp"
#include "model/choose.hpp"
#include "model/counting.hpp"
#include "runtime/matrix_size.hpp"

namespace quintet::detail::spgemm {

/// The symbolic phase counts the entries of C's rows, and the numeric phase writes their columns
/// and values. Numeric reuse repeats the numeric launches for new values, and leaves the columns.
enum class Phase { symbolic, numeric, numeric_reuse };

/// Totals over the rows of one bin, or of several.
struct RowStats {
  Index rows = 0;
  Amount b_rows;
  Amount products;
  Amount spread;
  Amount entries;  // of C, after the symbolic phase
  Index followers = 0;

  void add(const RowStats& other) {
    rows += other.rows;
    b_rows.add(other.b_rows);
    products.add(other.products);
    spread.add(other.spread);
    entries.add(other.entries);
    followers += other.followers;
  }

  double mean(const Amount& amount) const { return model::real(amount.sum) / model::real(rows); }
  /// 0 for a stencil, and 1 for random columns.
  double scatter() const { return 1 - mean({followers}); }
};

using Bins = std::array<RowStats, bin_count>;

inline RowStats total_of(const Bins& bins) {
  RowStats all;
  for (const RowStats& bin : bins) all.add(bin);
  return all;
}

/// The device and backend that run the accumulators.
struct Machine {
  Backend backend = Backend::generic;
  bool is_gpu = false;
  Index concurrency = 1;              // the threads that it runs at once
  Index scratch_bytes = 0;            // near a processor, for one block or host thread
  Index processor_scratch_bytes = 0;  // for all blocks on one

  bool is_tuned() const { return backend == Backend::tuned; }
};

/// What holds for all batches of rows.
struct Problem {
  MatrixSize A;
  MatrixSize B;
  model::TypeBytes types;
  Machine machine;
  const DeviceProfile* profile;
  SpgemmAlgorithm algorithm;
  bool is_deterministic;
  std::optional<Index> workspace_limit;

  /// The most entries that C's row offsets can count.
  Index most_entries = largest<Index>;
  bool is_masked = false;  // so that C's size does not follow from A and B

  // From the first batch's row analysis.
  bool is_inspected = false;
  bool is_sorted = false;  // strictly, in every row of B
  Band band = {};
  Index longest_b_row = 0;

  /// B's longest row over its mean.
  double skew() const {
    return B.entries == 0
               ? 1
               : model::real(longest_b_row) * model::real(B.rows) / model::real(B.entries);
  }

  /// 1 for square factors, and less if the product has fewer rows or columns than they share, as on
  /// the way to a coarse grid. More of its products then meet, in columns that follow no stencil.
  double coarsening() const {
    const auto ratio = [&](Index outer) {
      return model::real(min(outer, B.rows)) / model::real(B.rows);
    };
    return B.rows == 0 ? 1 : ratio(A.rows) * ratio(B.cols);
  }

  static constexpr Index alignment = 256;

  /// Half of a limit is for the arrays of a batch's rows, and a quarter for each phase's tables.
  std::optional<Index> fraction_of_limit(int parts) const {
    if (!workspace_limit) return std::nullopt;
    return *workspace_limit / parts / alignment * alignment;
  }
  std::optional<Index> rows_limit() const { return fraction_of_limit(2); }
  std::optional<Index> tables_limit() const { return fraction_of_limit(4); }
  static Index limit_for_tables(Index bytes) { return 4 * round_up(bytes, alignment); }
};

/// Where a bitmap and its sums are.
enum class BitmapMemory {
  scratch,    // both in scratch, if the sums fit; on a CPU there is a sum for each column
  result,     // the bitmap in scratch, and the sums in C
  workspace,  // the bitmap in the workspace, where several thread groups share it; the sums in C
};

/// What the search chooses. The rest of a Shape follows from it and the rows.
struct Choice {
  SpgemmAlgorithm algorithm;
  int threads = 1;  // ignored by a merge, which takes the fewest that can hold its rows of B
  Traversal traversal = Traversal::evenly;
  BitmapMemory memory = BitmapMemory::scratch;
};

/// One accumulator on one bin, or on several neighbours. A batch's rows are ordered from the last
/// bin to the first, so that the longest start first.
struct Launch {
  RowStats stats;
  Shape shape;
  Index first_position = 0;  // in that order
  Index groups = 0;          // thread groups that have tables in the workspace
  double seconds = 0;        // predicted

  Index table_bytes() const { return groups * shape.table_bytes; }
  /// Those that launch a kernel: `list` does only if there is room for a list.
  int launches(Phase phase) const {
    return stages(phase) - (shape.parts > 1 && shape.capacity == 0 ? 1 : 0);
  }
  int stages(Phase phase) const {
    return shape.parts == 1
               ? 1
               : 1 + static_cast<int>(phase == Phase::symbolic ? Stage::count : Stage::add);
  }
};

using Launches = std::vector<Launch>;

inline bool is_faster(const Launch& a, const Launch& b) { return a.seconds < b.seconds; }

inline Index table_bytes_of(const Launches& launches) {
  Index most = 0;
  for (const Launch& launch : launches) most = max(most, launch.table_bytes());
  return most;
}

// One launch: algorithms.cpp.

/// Calls `consider` with each of the algorithm's ways to take the rows, at its likeliest number of
/// threads.
void for_each_start(const Problem& problem, Phase phase, const RowStats& stats,
                    SpgemmAlgorithm algorithm, const std::function<void(const Choice&)>& consider);

/// The choice with 2^doublings times the threads, if it may have those.
std::optional<Choice> resized(const Problem& problem, Choice choice, int doublings);

/// Whether the algorithm has won on such rows. Each candidate costs the host time on every call.
bool is_promising(const Problem& problem, Phase phase, const RowStats& stats,
                  SpgemmAlgorithm algorithm);

/// The launch, with its time. None if the rows exceed the choice's limits or the options rule it
/// out.
std::optional<Launch> make_launch(const Problem& problem, Phase phase, const RowStats& stats,
                                  const Choice& choice);

/// The name of the launch's costs in a profile.
std::string_view kernel_of(const Problem& problem, Phase phase, const Launch& launch);

model::Work count_work(const Problem& problem, Phase phase, const Launch& launch);

/// The work of row analysis, the scan of C's row sizes, and the waits for both.
model::Work count_analysis(const Problem& problem);

/// A launch shape in a report's words.
std::string describe(const Shape& shape);

// One batch of rows: search.cpp.

/// The ways in which `algorithm` can take the rows, each at several numbers of threads.
Launches launches_for(const Problem& problem, Phase phase, const RowStats& stats,
                      SpgemmAlgorithm algorithm);

/// The accumulator that the model predicts is fastest for each bin. Neighbouring bins share a
/// launch where one of their own would cost more than it saves. Throws if none can take a bin.
Launches choose_launches(const Problem& problem, Phase phase, const Bins& bins);

// A whole product, given the bins of each batch after the symbolic phase: choice.cpp.

/// The algorithm that timing, now or earlier, forces on a plan's numeric phase. `automatic` is the
/// model's own mixture.
using TunedChoice = model::Decision<SpgemmAlgorithm>;

/// What tuning needs to know of a plan, beside its problem.
struct TuningInput {
  std::string device;
  std::uint64_t a_hash;
  std::uint64_t b_hash;
  bool is_complex;
  std::size_t bytes_held;  // without the tables
  /// Measures one call of numeric reuse with the algorithm forced.
  std::function<double(SpgemmAlgorithm)> time;
};

/// None unless the options' `tuning` has an entry for the problem, or they ask for `autotune`.
std::optional<TunedChoice> tune(const Problem& problem, const std::vector<Bins>& batches,
                                const SpgemmOptions& options, const TuningInput& input);

void explain(Report& report, const Problem& problem, const std::vector<Bins>& batches,
             const std::optional<TunedChoice>& tuned = std::nullopt);

}  // namespace quintet::detail::spgemm
