#include <quintet/tpetra/operator.hpp>

#include "support/errors.hpp"
#include "tpetra/problems.hpp"

namespace quintet::test {
namespace {

void expect_tpetras_products(const tpetra::Operator<Matrix>& product, const Matrix& A) {
  for (const auto mode : {Teuchos::NO_TRANS, Teuchos::TRANS, Teuchos::CONJ_TRANS}) {
    SCOPED_TRACE(mode);
    const auto action_of = [mode](const Tpetra::Operator<double>& any) {
      return [mode, &any](const Vectors& X, Vectors& Y, double alpha, double beta) {
        any.apply(X, Y, mode, alpha, beta);
      };
    };
    const bool is_plain = mode == Teuchos::NO_TRANS;
    expect_same_action(action_of(product), action_of(A),
                       is_plain ? A.getDomainMap() : A.getRangeMap(),
                       is_plain ? A.getRangeMap() : A.getDomainMap());
  }
}

TEST(TpetraOperator, AgreesWithTpetraUnderEveryAlgorithm) {
  for (const Spread how : one_to_one_spreads) {
    const auto A = distribute(random_dense(70, 70, 0.1, 3), how);
    for (const SpmvAlgorithm algorithm : spmv_algorithms) {
      SCOPED_TRACE(to_string(algorithm));
      const tpetra::Operator product(A, {.algorithm = algorithm});
      EXPECT_EQ(product.report().algorithm, to_string(algorithm));
      expect_tpetras_products(product, *A);
    }
  }
}

TEST(TpetraOperator, AgreesWithTpetraOnRandomShapesAndMaps) {
  unsigned seed = 0;
  for (const Spread rows :
       {Spread::blocks, Spread::cyclic, Spread::last_rank, Spread::overlapping}) {
    for (const Spread domain : one_to_one_spreads) {
      for (const Spread range : one_to_one_spreads) {
        SCOPED_TRACE(++seed);
        const auto m = static_cast<int>(1 + seed * 7 % 23);
        const auto n = static_cast<int>(1 + seed * 5 % 19);
        const auto A = distribute(random_dense(m, n, seed % 6 * 0.1, seed), spread(m, rows),
                                  spread(n, domain), spread(m, range));
        expect_tpetras_products(tpetra::Operator(A), *A);
      }
    }
  }
}

TEST(TpetraOperator, AddsUpTheRanksSharesOfAReplicatedResult) {
  const auto rows = spread(9, Spread::blocks);
  const auto A = distribute(random_dense(9, 4, 0.8, 4), rows, spread(4, Spread::replicated), rows);
  expect_tpetras_products(tpetra::Operator(A), *A);
}

TEST(TpetraOperator, TakesNewValues) {
  const auto A = distribute(random_dense(40, 40, 0.2, 5), Spread::cyclic);
  tpetra::Operator product(A, {.algorithm = SpmvAlgorithm::sliced_ell});
  expect_tpetras_products(product, *A);
  scale(*A, -3);
  product.update_values();
  expect_tpetras_products(product, *A);
}

TEST(TpetraOperator, RefusesAnotherPatternOnEveryRank) {
  const auto map = spread(8, Spread::last_rank);
  const auto A = Teuchos::rcp(new Matrix(map, map, 2));
  const auto keeps_room = Teuchos::parameterList();
  keeps_room->set("Optimize Storage", false);
  const auto insert = [&](int column) {
    const double one = 1;
    if (map->isNodeLocalElement(0)) A->insertLocalValues(0, 1, &one, &column);
    A->fillComplete(keeps_room);
  };
  insert(0);
  tpetra::Operator product(A);
  A->resumeFill();
  insert(1);
  const std::string last = std::to_string(map->getComm()->getSize() - 1);
  EXPECT_TRUE(throws<tpetra::RankError>([&] { product.update_values(); }, {"rank " + last + ": "}));
  Vectors x(map, 1);
  EXPECT_TRUE(throws<StateError>([&] { product.apply(x, x); }, {"last update failed"}));
}

TEST(TpetraOperator, EveryRankLearnsThatOneCannotHoldTheTranspose) {
  const auto A = distribute(random_dense(40, 40, 0.2, 5), Spread::blocks);
  const int last = A->getComm()->getSize() - 1;
  SpmvOptions options = {.algorithm = SpmvAlgorithm::csr_vector};
  if (A->getComm()->getRank() == last) options.memory_limit = 0;
  const tpetra::Operator product(A, options);
  Vectors x(A->getRowMap(), 1);
  EXPECT_TRUE(throws<tpetra::RankError>([&] { product.apply(x, x, Teuchos::TRANS); },
                                        {"rank " + std::to_string(last) + ": ", "memory_limit"}));
}

TEST(TpetraOperator, NamesWhatIsWrongWithItsArguments) {
  EXPECT_TRUE(throws<ArgumentError>([] { tpetra::Operator<Matrix>{Teuchos::null}; }, {"null"}));
  const auto rows = spread(8, Spread::blocks);
  const auto columns = spread(12, Spread::blocks);
  const auto A = distribute(random_dense(8, 12, 0.5, 6), rows, columns, rows);
  EXPECT_TRUE(throws<tpetra::RankError>([&] { tpetra::Operator(A, {.lanes_per_row = 3}); },
                                        {"rank 0: ", "lanes_per_row"}));

  const tpetra::Operator product(A);
  const Vectors x(columns, 2);
  Vectors y(rows, 2);
  Vectors narrow(rows, 1);
  Vectors elsewhere(spread(8, Spread::cyclic), 2);
  EXPECT_TRUE(throws<ShapeError>([&] { product.apply(x, narrow); }, {"2 columns", "Y has 1"}));
  EXPECT_TRUE(throws<ShapeError>([&] { product.apply(y, y); }, {"X has 8 rows", "12"}));
  EXPECT_TRUE(throws<ShapeError>([&] { product.apply(x, elsewhere); }, {"Y has other rows"}));
  A->resumeFill();
  EXPECT_TRUE(throws<StateError>([&] { product.apply(x, y); }, {"fillComplete"}));
  EXPECT_TRUE(throws<StateError>([&] { tpetra::Operator<Matrix>{A}; }, {"fillComplete"}));
}

}  // namespace
}  // namespace quintet::test
