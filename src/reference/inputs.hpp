// Inputs that the tests and the benchmarks share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <quintet/host_vector.hpp>
#include <string>
#include <vector>

namespace quintet::reference {

/// The files in a subfolder of $QUINTET_DATA, sorted; none if the variable or the folder is
/// missing.
std::vector<std::filesystem::path> data_files(const std::string& subfolder);

/// Seeded values in [-1, 1).
HostValues random_values(std::int64_t count, bool is_complex, std::uint64_t seed);
HostArray random_array(std::int64_t rows, std::int64_t cols, bool is_complex, std::uint64_t seed);

/// `size` distinct indices, drawn uniformly and sorted, with such values.
HostSparseVector random_sparse_vector(std::int64_t length, std::int64_t size, bool is_complex,
                                      std::uint64_t seed);

/// The pattern of a square matrix with sorted rows plus its transpose, with values of 1.
HostMatrix symmetrised(const HostMatrix& A);

/// A square matrix with its diagonal entries replaced by one that outweighs the rest of its row,
/// and with `keeps_upper` the rest of its column too. That one ends the row unless the upper
/// triangle is kept, when it stands before the first entry of that.
HostMatrix with_dominant_diagonal(const HostMatrix& A, bool keeps_upper);

/// Block CSR. The pattern is of the blocks, and its own values are not used.
struct HostBlocks {
  HostMatrix pattern;
  int size;
  HostValues values;
};

/// None unless A consists of dense blocks of that size, with each row in the order of its blocks.
std::optional<HostBlocks> as_blocks(const HostMatrix& A, int size);

/// `text` as one word of a shell command.
std::string shell_quoted(const std::string& text);

}  // namespace quintet::reference
