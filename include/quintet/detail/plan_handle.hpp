#pragma once

#include <memory>
#include <quintet/error.hpp>
#include <utility>

namespace quintet::detail {

/// Owns a plan's state, whose type only the library knows. It makes the plan movable and not
/// copyable, and every use of an empty plan an error.
template <class State>
class PlanHandle {
 public:
  PlanHandle() = default;
  explicit PlanHandle(std::shared_ptr<State> state) : state_(std::move(state)) {}
  PlanHandle(const PlanHandle&) = delete;
  PlanHandle& operator=(const PlanHandle&) = delete;
  PlanHandle(PlanHandle&&) noexcept = default;
  PlanHandle& operator=(PlanHandle&&) noexcept = default;
  ~PlanHandle() = default;

  State& operator*() const {
    if (!state_) throw StateError("the plan is empty: it was never built, or was moved from");
    return *state_;
  }
  State* operator->() const { return &**this; }

 private:
  std::shared_ptr<State> state_;  // which, unlike unique_ptr, can destroy an incomplete type
};

}  // namespace quintet::detail
