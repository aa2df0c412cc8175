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

/// Reads a Matrix Market file of one column or one row, or a plain column of numbers, as load_array
/// does. Every stored element is an entry, a zero too, and entries come sorted. Its length takes no
/// memory, and has no limit. `name` stands for the stream in error messages.
HostSparseVector load_sparse_vector(std::istream& in, const std::string& name);
HostSparseVector load_sparse_vector(const std::filesystem::path& path);

}  // namespace quintet
