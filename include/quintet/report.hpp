#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <string>
#include <vector>

namespace quintet {

/// A statistic of the input that a plan's analysis computed, such as its number of rows.
struct Feature {
  std::string name;  ///< what was computed
  double value = 0;  ///< its value
};

/// A block of the matrix that is stored in a format of its own. Its ranges are half-open.
struct Partition {
  std::int64_t first_row = 0;  ///< the first row, counted from 0
  std::int64_t end_row = 0;    ///< one past the last row
  std::int64_t first_col = 0;  ///< the first column, counted from 0
  std::int64_t end_col = 0;    ///< one past the last column
  std::string algorithm;       ///< the name of the block's algorithm
  std::string parameters;      ///< that algorithm's parameters, in words
};

/// The rows of an SpGEMM that share an accumulator and its parameters.
struct RowBin {
  std::int64_t rows = 0;           ///< the number of rows
  std::int64_t products = 0;       ///< the scalar products of all those rows
  std::int64_t most_products = 0;  ///< the most scalar products in one row
  std::string algorithm;           ///< the name of the accumulator
  std::string parameters;          ///< its parameters, in words
};

/// What a plan chose, and why. It prints with `<<`.
struct Report {
  /// What was planned, such as "spmv" or "spmv_transpose".
  std::string operation;
  /// Kokkos's name for the execution space.
  std::string execution_space;
  /// The device profile that the predictions used, as `DeviceProfile::name` gives it.
  std::string profile;
  /// The kernels that run: never `automatic`.
  Backend backend = Backend::generic;
  /// The chosen algorithm, by the name that forces it in the options.
  std::string algorithm;
  /// Its parameters and storage, in words.
  std::string layout;
  /// Why it was chosen, in words.
  std::string reason;
  /// The predicted time of one call.
  double predicted_seconds = 0;
  /// The predicted time of one call with no plan, or 0 if there is no such prediction.
  double unplanned_seconds = 0;
  /// The measured time of building the plan: its checks, analysis and conversion.
  double plan_seconds = 0;
  /// The break-even number of calls: `plan_seconds` over the predicted saving of one call. Empty if
  /// the plan saves nothing.
  std::optional<std::int64_t> calls_to_repay = std::nullopt;
  /// The memory that the plan holds, not counting the caller's matrix or its checksums.
  std::size_t bytes_held = 0;
  /// The statistics of the input that the analysis computed.
  std::vector<Feature> features;
  /// SpMV's blocks of rows or columns: one if the matrix is not split. Empty for other operations.
  std::vector<Partition> partitions;
  /// SpGEMM's groups of rows. Empty for other operations.
  std::vector<RowBin> bins;
  /// The candidates: the choice first, then the others from best to worst.
  std::vector<Prediction> ranking;
};

/// Prints a report as several lines of text, with times in microseconds.
///
/// \param[in,out] out the stream, whose formatting flags are left as they are
/// \param report the report
/// \return `out`
std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace quintet
