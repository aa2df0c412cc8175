// What the model is told of a product, and what it answers.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "backends/common/spgemm/row_analysis.hpp"
#include "model/counting.hpp"
#include "runtime/matrix_size.hpp"

namespace quintet::detail::spgemm {

/// A product first counts C's rows and then fills them. New values take the filling's launches
/// again, which then leave C's columns as they are.
enum class Phase { symbolic, numeric, numeric_reuse };

/// The rows of one bin, or of several.
struct RowStats {
  Index rows = 0;
  Amount b_rows;
  Amount products;
  Amount spread;
  Amount entries;  // of C, once they are counted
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

/// What runs the accumulators.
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

  /// That C's row offsets can count.
  Index most_entries = largest<Index>;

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

  static constexpr Index alignment = 256;

  /// Half of a limit is for the arrays of a batch's rows, and a quarter for each pass's tables.
  std::optional<Index> fraction_of_limit(int parts) const {
    if (!workspace_limit) return std::nullopt;
    return *workspace_limit / parts / alignment * alignment;
  }
  std::optional<Index> rows_limit() const { return fraction_of_limit(2); }
  std::optional<Index> tables_limit() const { return fraction_of_limit(4); }
  static Index limit_for_tables(Index bytes) { return 4 * round_up(bytes, alignment); }
};

/// The order holds the bins from the last to the first, so that the longest rows start first.
struct Launch {
  RowStats stats;
  Shape shape;
  Index first_position = 0;  // in the order
  Index groups = 0;          // that have tables in the workspace
  double seconds = 0;

  Index table_bytes() const { return groups * shape.table_bytes; }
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

}  // namespace quintet::detail::spgemm
