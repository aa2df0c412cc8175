// The binary matrix files that scripts/mesh_inputs.py writes, which load far faster than text.
//
// In the machine's byte order, a file holds the numbers of rows, columns and entries as int64, the
// CSR offsets and column indices as int32, and the values as float64. Rows are sorted.
#pragma once

#include <filesystem>
#include <quintet/host_io.hpp>

namespace quintet::perf {

inline bool is_csr_file(const std::filesystem::path& path) { return path.extension() == ".csr"; }

/// Throws FileError if the file cannot be read, or is damaged.
HostMatrix load_csr_file(const std::filesystem::path& path);

}  // namespace quintet::perf
