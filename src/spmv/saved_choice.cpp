// A choice as a tuning file keeps it. A parameter that is left out is zero. Later releases must
// find and read these entries, so the key's text and the parameters' names are fixed.
#include <algorithm>
#include <quintet/error.hpp>

#include "model/saved.hpp"
#include "spmv/choice.hpp"
#include "spmv/partitioned.hpp"

namespace quintet::detail::spmv {
namespace {

model::SavedSetting save_setting(const Setting& setting, Index first_row) {
  model::SavedSetting saved = {std::string(to_string(setting.algorithm)),
                               {{"first_row", first_row},
                                {"lanes_per_row", setting.lanes > 1 ? setting.lanes : 0},
                                {"sorted", setting.sorted},
                                {"one_launch", setting.one_launch},
                                {"panels", setting.panels > 1 ? setting.panels : 0},
                                {"block_threads", setting.block_threads}}};
  std::erase_if(saved.parameters, [](const auto& parameter) { return parameter.second == 0; });
  return saved;
}

Part load_setting(model::SavedSetting saved, Index rows) {
  const auto take = [&](const char* name) { return model::take(saved, name); };
  const SpmvAlgorithm algorithm = model::algorithm_of(saved, spmv_algorithms);
  const Index lanes = take("lanes_per_row");
  const Index block_threads = take("block_threads");
  const Index panels = take("panels");
  require_parameters(lanes, block_threads, panels);
  if ((panels != 0) != (algorithm == SpmvAlgorithm::column_panels)) {
    throw ArgumentError("", saved.algorithm, " cannot have ", panels, " panels");
  }
  const Part part = {take("first_row"),
                     rows,
                     {.algorithm = algorithm,
                      .lanes = std::max(static_cast<int>(lanes), 1),
                      .sorted = take("sorted") != 0,
                      .one_launch = take("one_launch") != 0,
                      .panels = std::max(static_cast<int>(panels), 1),
                      .block_threads = static_cast<int>(block_threads)}};
  model::require_all_taken(saved);
  return part;
}

void require_next_part(const Choice& choice, const Part& part, const Features& features) {
  const bool follows =
      choice.parts.empty() ? part.first_row == 0 : part.first_row > choice.parts.back().first_row;
  if (!follows || part.first_row >= features.rows || part.first_row % features.chunk_rows != 0) {
    throw ArgumentError("a partition starts at row ", part.first_row,
                        ", but the starts must rise from 0 in multiples of ", features.chunk_rows,
                        " below ", features.rows);
  }
  const Setting& setting = part.setting;
  if (std::ranges::count(partition_algorithms, setting.algorithm) == 0) {
    throw ArgumentError("a partition cannot be in ", to_string(setting.algorithm));
  }
  const bool adds_launch = setting.algorithm == SpmvAlgorithm::merge_path && !setting.one_launch;
  if (choice.setting.one_launch &&
      (adds_launch || setting.block_threads != choice.setting.block_threads)) {
    throw ArgumentError("the partition from row ", part.first_row, " cannot share the launch");
  }
}

}  // namespace

std::string key_text(const Problem& problem, std::uint64_t pattern_hash, bool is_complex) {
  const Features& features = problem.features;
  const SpmvOptions& options = problem.options;
  std::string text =
      concat(features.rows, " x ", features.cols, ", ", features.entries, " entries, pattern ",
             std::hex, pattern_hash, std::dec, is_complex ? ", complex" : ", real", ", bytes ",
             features.bytes.scalar, '/', features.bytes.ordinal, '/', features.bytes.offset, ", ",
             to_string(problem.backend), ", ", to_string(options.algorithm));
  text += model::forced_text({{"lanes_per_row", options.lanes_per_row},
                              {"sort_window", options.sort_window},
                              {"block_threads", options.block_threads},
                              {"panels", options.panels}});
  if (options.memory_limit) text += concat(", memory_limit ", *options.memory_limit);
  if (features.bytes.stored != features.bytes.scalar) text += ", float32";
  if (options.one_launch) text += *options.one_launch ? ", one launch" : ", launched apart";
  return text;
}

std::vector<model::SavedSetting> save_choice(const Choice& choice) {
  std::vector saved = {save_setting(choice.setting, 0)};
  for (const Part& part : choice.parts) saved.push_back(save_setting(part.setting, part.first_row));
  return saved;
}

Choice load_choice(const std::vector<model::SavedSetting>& saved, const Features& features) {
  Choice choice = {load_setting(saved.front(), features.rows).setting};
  const Index parts = std::ssize(saved) - 1;
  if ((parts > 0) != (choice.setting.algorithm == SpmvAlgorithm::partitioned) ||
      parts > max_partitions) {
    throw ArgumentError("", saved.front().algorithm, " cannot have ", parts, " partitions");
  }
  for (auto next = saved.begin() + 1; next != saved.end(); ++next) {
    const Part part = load_setting(*next, features.rows);
    require_next_part(choice, part, features);
    if (!choice.parts.empty()) choice.parts.back().end_row = part.first_row;
    choice.parts.push_back(part);
  }
  return choice;
}

}  // namespace quintet::detail::spmv
