// Distributed matrices and vectors, made alike on every rank from a seed.
#pragma once

#include <Tpetra_Core.hpp>
#include <Tpetra_CrsMatrix.hpp>
#include <Tpetra_MultiVector.hpp>
#include <array>
#include <functional>
#include <vector>

namespace quintet::test {

using Teuchos::RCP;
using Matrix = Tpetra::CrsMatrix<double>;
using Vectors = Tpetra::MultiVector<double>;
using Map = Matrix::map_type;
using Global = Matrix::global_ordinal_type;

/// Row by row, and whole on every rank. A zero is not stored.
using Dense = std::vector<std::vector<double>>;

enum class Spread {
  blocks,
  cyclic,       ///< and falling within a rank
  last_rank,    ///< leaves the others empty
  overlapping,  ///< cyclic, and the first rank has every row too
  replicated,
};
inline constexpr std::array one_to_one_spreads = {Spread::blocks, Spread::cyclic,
                                                  Spread::last_rank};

RCP<const Map> spread(Global count, Spread how);
int owner_of(Global row, const Map& map);

Dense random_dense(int rows, int cols, double density, unsigned seed);
RCP<Matrix> distribute(const Dense& A, const RCP<const Map>& rows, const RCP<const Map>& domain,
                       const RCP<const Map>& range);
RCP<Matrix> distribute(const Dense& A, Spread how);
Vectors distribute(const Dense& x, const RCP<const Map>& map);
void scale(Matrix& A, double factor);

/// Of the rows that this rank has.
void expect_near(const Vectors& found, const Vectors& expected);

using Apply = std::function<void(const Vectors& X, Vectors& Y, double alpha, double beta)>;

/// On one vector and several, scattered columns, NaNs that must be ignored, and a Y that is X.
void expect_same_action(const Apply& found, const Apply& expected, const RCP<const Map>& from,
                        const RCP<const Map>& to);

}  // namespace quintet::test
