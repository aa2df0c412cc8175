// Inputs that the tests and the benchmarks share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <quintet/host_io.hpp>
#include <string>
#include <vector>

namespace quintet::reference {

/// The files in a subfolder of $QUINTET_DATA, sorted; none if the variable or the folder is
/// missing.
std::vector<std::filesystem::path> data_files(const std::string& subfolder);

/// Reads a .mtx file, or a .mtx.xz through the xz program.
HostMatrix load_data_file(const std::filesystem::path& path);

/// Seeded values in [-1, 1).
HostValues random_values(std::int64_t count, bool is_complex, std::uint64_t seed);
HostArray random_array(std::int64_t rows, std::int64_t cols, bool is_complex, std::uint64_t seed);

/// `text` as one word of a shell command.
std::string shell_quoted(const std::string& text);

}  // namespace quintet::reference
