// Square host matrices of which both triangles can be solved, and are well conditioned.
#pragma once

#include "support/matrices.hpp"

namespace quintet::test {

/// Every structure that a solve could get wrong.
const std::vector<NamedMatrix>& awkward_triangles();

/// With dense blocks on the diagonal, or blocks that fall just short of that.
const std::vector<NamedMatrix>& blocked_triangles();

/// A diagonal, with a dense row and column at `hub`.
HostMatrix arrow(std::int64_t rows, std::int64_t hub);

/// Has rows of one lane and of several, and more than one warp.
HostMatrix uneven_matrix();

/// Calls change(row, col, part) for each real or imaginary part.
void change_values(HostMatrix& A,
                   const std::function<void(std::int64_t, std::int64_t, double&)>& change);

/// A's pattern, with ones on the diagonal and zeros off it.
HostMatrix with_identity_values(HostMatrix A);

/// Any of several kinds of structure, at a size that the seed also decides.
HostMatrix random_triangles(std::uint64_t seed);

/// Each row depends on the one before it, and in the upper triangle on the one after.
HostMatrix chain(std::int64_t rows);

/// With each row's entries in a random order, and some of them in two halves.
HostMatrix jumbled(const HostMatrix& A, std::uint64_t seed);

}  // namespace quintet::test
