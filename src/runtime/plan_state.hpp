// The life cycle of every plan and layer: build_plan, then use_plan for each call, and check_plan.
#pragma once

#include <quintet/detail/plan_handle.hpp>
#include <quintet/report.hpp>

#include "runtime/context.hpp"
#include "runtime/public_call.hpp"

namespace quintet::detail {

/// The base of every plan's state.
template <class Exec>
struct PlanState {
  PlanState(const Exec& exec, Family family, Backend requested)
      : device(Device<Exec>::id(exec)), backend(resolve_backend<Exec>(family, requested)) {
    if (family == Family::sptrsv) memory.placement = PagePlacement::interleaved;
  }

  /// The fields that do not depend on the family's choice.
  Report start_report(const std::string& operation, const DeviceProfile& profile) const {
    Report report;
    report.operation = operation;
    report.execution_space = Exec::name();
    report.backend = backend;
    report.plan_seconds = build_seconds;
    report.bytes_held = memory.bytes();
    report.profile = profile.name();
    return report;
  }

  int device;
  Backend backend;
  PlanMemory memory;
  FaultSlot faults;
  double build_seconds = 0;
};

/// Makes State(exec, arguments...), and waits for it, which frees the workspace for a call on any
/// instance.
template <class State, class Exec, class... Arguments>
PlanHandle<State> build_plan(const char* label, const Exec& exec, const Arguments&... arguments) {
  return public_call(label, [&] {
    const Kokkos::Timer timer;
    const auto state = std::make_shared<State>(exec, arguments...);
    fence(exec, label);
    state->build_seconds = timer.seconds();
    return PlanHandle<State>(state);
  });
}

/// Returns use(state), unless the plan is empty, lies on another device or has a deferred error.
template <class State, class Exec, class Use>
auto use_plan(const char* label, const Exec& exec, const PlanHandle<State>& plan, const Use& use) {
  return public_call(label, [&] {
    State& state = *plan;
    require_device(exec, state.device);
    state.faults.throw_if_fault();
    return use(state);
  });
}

/// A plan's `check`. Enqueues compare(state), waits, and throws any deferred error.
template <class State, class Exec, class Compare>
void check_plan(const Exec& exec, const PlanHandle<State>& plan, const Compare& compare) {
  constexpr const char* label = "quintet::core::check";
  use_plan(label, exec, plan, [&](State& state) {
    compare(state);
    fence(exec, label);
    state.faults.throw_if_fault();
  });
}

template <class State, class Exec>
void check_plan(const Exec& exec, const PlanHandle<State>& plan) {
  check_plan(exec, plan, [](const State& /*state*/) {});
}

}  // namespace quintet::detail
