// The frame of every function of the C interface, past which no exception goes.
#pragma once

#include "handles.hpp"

namespace quintet::c {

/// Finds a call's handles, and words its error.
class Call {
 public:
  const ContextHandle& enter(quintet_context handle) {
    context_ = &handle_as<ContextHandle>(handle, "the context");
    detail::require_kokkos_running();
    return *context_;
  }

  const ContextHandle& context() const { return *context_; }

  /// A matrix or a plan, which must be in the context's place.
  template <class Kind>
  Kind& find(const void* handle, const char* name) {
    Kind& found = handle_as<Kind>(handle, name);
    if (found.types.place != context_->place) {
      throw ArgumentError(name, " is on the ",
                          found.types.place == QUINTET_HOST ? "host" : "device",
                          ", but the context is not");
    }
    counts_from_one_ = counts_from_one_ || found.base == 1;
    return found;
  }

  void note_base(int base) {
    if (base != 0 && base != 1) throw ArgumentError("index_base is ", base, ", but must be 0 or 1");
    counts_from_one_ = base == 1;
  }

  /// For the exception that is being handled.
  quintet_status fail(const char* function) const noexcept;

 private:
  const ContextHandle* context_ = nullptr;
  bool counts_from_one_ = false;
};

template <class Body>
quintet_status guarded(const char* function, const Body& body) noexcept {
  Call call;
  try {
    body(call);
    return QUINTET_SUCCESS;
  } catch (...) {
    return call.fail(function);
  }
}

/// Kokkos ends the process if a View is freed after it has ended, so the handle is then left.
template <class Kind>
quintet_status destroy(const char* function, void* handle) {
  return guarded(function, [&](Call& /*call*/) {
    if (handle != nullptr && Kokkos::is_initialized())
      delete &handle_as<Kind>(handle, "the handle");
  });
}

}  // namespace quintet::c
