// Timing as a solver's loop sees it, on top of Google Benchmark.
#pragma once

#include <benchmark/benchmark.h>

#include <Kokkos_Core.hpp>
#include <functional>
#include <optional>
#include <string>

namespace quintet::perf {

using Exec = Kokkos::DefaultExecutionSpace;

/// Enqueues one operation on the default instance.
using Call = std::function<void()>;

/// Thrown by an implementation that does not suit an input. It is no failure.
struct NotApplicable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `measure` returns the median seconds of a call, which is kept under the name.
void add_benchmark(const std::string& name, std::function<double(benchmark::State&)> measure);

/// Times batches of calls issued back to back, with one wait after each batch.
double time_calls(benchmark::State& state, const Call& call);

/// Times `build` alone, not the destruction of what it returns.
double time_builds(benchmark::State& state, const std::function<Call()>& build);

/// In seconds, if that benchmark has run.
std::optional<double> median_of(const std::string& name);

bool any_failed();

void add_copy_benchmark();

}  // namespace quintet::perf
