#pragma once

#include <quintet/detail/timing.hpp>

#include "core/context.hpp"
#include "model/calibration.hpp"

namespace quintet::detail {

/// Times make(context), and then call(what it made). Holds the memory only while it runs.
template <class Exec, class Make, class Call>
model::Timing time_trial(const Exec& exec, Backend backend, const Make& make, const Call& call) {
  constexpr const char* label = "quintet::core::trial";
  Storage storage;
  Context<Exec> context(exec, backend, std::nullopt, &storage);
  wait_for(exec, label);
  const Kokkos::Timer timer;
  const auto made = make(context);
  wait_for(exec, label);
  const double setup_seconds = timer.seconds();
  return {seconds_per_call(exec, model::trial_batch_seconds, [&] { call(made); }), setup_seconds};
}

}  // namespace quintet::detail
