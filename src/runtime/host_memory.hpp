#pragma once

#include <new>
#include <quintet/error.hpp>
#include <stdexcept>
#include <string_view>

namespace quintet::detail {

/// Runs `build`, and reports a failed host allocation as the library's own error.
template <class Build>
auto naming_memory_errors(std::string_view subject, const Build& build) {
  try {
    return build();
  } catch (const std::bad_alloc&) {
    throw OutOfMemoryError("not enough host memory for ", subject);
  } catch (const std::length_error&) {
    throw OutOfMemoryError("not enough host memory for ", subject);
  }
}

}  // namespace quintet::detail
