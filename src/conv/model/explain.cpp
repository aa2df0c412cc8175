#include <array>
#include <quintet/error.hpp>

#include "conv/model/decision.hpp"
#include "conv/model/grouping.hpp"
#include "model/counting.hpp"
#include "model/rank.hpp"

namespace quintet::detail::conv {

using model::real;

const char* name_of(Arithmetic arithmetic) {
  constexpr std::array names = {"float", "TF32", "half", "bfloat"};
  return names[static_cast<std::size_t>(arithmetic)];
}

void explain(Report& report, const MapFeatures& map, const LayerFeatures& layer,
             const Decision& decision) {
  const Choice& choice = decision.choice;
  report.algorithm = to_string(choice.algorithm);
  report.reason = decision.reason;
  if (choice.algorithm == ConvAlgorithm::gather_scatter) {
    const Grouping grouping = group_taps(map, choice.padding_percent);
    report.layout = concat(name_of(layer.arithmetic), ", ", grouping.rows, " gathered rows of ",
                           grouping.segments.size(), " offsets, tiles of ", choice.gather_tile,
                           " and ", choice.scatter_tile, " vectors");
    if (layer.backend == Backend::tuned)
      report.layout += concat(", in ", grouping.groups.size(), " groups");
  } else if (choice.block_rows > 0) {
    report.layout = concat(name_of(layer.arithmetic), " on tensor cores, blocks of ",
                           choice.block_rows, " outputs and ", layer.fused().width, " channels");
  } else {
    report.layout = concat(name_of(layer.arithmetic), ", in patches of registers");
  }
  report.features = {
      {"inputs", real(map.inputs)},
      {"outputs", real(map.outputs)},
      {"pairs", real(map.pairs())},
      {"offsets_per_tile",
       real(map.tile_visits) / real(max(ceil_div(map.outputs, tile_rows), Index{1}))},
      {"input_channels", real(layer.inputs)},
      {"output_channels", real(layer.outputs)}};
  // No convolution runs without a layer, so there is nothing to repay.
  model::report_ranking(report, decision.ranking, 0);
}

}  // namespace quintet::detail::conv
