#pragma once

#include <cstdint>
#include <quintet/host_io.hpp>
#include <vector>

namespace quintet {

/// A sparse vector in plain host memory, counted from zero. <quintet/io.hpp> takes it to and from a
/// device.
struct HostSparseVector {
  std::int64_t length = 0;
  std::vector<std::int64_t> indices = {};
  HostValues values = {};

  std::int64_t size() const { return static_cast<std::int64_t>(indices.size()); }
  bool operator==(const HostSparseVector&) const = default;
};

}  // namespace quintet
