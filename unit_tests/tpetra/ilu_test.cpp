#include <quintet/tpetra/block_jacobi_ilu.hpp>

#include "support/errors.hpp"
#include "tpetra/problems.hpp"

namespace quintet::test {
namespace {

Dense dominant(int rows, double density, unsigned seed) {
  Dense A = random_dense(rows, rows, density, seed);
  for (int i = 0; i < rows; ++i) A[i][i] = 2 + density * rows;
  return A;
}

/// The reference: eliminates column by column in this rank's dense block, and multiplies the
/// factors out again.
Dense product_of_factors(const Dense& A, const Map& map) {
  const int n = static_cast<int>(map.getMyGlobalIndices().extent(0));
  const auto stored = [&](int i, int j) {
    return A[map.getGlobalElement(i)][map.getGlobalElement(j)];
  };
  Dense LU(n, std::vector<double>(n));
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) LU[i][j] = stored(i, j);
  }
  for (int k = 0; k < n; ++k) {
    for (int i = k + 1; i < n; ++i) {
      LU[i][k] /= LU[k][k];
      for (int j = k + 1; j < n; ++j) {
        if (stored(i, j) != 0) LU[i][j] -= LU[i][k] * LU[k][j];
      }
    }
  }
  Dense M(A.size(), std::vector<double>(A.size()));
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      double& sum = M[map.getGlobalElement(i)][map.getGlobalElement(j)];
      for (int k = 0; k <= std::min(i, j); ++k) sum += (k == i ? 1 : LU[i][k]) * LU[k][j];
    }
  }
  return M;
}

/// Applied to op(M) * X, the preconditioner must give X back.
void expect_inverse(const tpetra::BlockJacobiIlu<Matrix>& preconditioner, const Dense& A) {
  const auto map = preconditioner.getDomainMap();
  const auto M = distribute(product_of_factors(A, *map), map, map, map);
  for (const auto mode : {Teuchos::NO_TRANS, Teuchos::TRANS}) {
    SCOPED_TRACE(mode);
    const Apply solve = [&](const Vectors& X, Vectors& Y, double alpha, double beta) {
      preconditioner.apply(X, Y, mode, alpha, beta);
    };
    const Apply checked = [&](const Vectors& X, Vectors& Y, double alpha, double beta) {
      Vectors solution(map, X.getNumVectors());
      Vectors back(map, X.getNumVectors());
      solve(X, solution, 1, 0);
      M->apply(solution, back, mode);
      expect_near(back, X);
      Y.update(alpha, solution, beta);
    };
    expect_same_action(solve, checked, map, map);
  }
}

TEST(TpetraIlu, InvertsTheReferencesFactorsUnderEveryAlgorithm) {
  const Dense A = dominant(70, 0.2, 7);
  for (const Spread how : one_to_one_spreads) {
    for (const SptrsvAlgorithm algorithm : sptrsv_algorithms) {
      SCOPED_TRACE(to_string(algorithm));
      const tpetra::BlockJacobiIlu preconditioner(distribute(A, how),
                                                  {.solves = {.algorithm = algorithm}});
      EXPECT_EQ(preconditioner.report(Triangle::upper).algorithm, to_string(algorithm));
      EXPECT_THROW(preconditioner.report(Triangle::upper, Op::transpose), StateError);
      expect_inverse(preconditioner, A);
      EXPECT_EQ(preconditioner.report(Triangle::lower, Op::transpose).algorithm,
                to_string(algorithm));
    }
  }
}

TEST(TpetraIlu, InvertsThemOnRandomMatrices) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const Dense A = dominant(static_cast<int>(1 + seed * 7 % 31), seed % 5 * 0.25, seed);
    expect_inverse(tpetra::BlockJacobiIlu(distribute(A, one_to_one_spreads[seed % 3])), A);
  }
}

TEST(TpetraIlu, FactorsNewValues) {
  Dense A = dominant(40, 0.3, 8);
  const auto matrix = distribute(A, Spread::cyclic);
  tpetra::BlockJacobiIlu preconditioner(matrix,
                                        {.solves = {.algorithm = SptrsvAlgorithm::level_slices}});
  expect_inverse(preconditioner, A);

  scale(*matrix, 4);
  for (auto& row : A) {
    for (double& entry : row) entry *= 4;
  }
  preconditioner.update_values();
  expect_inverse(preconditioner, A);

  scale(*matrix, 0);
  EXPECT_TRUE(throws<tpetra::RankError>([&] { preconditioner.update_values(); }, {"zero pivot"}));
  Vectors x(matrix->getRowMap(), 1);
  EXPECT_TRUE(throws<StateError>([&] { preconditioner.apply(x, x); }, {"last update failed"}));
}

TEST(TpetraIlu, EveryRankLearnsOfABadPivot) {
  Dense missing = dominant(8, 0, 0);
  missing[7][7] = 0;
  Dense cancelled = dominant(8, 0, 0);
  cancelled[6][7] = cancelled[7][6] = 2;
  for (const Dense& A : {missing, cancelled}) {
    const auto matrix = distribute(A, Spread::blocks);
    const std::string owner = std::to_string(owner_of(7, *matrix->getRowMap()));
    EXPECT_TRUE(throws<tpetra::RankError>([&] { tpetra::BlockJacobiIlu<Matrix>{matrix}; },
                                          {"rank " + owner + ": ", "pivot in global row 7"}));
  }
}

TEST(TpetraIlu, RefusesMapsThatDiffer) {
  const auto rows = spread(8, Spread::blocks);
  const auto A = distribute(dominant(8, 0.5, 9), rows, spread(8, Spread::cyclic), rows);
  EXPECT_TRUE(throws<ArgumentError>([&] { tpetra::BlockJacobiIlu<Matrix>{A}; }, {"maps"}));
}

TEST(TpetraIlu, Ic0WithAShiftInvertsTheFactorsOfTheShiftedMatrix) {
  Dense A = dominant(40, 0.2, 10);
  for (int i = 0; i < 40; ++i) {
    for (int j = 0; j < i; ++j) A[j][i] = A[i][j];
  }
  const tpetra::BlockJacobiIlu preconditioner(distribute(A, Spread::cyclic),
                                              {.factorization = Factorization::ic0, .shift = 3});
  for (int i = 0; i < 40; ++i) A[i][i] += 3;
  expect_inverse(preconditioner, A);
}

}  // namespace
}  // namespace quintet::test
