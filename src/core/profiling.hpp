// Labels for Kokkos Tools. They cost one test each when no tool is loaded.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

namespace quintet::detail {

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

/// Shows a kernel that Kokkos did not launch as though it had.
class KernelScope {
 public:
  template <class Exec>
  KernelScope(const Exec& exec, const char* label) : open_(Kokkos::Tools::profileLibraryLoaded()) {
    if (open_) {
      Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id_);
    }
  }
  KernelScope(const KernelScope&) = delete;
  KernelScope& operator=(const KernelScope&) = delete;
  ~KernelScope() {
    if (open_) Kokkos::Tools::endParallelFor(id_);
  }

 private:
  bool open_;
  std::uint64_t id_ = 0;
};

}  // namespace quintet::detail
