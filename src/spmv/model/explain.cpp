#include "spmv/model/explain.hpp"

#include <cmath>

#include "backends/common/spmv/sliced_layout.hpp"

namespace quintet::detail::spmv {
namespace {

std::vector<Feature> list_features(const Features& features) {
  const RowStats whole = features.whole();
  const auto entries = static_cast<double>(features.entries);
  std::vector<Feature> list = {{"rows", static_cast<double>(features.rows)},
                               {"cols", static_cast<double>(features.cols)},
                               {"entries", entries},
                               {"longest_row", static_cast<double>(whole.longest_row)}};
  if (!features.is_analysed) return list;
  const auto per_entry = [&](double count) { return std::round(count / entries * 100) / 100; };
  list.push_back({"dense_block", static_cast<double>(features.block)});
  list.push_back({"slice_padding",
                  per_entry(static_cast<double>(whole.slicings[0].slots * slice_rows) - entries)});
  list.push_back({"scattered_share", per_entry(whole.locality.far_sectors)});
  return list;
}

}  // namespace

void explain(Report& report, const Features& features, const Decision& decision) {
  report.algorithm = to_string(decision.choice.setting.algorithm);
  report.reason = decision.reason;
  report.features = list_features(features);
  if (decision.ranking.empty()) return;
  report.partitions = partitions_of(decision.choice, features);
  model::report_ranking(report, decision.ranking, decision.unplanned_seconds);
}

}  // namespace quintet::detail::spmv
