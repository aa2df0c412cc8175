#pragma once

#include <cstdint>
#include <quintet/host_io.hpp>
#include <vector>

namespace quintet {

/// A sparse vector in host memory, with indices from 0. <quintet/io.hpp> copies it to and from a
/// device.
struct HostSparseVector {
  /// The number of elements, stored or not.
  std::int64_t length = 0;
  /// The index of each stored entry.
  std::vector<std::int64_t> indices = {};
  /// The value of each stored entry.
  HostValues values = {};

  /// The number of stored entries.
  std::int64_t size() const { return static_cast<std::int64_t>(indices.size()); }
  /// Compares the length and the entries exactly, and in order.
  bool operator==(const HostSparseVector&) const = default;
};

/// Reads a sparse vector from a stream, as the overload for a path does.
///
/// \param[in,out] in the stream, which may hold compressed data or an archive
/// \param name what error messages call the stream
/// \return the vector, with its entries sorted by index
HostSparseVector load_sparse_vector(std::istream& in, const std::string& name);

/// Reads a sparse vector from a Matrix Market file of one column or one row, or from a plain column
/// of numbers. Every stored element becomes an entry, even a zero. Only entries take memory, so
/// ReadOptions' limit on empty rows does not apply.
///
/// \param path the file, which may be compressed or an archive
/// \return the vector, with its entries sorted by index
/// \throws FileError if the file cannot be read or unpacked
/// \throws ParseError if it is malformed
/// \throws ShapeError if it is neither one column nor one row
HostSparseVector load_sparse_vector(const std::filesystem::path& path);

}  // namespace quintet
