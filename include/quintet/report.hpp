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

/// A figure that analysis took from the input.
struct Feature {
  std::string name;
  double value = 0;
};

/// A rectangle of the matrix that has a format of its own. The ends are one past the last.
struct Partition {
  std::int64_t first_row = 0;
  std::int64_t end_row = 0;
  std::int64_t first_col = 0;
  std::int64_t end_col = 0;
  std::string algorithm;
  std::string parameters;
};

/// Rows of a sparse product that one launch computes.
struct RowBin {
  std::int64_t rows = 0;
  std::int64_t products = 0;
  std::int64_t most_products = 0;  ///< in one row
  std::string algorithm;
  std::string parameters;
};

/// What a plan chose, and why.
struct Report {
  std::string operation;
  std::string execution_space;
  std::string profile;
  Backend backend = Backend::generic;  ///< the one that runs: never `automatic`
  std::string algorithm;               ///< the name that forces this choice
  std::string layout;                  ///< its parameters and storage, in words
  std::string reason;
  double predicted_seconds = 0;
  double unplanned_seconds = 0;  ///< predicted for one call with no plan
  double plan_seconds = 0;       ///< measured: what the checks, analysis and conversion took
  /// The calls after which the plan has saved its own time; none if it is no faster.
  std::optional<std::int64_t> calls_to_repay = std::nullopt;
  std::size_t bytes_held = 0;  ///< beyond the caller's own matrix
  std::vector<Feature> features;
  std::vector<Partition> partitions;
  std::vector<RowBin> bins;
  std::vector<Prediction> ranking;  ///< the choice first, then the others from best to worst
};

std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace quintet
