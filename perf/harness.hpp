// Timing as a solver's loop sees it, on top of Google Benchmark.
#pragma once

#include <benchmark/benchmark.h>

#include <Kokkos_Core.hpp>
#include <functional>
#include <string>

#include "facts.hpp"

namespace quintet::perf {

using Exec = Kokkos::DefaultExecutionSpace;

inline constexpr bool is_gpu = !std::is_same_v<Exec::memory_space, Kokkos::HostSpace>;

/// Enqueues one operation on the default instance.
using Call = std::function<void()>;

/// Returns the median seconds of one operation.
using Timer = std::function<double(benchmark::State&)>;

/// Thrown by an implementation that does not suit an input. It is no failure.
struct NotApplicable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `prepare` checks the result and fills in facts(). It runs once, however often Google Benchmark
/// calls its timer.
void add_benchmark(const std::string& name, std::function<Timer()> prepare);

/// Of the benchmark that is being prepared.
Facts& facts();

/// Times batches of calls issued back to back, with one wait after each batch. The warm-up is done
/// on return. It is shorter if `warm_seconds`, the time of an earlier call, makes a batch.
Timer time_calls(const Call& call, int operations_a_call = 1, double warm_seconds = 0);

/// Of so many calls and one wait, with no warm-up.
double seconds_for(int calls, const Call& call);

/// Times `build` alone, not the destruction of what it returns.
Timer time_builds(const std::function<Call()>& build);

/// Frees what the last benchmark holds.
void release_benchmark();

bool any_failed();

void add_copy_benchmark();

}  // namespace quintet::perf
