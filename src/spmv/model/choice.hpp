// One way to multiply, in full.
#pragma once

#include <quintet/report.hpp>
#include <quintet/spmv_options.hpp>
#include <vector>

#include "backends/common/spmv/layouts.hpp"
#include "model/tuning_table.hpp"
#include "spmv/model/features.hpp"

namespace quintet::detail::spmv {

inline constexpr int max_panels = 64;

struct Setting {
  SpmvAlgorithm algorithm = SpmvAlgorithm::csr_vector;
  int lanes = 1;            // csr_vector
  bool sorted = false;      // sliced_ell
  bool one_launch = false;  // merge_path finishes cut rows itself; partitions share a launch
  int panels = 1;           // column_panels
  int block_threads = 0;    // zero where the kernel has no choice

  bool operator==(const Setting&) const = default;
};

struct Part {
  Index first_row;
  Index end_row;
  Setting setting;

  bool operator==(const Part&) const = default;
};

struct Choice {
  Setting setting;
  std::vector<Part> parts = {};  // of a partitioned matrix
  CacheHints hints = {};

  bool uses_slicing(bool sorted) const;
};

/// Whether the algorithm runs on the caller's arrays, with no conversion.
bool runs_from_csr(SpmvAlgorithm algorithm);

/// The columns in each panel but the last.
Index panel_width(Index cols, int panels);

/// The algorithm and its parameters but for the block size, such as "csr_vector lanes=4".
std::string name_of(const Choice& choice, const Features& features);
std::string launch_shape_of(const Setting& setting);

std::vector<Partition> partitions_of(const Choice& choice, const Features& features);

std::vector<model::SavedSetting> to_saved(const Choice& choice);

/// Throws ArgumentError unless `saved` is a way to multiply this matrix.
Choice from_saved(const std::vector<model::SavedSetting>& saved, const Features& features);

/// Throws ArgumentError for a parameter out of range. Zero, for no choice, is in range.
void require_parameters(Index lanes, Index block_threads, Index panels);

}  // namespace quintet::detail::spmv
