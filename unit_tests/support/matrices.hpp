// Host matrices of awkward shapes, with seeded values.
#pragma once

#include <cstdint>
#include <functional>
#include <quintet/host_io.hpp>
#include <string>
#include <vector>

namespace quintet::test {

using Columns = std::vector<std::int64_t>;

HostMatrix matrix_by_rows(std::int64_t rows, std::int64_t cols,
                          const std::function<Columns(std::int64_t)>& columns_of);

/// Unsorted rows of the given lengths, whose columns may repeat.
HostMatrix scattered_matrix(std::int64_t rows, std::int64_t cols,
                            const std::function<std::int64_t(std::int64_t)>& length_of);

/// Each entry becomes a dense square block.
HostMatrix with_blocks(const HostMatrix& A, int block);

HostMatrix with_new_values(HostMatrix A, bool is_complex, std::uint64_t seed);

/// Gives each real value a random imaginary part that is no larger.
HostMatrix made_complex(HostMatrix A, std::uint64_t seed);

struct NamedMatrix {
  std::string name;
  HostMatrix A;
};

/// Every shape that a kernel could get wrong.
const std::vector<NamedMatrix>& awkward_matrices();

/// Any of several kinds of structure, at a size that the seed also decides.
HostMatrix random_matrix(std::uint64_t seed);

}  // namespace quintet::test
