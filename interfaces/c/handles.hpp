// What the opaque handles point to. All share a base, so that one of the wrong kind is refused.
#pragma once

#include <any>
#include <optional>
#include <string>

#include "types.hpp"

namespace quintet::c {

struct Handle {
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  virtual ~Handle() = default;
};

struct ContextHandle final : Handle {
  static constexpr const char* kind = "a context";

  template <class Exec>
  const Exec& exec() const {
    if constexpr (std::is_same_v<Exec, HostExec>) {
      return host;
    } else {
      return device;
    }
  }

  quintet_place place = QUINTET_HOST;
  HostExec host;
  DeviceExec device;
};

/// What a matrix and a plan have in common.
struct Shaped : Handle {
  TypeCodes types;
  int base = 0;
  Index rows = 0;
  Index cols = 0;
  Index nnz = 0;
};

struct MatrixHandle final : Shaped {
  static constexpr const char* kind = "a matrix";

  void* offsets = nullptr;
  void* columns = nullptr;
  void* values = nullptr;
  std::any from_zero;  // with a base of 1, the Views of the offsets and columns less 1
};

struct PlanHandle : Shaped {
  static constexpr const char* kind = "a plan";

  virtual void check(const ContextHandle& context) const = 0;
  virtual std::string report() const = 0;

  Index triplets = 0;  // of an assembly
  std::any scratch;    // with a base of 1, a View for the indices that a call is given
  std::string latest_report;
};

template <class Exec, class Plan>
struct HeldPlan final : PlanHandle {
  explicit HeldPlan(Plan built) : plan(std::move(built)) {}

  void check(const ContextHandle& context) const override { plan.check(context.exec<Exec>()); }

  std::string report() const override {
    if constexpr (requires { plan.report(); }) {
      return detail::concat(plan.report());
    } else {
      return detail::concat(nnz, " entries, by the only algorithm\n");
    }
  }

  Plan plan;
};

template <class Kind>
Kind& handle_as(const void* handle, const char* name) {
  if (handle == nullptr) throw ArgumentError(name, " is null");
  auto* found = dynamic_cast<Kind*>(static_cast<Handle*>(const_cast<void*>(handle)));
  if (found == nullptr) throw ArgumentError(name, " is not ", Kind::kind);
  return *found;
}

/// Nulls the caller's handle, as it stays if the call fails.
template <class Opaque>
void clear_handle(Opaque** result) {
  if (result == nullptr) throw ArgumentError("the pointer for the new handle is null");
  *result = nullptr;
}

template <class Opaque>
void hand_over(std::unique_ptr<Handle> handle, Opaque** result) {
  *result = reinterpret_cast<Opaque*>(handle.release());
}

}  // namespace quintet::c
