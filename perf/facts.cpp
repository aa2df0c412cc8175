#include "facts.hpp"

namespace quintet::perf {

void Facts::take(const Report& report) {
  // SpGEMM chooses for each bin, so it goes by its busiest accumulator.
  const bool has_one_choice = report.bins.empty() && !report.ranking.empty();
  choice =
      (has_one_choice ? report.ranking.front().candidate : report.algorithm) + "; " + report.layout;
  predicted_us = report.predicted_seconds * 1e6;
  bytes_held = report.bytes_held;
  for (const Feature& feature : report.features) {
    if (feature.name == "levels") levels = feature.value;
  }
}

void Facts::publish(benchmark::State& state) const {
  state.SetLabel(choice);
  const auto count = [&](const char* name, const Number& value) {
    if (value) state.counters[name] = *value;
  };
  count("predicted_us", predicted_us);
  count("floor_bytes", floor_bytes);
  count("matrix_bytes", matrix_bytes);
  count("bytes_held", bytes_held);
  count("workspace_bytes", workspace_bytes);
  count("result_bytes", result_bytes);
  count("rows", rows);
  count("entries", entries);
  count("input_entries", input_entries);
  count("levels", levels);
  count("iterations_taken", iterations);
  count("pairs", pairs);
  count("error", error);
  count("slowest_share", slowest_share);
}

}  // namespace quintet::perf
