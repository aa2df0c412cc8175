// Square host matrices of which both triangles can be solved, and are well conditioned.
#pragma once

#include "support/matrices.hpp"

namespace quintet::test {

/// Every structure that a solve could get wrong.
const std::vector<NamedMatrix>& awkward_triangles();

/// Any of several kinds of structure, at a size that the seed also decides.
HostMatrix random_triangles(std::uint64_t seed);

/// Each row depends on the one before it, and in the upper triangle on the one after.
HostMatrix chain(std::int64_t rows);

/// With each row's entries in a random order, and some of them in two halves.
HostMatrix jumbled(const HostMatrix& A, std::uint64_t seed);

}  // namespace quintet::test
