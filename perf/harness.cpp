#include "harness.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace quintet::perf {
namespace {

std::map<std::string, double> medians;
bool failed = false;

double seconds_for(int calls, const Call& call) {
  const Kokkos::Timer timer;
  for (int i = 0; i < calls; ++i) call();
  Exec().fence();
  return timer.seconds();
}

double median(std::vector<double> samples) {
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::nth_element(samples.begin(), middle, samples.end());
  return *middle;
}

}  // namespace

void add_benchmark(const std::string& name, std::function<double(benchmark::State&)> measure) {
  const auto run = [name, measure = std::move(measure)](benchmark::State& state) {
    try {
      medians[name] = measure(state);
      state.counters["median_us"] = medians[name] * 1e6;
    } catch (const NotApplicable& reason) {
      state.SkipWithError(reason.what());
    } catch (const std::exception& error) {
      failed = true;
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->Unit(benchmark::kMicrosecond);
}

double time_calls(benchmark::State& state, const Call& call) {
  // Long enough to make the one wait negligible.
  constexpr double batch_seconds = 4e-3;
  int calls = 1;
  while (seconds_for(calls, call) < batch_seconds) calls *= 2;
  std::vector<double> samples;
  while (state.KeepRunningBatch(calls)) samples.push_back(seconds_for(calls, call) / calls);
  return median(samples);
}

double time_builds(benchmark::State& state, const std::function<Call()>& build) {
  build();
  std::vector<double> samples;
  while (state.KeepRunning()) {
    Call built;
    samples.push_back(seconds_for(1, [&] { built = build(); }));
    state.PauseTiming();
    built = nullptr;
    state.ResumeTiming();
  }
  return median(samples);
}

std::optional<double> median_of(const std::string& name) {
  const auto found = medians.find(name);
  return found == medians.end() ? std::nullopt : std::optional(found->second);
}

bool any_failed() { return failed; }

}  // namespace quintet::perf
