// Pairs of matrices to multiply.
#pragma once

#include "spgemm/targets.hpp"
#include "support/matrices.hpp"

namespace quintet::test {

/// With the repeats in each row dropped, as the merges need it.
HostMatrix strictly_sorted(const HostMatrix& A);

/// Each row of A has `b_rows` entries, and each of B `length` sorted ones out of `cols`.
Factors even_factors(std::int64_t rows, std::int64_t b_rows, std::int64_t length,
                     std::int64_t cols);

/// Rows with no products to over 100,000, on both sides of each bin's bounds.
Factors ladder_factors();

/// Of about the seed's random_matrix on either side, with a bounded number of products.
Factors random_factors(std::uint64_t seed);

}  // namespace quintet::test
