#include "harness.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace quintet::perf {
namespace {

constexpr double batch_seconds = 2e-3;

struct Prepared {
  std::string name;
  Timer timer;
  Facts facts;
};

Prepared prepared;
Facts gathered;
bool failed = false;

/// Enough to make the one wait negligible. A short batch that took longer than the one before
/// foretold is confirmed, in case of a hiccup.
int calls_a_batch(const Call& call) {
  constexpr double certain_seconds = 0.1;
  constexpr double margin = 1.2;
  constexpr double most_growth = 16;
  double seconds_a_call = 0;
  for (int calls = 1;;) {
    double seconds = seconds_for(calls, call);
    const bool is_doubtful = seconds > margin * calls * seconds_a_call && seconds < certain_seconds;
    if (seconds >= batch_seconds && is_doubtful) seconds = seconds_for(calls, call);
    if (seconds >= batch_seconds) return calls;
    seconds_a_call = seconds / calls;
    const double growth = std::fmin(margin * batch_seconds / seconds, most_growth);
    calls = static_cast<int>(std::ceil(calls * growth));
  }
}

double median(std::vector<double> samples) {
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::nth_element(samples.begin(), middle, samples.end());
  return *middle;
}

}  // namespace

void add_benchmark(const std::string& name, std::function<Timer()> prepare) {
  const auto run = [name, prepare = std::move(prepare)](benchmark::State& state) {
    try {
      if (prepared.name != name) {
        release_benchmark();
        gathered = {};
        const Timer timer = prepare();
        prepared = {name, timer, gathered};
      }
      state.counters["median_us"] = prepared.timer(state) * 1e6;
      prepared.facts.publish(state);
    } catch (const NotApplicable& reason) {
      state.SkipWithError((std::string("not applicable: ") + reason.what()).c_str());
    } catch (const std::exception& error) {
      failed = true;
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->Unit(benchmark::kMicrosecond);
}

Facts& facts() { return gathered; }

double seconds_for(int calls, const Call& call) {
  const Kokkos::Timer timer;
  for (int i = 0; i < calls; ++i) call();
  Exec().fence();
  return timer.seconds();
}

Timer time_calls(const Call& call, int operations_a_call, double warm_seconds) {
  const int calls = warm_seconds >= batch_seconds ? 1 : calls_a_batch(call);
  return [=](benchmark::State& state) {
    std::vector<double> samples;
    while (state.KeepRunningBatch(calls)) samples.push_back(seconds_for(calls, call) / calls);
    return median(samples) / operations_a_call;
  };
}

Timer time_builds(const std::function<Call()>& build) {
  build();
  return [=](benchmark::State& state) {
    std::vector<double> samples;
    while (state.KeepRunning()) {
      Call built;
      samples.push_back(seconds_for(1, [&] { built = build(); }));
      state.PauseTiming();
      built = nullptr;
      state.ResumeTiming();
    }
    return median(samples);
  };
}

void release_benchmark() { prepared = {}; }

bool any_failed() { return failed; }

}  // namespace quintet::perf
