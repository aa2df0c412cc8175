// What every call from the public API goes through.
#pragma once

#include <quintet/detail/transfer.hpp>
#include <stdexcept>
#include <string_view>

namespace quintet::detail {

/// For Kokkos Tools. It costs one test when no tool is loaded.
class Region {
 public:
  explicit Region(const char* label) : open_(Kokkos::Tools::profileLibraryLoaded()) {
    if (open_) Kokkos::Tools::pushRegion(label);
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() {
    if (open_) Kokkos::Tools::popRegion();
  }

 private:
  bool open_;
};

/// Returns body(), in a profiling region. Kokkos must be running.
///
/// Kokkos needs device memory of its own, to load a kernel or for a reduction's scratch. It has no
/// exception type for lacking that, so its message decides what becomes an OutOfMemoryError.
template <class Body>
auto public_call(const char* label, const Body& body) {
  require_kokkos_running();
  const Region region(label);
  try {
    return body();
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& error) {
    const std::string_view message = error.what();
    for (const char* sign :
         {"space failed to allocate", "cudaErrorMemoryAllocation", "hipErrorOutOfMemory"}) {
      if (message.find(sign) == std::string_view::npos) continue;
      clear_device_error();
      throw OutOfMemoryError("Kokkos ran out of memory in ", label, ": ", message);
    }
    throw;
  }
}

}  // namespace quintet::detail
