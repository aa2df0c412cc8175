#pragma once

#include <quintet/detail/timing.hpp>

#include "model/rank.hpp"
#include "primitives/parallel.hpp"
#include "runtime/context.hpp"

namespace quintet::detail {

/// What make(context) returns, with its memory and the time that it took.
template <class Made>
class Trial {
  static constexpr const char* label = "quintet::core::trial";
  PlanMemory storage_;

 public:
  template <class Exec, class Make>
  Trial(const Exec& exec, Backend backend, const Make& make) : made(time(exec, backend, make)) {}

  double setup_seconds = 0;
  Made made;

 private:
  template <class Exec, class Make>
  Made time(const Exec& exec, Backend backend, const Make& make) {
    Context<Exec> context(exec, backend, std::nullopt, &storage_);
    fence(exec, label);
    const Kokkos::Timer timer;
    Made result = make(context);
    fence(exec, label);
    setup_seconds = timer.seconds();
    return result;
  }
};

template <class Exec, class Make>
Trial(const Exec&, Backend, const Make&) -> Trial<std::invoke_result_t<Make, Context<Exec>&>>;

/// Times make(context), and then call(what it made). Holds the memory only while it runs.
template <class Exec, class Make, class Call>
model::Timing time_trial(const Exec& exec, Backend backend, const Make& make, const Call& call) {
  const Trial trial(exec, backend, make);
  return {seconds_per_call(exec, model::trial_batch_seconds, [&] { call(trial.made); }),
          trial.setup_seconds};
}

}  // namespace quintet::detail
