#include "tpetra/problems.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <random>

namespace quintet::test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Vectors random_vectors(const RCP<const Map>& map, int count, unsigned seed) {
  return distribute(random_dense(static_cast<int>(map->getGlobalNumElements()), count, 1, seed),
                    map);
}

Vectors copy_of(const Vectors& x) { return Tpetra::createCopy(x); }

}  // namespace

RCP<const Map> spread(Global count, Spread how) {
  const auto comm = Tpetra::getDefaultComm();
  if (how == Spread::blocks) return Teuchos::rcp(new Map(count, 0, comm));
  if (how == Spread::replicated) {
    return Teuchos::rcp(new Map(count, 0, comm, Tpetra::LocallyReplicated));
  }
  std::vector<Global> own;
  for (Global row = count - 1; row >= 0; --row) {
    const Global owner = how == Spread::last_rank ? comm->getSize() - 1 : row % comm->getSize();
    if (owner == comm->getRank() || (how == Spread::overlapping && comm->getRank() == 0)) {
      own.push_back(row);
    }
  }
  const auto unknown = Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid();
  return Teuchos::rcp(new Map(unknown, Teuchos::ArrayView<const Global>(own), 0, comm));
}

int owner_of(Global row, const Map& map) {
  int owner = 0;
  map.getRemoteIndexList(Teuchos::arrayView<const Global>(&row, 1), Teuchos::arrayView(&owner, 1));
  return owner;
}

Dense random_dense(int rows, int cols, double density, unsigned seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> uniform;
  Dense A(rows, std::vector<double>(cols));
  for (auto& row : A) {
    for (double& entry : row) entry = uniform(engine) < density ? 2 * uniform(engine) - 1 : 0;
  }
  return A;
}

RCP<Matrix> distribute(const Dense& A, const RCP<const Map>& rows, const RCP<const Map>& domain,
                       const RCP<const Map>& range) {
  const auto cols = static_cast<Global>(domain->getGlobalNumElements());
  auto matrix = Teuchos::rcp(new Matrix(rows, cols));
  for (Global row = 0; row < std::ssize(A); ++row) {
    if (!rows->isNodeGlobalElement(row)) continue;
    for (Global col = 0; col < cols; ++col) {
      if (A[row][col] != 0) matrix->insertGlobalValues(row, 1, &A[row][col], &col);
    }
  }
  matrix->fillComplete(domain, range);
  return matrix;
}

RCP<Matrix> distribute(const Dense& A, Spread how) {
  const auto map = spread(std::ssize(A), how);
  return distribute(A, map, map, map);
}

Vectors distribute(const Dense& x, const RCP<const Map>& map) {
  Vectors vectors(map, x.front().size());
  const auto local = vectors.getLocalViewHost(Tpetra::Access::OverwriteAll);
  for (int i = 0; i < local.extent_int(0); ++i) {
    for (int j = 0; j < local.extent_int(1); ++j) local(i, j) = x[map->getGlobalElement(i)][j];
  }
  return vectors;
}

void scale(Matrix& A, double factor) {
  A.resumeFill();
  A.scale(factor);
  A.fillComplete(A.getDomainMap(), A.getRangeMap());
}

void expect_near(const Vectors& found, const Vectors& expected) {
  for (std::size_t j = 0; j < expected.getNumVectors(); ++j) {
    const auto one = found.getData(j);
    const auto other = expected.getData(j);
    for (int i = 0; i < other.size(); ++i) EXPECT_NEAR(one[i], other[i], 1e-11) << i << ", " << j;
  }
}

void expect_same_action(const Apply& found, const Apply& expected, const RCP<const Map>& from,
                        const RCP<const Map>& to) {
  const std::vector<std::size_t> scattered = {3, 0, 2};
  for (const auto& [alpha, beta] : {std::pair(1.0, 0.0), {-2.0, 0.0}, {0.5, 3.0}, {0.0, 2.0}}) {
    for (const int count : {1, 5}) {
      SCOPED_TRACE(::testing::Message() << alpha << " and " << beta << " on " << count);
      Vectors X = random_vectors(from, count, 1);
      const Vectors before = random_vectors(to, count, 2);
      Vectors wanted = copy_of(before);
      expected(X, wanted, alpha, beta);

      if (from == to) {
        Vectors both = copy_of(X);
        Vectors wanted_of_both = copy_of(X);
        expected(X, wanted_of_both, alpha, beta);
        found(both, both, alpha, beta);
        expect_near(both, wanted_of_both);
      }

      Vectors Y = copy_of(before);
      if (alpha == 0) X.putScalar(not_a_number);
      if (beta == 0) Y.putScalar(not_a_number);
      if (count > 1) {
        Vectors some = copy_of(Y);
        found(*X.subView(scattered), *some.subViewNonConst(scattered), alpha, beta);
        expect_near(*some.subView(scattered), *wanted.subView(scattered));
        if (beta != 0) expect_near(*some.getVector(1), *before.getVector(1));
      }
      found(X, Y, alpha, beta);
      expect_near(Y, wanted);
    }
  }
}

}  // namespace quintet::test
