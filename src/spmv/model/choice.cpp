#include "spmv/model/choice.hpp"

#include <algorithm>
#include <bit>
#include <quintet/error.hpp>

#include "backends/common/spmv/merge_layout.hpp"

namespace quintet::detail::spmv {
namespace {

/// For `rows` of the matrix.
std::string parameters_of(const Setting& setting, const RowStats& rows, const Features& features) {
  switch (setting.algorithm) {
    case SpmvAlgorithm::csr_vector:
      return "lanes=" + std::to_string(setting.lanes);
    case SpmvAlgorithm::merge_path:
      if (rows.longest_row <= merge_snap_entries) return "";
      return setting.one_launch ? "launches=1" : "launches=2";
    case SpmvAlgorithm::sliced_ell:
      return "window=" + std::to_string(setting.sorted ? features.window : 1);
    case SpmvAlgorithm::hyb:
      return "width=" + std::to_string(features.hyb_width);
    case SpmvAlgorithm::column_panels:
      return "panels=" + std::to_string(setting.panels);
    case SpmvAlgorithm::partitioned:
      return setting.one_launch ? "in one launch" : "launched apart";
    default:
      return "";
  }
}

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ' ' + second;
}

bool is_power_of_two_within(Index value, Index least, Index most) {
  return value >= least && value <= most && std::has_single_bit(static_cast<std::uint64_t>(value));
}

}  // namespace

bool Choice::uses_slicing(bool sorted) const {
  const auto slices = [=](const Setting& one) {
    return one.algorithm == SpmvAlgorithm::sliced_ell && one.sorted == sorted;
  };
  return slices(setting) || std::any_of(parts.begin(), parts.end(),
                                        [&](const Part& part) { return slices(part.setting); });
}

bool runs_from_csr(SpmvAlgorithm algorithm) {
  return algorithm == SpmvAlgorithm::csr_vector || algorithm == SpmvAlgorithm::merge_path;
}

Index panel_width(Index cols, int panels) { return ceil_div(cols, panels); }

std::string name_of(const Choice& choice, const Features& features) {
  std::string name = joined(std::string(to_string(choice.setting.algorithm)),
                            parameters_of(choice.setting, features.whole(), features));
  for (const bool sorted : {false, true}) {
    if (choice.uses_slicing(sorted) && !features.is_slicing_exact[sorted]) return name + " at best";
  }
  return name;
}

std::string launch_shape_of(const Setting& setting) {
  return setting.block_threads == 0 ? "" : "block=" + std::to_string(setting.block_threads);
}

std::vector<Partition> partitions_of(const Choice& choice, const Features& features) {
  std::vector<Partition> partitions;
  const auto add = [&](const Part& part, Index first_col, Index end_col) {
    const RowStats rows = features.rows_between(part.first_row, part.end_row);
    partitions.push_back(
        {part.first_row, part.end_row, first_col, end_col,
         std::string(to_string(part.setting.algorithm)),
         joined(parameters_of(part.setting, rows, features), launch_shape_of(part.setting))});
  };
  for (const Part& part : choice.parts) add(part, 0, features.cols);
  if (!choice.parts.empty()) return partitions;

  Part whole = {0, features.rows, choice.setting};
  if (choice.setting.panels > 1) whole.setting.algorithm = SpmvAlgorithm::merge_path;
  const Index width = panel_width(features.cols, choice.setting.panels);
  for (Index first = 0; first < features.cols; first += width) {
    add(whole, first, std::min(first + width, features.cols));
  }
  return partitions;
}

void require_parameters(Index lanes, Index block_threads, Index panels) {
  if (lanes != 0 && !is_power_of_two_within(lanes, 1, max_lanes_per_row)) {
    throw ArgumentError("lanes_per_row is ", lanes, ", but must be 0, 1, 2, 4, 8, 16 or 32");
  }
  if (block_threads != 0 &&
      !is_power_of_two_within(block_threads, min_block_threads, max_block_threads)) {
    throw ArgumentError("block_threads is ", block_threads, ", but must be 0, 128, 256 or 512");
  }
  if (panels != 0 && (panels < 2 || panels > max_panels)) {
    throw ArgumentError("panels is ", panels, ", but must be 0, or from 2 to ", max_panels);
  }
}

}  // namespace quintet::detail::spmv
