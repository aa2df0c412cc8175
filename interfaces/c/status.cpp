// Exceptions as statuses, and each thread's message.
#include <cstdio>
#include <cstring>

#include "call.hpp"

namespace quintet::c {
namespace {

/// Of a fixed size, since a lack of memory is one of the errors.
thread_local char last_message[1024];

template <class Kind>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

quintet_status status_of(const std::exception& error) {
  if (is_a<ArgumentError>(error)) return QUINTET_ERROR_ARGUMENT;
  if (is_a<ShapeError>(error)) return QUINTET_ERROR_SHAPE;
  if (is_a<SingularError>(error)) return QUINTET_ERROR_SINGULAR;
  if (is_a<StructureError>(error)) return QUINTET_ERROR_STRUCTURE;
  if (is_a<AliasError>(error)) return QUINTET_ERROR_ALIAS;
  if (is_a<DeviceError>(error)) return QUINTET_ERROR_DEVICE;
  if (is_a<OverflowError>(error)) return QUINTET_ERROR_OVERFLOW;
  if (is_a<OutOfMemoryError>(error) || is_a<std::bad_alloc>(error)) return QUINTET_ERROR_MEMORY;
  if (is_a<StateError>(error)) return QUINTET_ERROR_STATE;
  if (is_a<UnsupportedError>(error)) return QUINTET_ERROR_UNSUPPORTED;
  return QUINTET_ERROR_OTHER;
}

}  // namespace

quintet_status Call::fail(const char* function) const noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    const quintet_status status = status_of(error);
    const auto* singular = dynamic_cast<const SingularError*>(&error);
    if (counts_from_one_ && singular != nullptr) {
      std::snprintf(last_message, sizeof last_message, "%s: row %lld, counted from 1,%s", function,
                    static_cast<long long>(singular->row()) + 1,
                    std::strstr(error.what(), " has "));
    } else {
      const bool is_shifted = counts_from_one_ && status == QUINTET_ERROR_STRUCTURE;
      std::snprintf(last_message, sizeof last_message, "%s: %s%s", function, error.what(),
                    is_shifted ? " (indices are shown less 1, as index_base is 1)" : "");
    }
    return status;
  } catch (...) {
    std::snprintf(last_message, sizeof last_message, "%s: an unknown exception", function);
    return QUINTET_ERROR_OTHER;
  }
}

}  // namespace quintet::c

const char* quintet_last_error() { return quintet::c::last_message; }

quintet_status quintet_fail(quintet_status status, const char* message) {
  auto& kept = quintet::c::last_message;
  if (message != kept) std::snprintf(kept, sizeof kept, "%s", message == nullptr ? "" : message);
  return status;
}
