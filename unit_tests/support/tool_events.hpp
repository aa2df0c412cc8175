// Listens to Kokkos Tools for as long as it lives.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <vector>

namespace quintet::test {

class ToolEvents {
 public:
  struct Kernel {
    std::string label;
    std::uint32_t instance;
  };

  ToolEvents();
  ToolEvents(const ToolEvents&) = delete;
  ToolEvents& operator=(const ToolEvents&) = delete;
  ~ToolEvents();

  /// Fails the test unless there was work, all of it on `instance` and labelled as the family's or
  /// the core's, and no region or memory is left.
  void expect_tidy(const std::string& family, std::uint32_t instance) const;

  std::vector<Kernel> kernels;
  std::vector<std::string> regions;
  std::vector<std::string> allocations;
  std::vector<std::string> fences;  // other than those that Kokkos adds for a tool's sake
  int open_regions = 0;
  std::int64_t live_bytes = 0;  // allocated under Quintet's labels and not yet freed
  // The checks of a plan's matrix, which are no part of its algorithm or of its bytes_held.
  std::vector<Kernel> checksum_kernels;
  std::int64_t checksum_bytes = 0;
};

}  // namespace quintet::test
