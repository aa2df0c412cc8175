// What a benchmark reports beside its time. Every operation has the same counters.
#pragma once

#include <benchmark/benchmark.h>

#include <optional>
#include <quintet/report.hpp>
#include <string>

namespace quintet::perf {

/// Each number that is set becomes the counter of its name.
struct Facts {
  using Number = std::optional<double>;

  std::string choice;  // the label: the model's candidate, a semicolon, and its layout
  Number predicted_us;
  Number floor_bytes;  // the least that the operation must read and write
  Number matrix_bytes;
  Number bytes_held;
  Number workspace_bytes;
  Number result_bytes;
  Number rows;
  Number entries;
  Number input_entries;  // before a triangle was taken, or a pattern symmetrised
  Number levels;
  Number iterations;
  Number pairs;
  Number error;
  Number slowest_share;  // of a stream's frames, over the median

  /// Takes the choice, its predicted time, the bytes held and any levels.
  void take(const Report& report);

  void publish(benchmark::State& state) const;
};

}  // namespace quintet::perf
