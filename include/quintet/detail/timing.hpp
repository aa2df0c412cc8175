#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_Timer.hpp>
#include <algorithm>
#include <array>

namespace quintet::detail {

/// As in a solver's loop: warm caches, calls back to back, and one wait after about
/// `batch_seconds` of them. Returns the median of three such batches.
template <class Exec, class Call>
double seconds_per_call(const Exec& exec, double batch_seconds, const Call& call) {
  const auto time = [&](int calls) {
    const Kokkos::Timer timer;
    for (int i = 0; i < calls; ++i) call();
    exec.fence();
    return timer.seconds() / calls;
  };
  time(1);
  constexpr double most_calls = 1e6;
  const double one_call = time(1);
  const int calls = 1 + static_cast<int>(std::min(batch_seconds / one_call, most_calls));
  std::array batches = {calls == 1 ? one_call : time(calls), time(calls), time(calls)};
  std::sort(batches.begin(), batches.end());
  return batches[1];
}

}  // namespace quintet::detail
