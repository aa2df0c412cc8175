// Solves Poisson's equation on a cube with Belos's conjugate gradients, over MPI: once with
// Quintet's product and once with Tpetra's own, both under Quintet's block-Jacobi ILU.
// Usage: mpirun -n RANKS belos [POINTS_PER_SIDE]
#include <mpi.h>

#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosTpetraAdapter.hpp>
#include <Tpetra_Core.hpp>
#include <cstdlib>
#include <iostream>
#include <quintet/tpetra.hpp>
#include <vector>

using Teuchos::rcp, Teuchos::RCP;
using Matrix = Tpetra::CrsMatrix<double>;
using Vectors = Tpetra::MultiVector<double>;
using AnyOperator = Tpetra::Operator<double>;
using Point = Matrix::global_ordinal_type;

constexpr double tolerance = 1e-10;

/// The seven-point Laplacian, with equal shares of its rows on the ranks.
RCP<const Matrix> laplacian(Point side) {
  const auto map = rcp(new Matrix::map_type(side * side * side, 0, Tpetra::getDefaultComm()));
  const auto A = rcp(new Matrix(map, 7));
  for (Point row = map->getMinGlobalIndex(); row <= map->getMaxGlobalIndex(); ++row) {
    std::vector<Point> columns = {row};
    for (const Point step : {Point{1}, side, side * side}) {
      if (row / step % side > 0) columns.push_back(row - step);
      if (row / step % side < side - 1) columns.push_back(row + step);
    }
    std::vector<double> values(columns.size(), -1);
    values[0] = 6;
    A->insertGlobalValues(row, columns, values);
  }
  A->fillComplete();
  return A;
}

struct Solution {
  RCP<Vectors> x;
  int iterations;
};

Solution solve(const RCP<const AnyOperator>& A, const RCP<const AnyOperator>& preconditioner,
               const RCP<const Vectors>& b) {
  const auto x = rcp(new Vectors(A->getDomainMap(), 1));
  const auto problem = rcp(new Belos::LinearProblem<double, Vectors, AnyOperator>(A, x, b));
  problem->setLeftPrec(preconditioner);
  problem->setProblem();
  const auto parameters = Teuchos::parameterList();
  parameters->set("Convergence Tolerance", tolerance).set("Maximum Iterations", 2000);
  Belos::PseudoBlockCGSolMgr<double, Vectors, AnyOperator> solver(problem, parameters);
  if (solver.solve() != Belos::Converged) throw std::runtime_error("no convergence");
  return {x, solver.getNumIters()};
}

double norm(const Vectors& x) { return x.getVector(0)->norm2(); }

bool compare(Point side) {
  const RCP<const Matrix> A = laplacian(side);
  const auto b = rcp(new Vectors(A->getRangeMap(), 1));
  b->putScalar(1);

  const auto product = rcp(new quintet::tpetra::Operator(A));
  const auto preconditioner = rcp(new quintet::tpetra::BlockJacobiIlu(A));
  const Solution ours = solve(product, preconditioner, b);
  const Solution theirs = solve(A, preconditioner, b);

  Vectors r(*b, Teuchos::Copy);
  A->apply(*ours.x, r, Teuchos::NO_TRANS, -1, 1);
  const double residual = norm(r) / norm(*b);
  theirs.x->update(-1, *ours.x, 1);
  const double difference = norm(*theirs.x) / norm(*ours.x);
  if (A->getComm()->getRank() == 0) {
    std::cout << product->report() << A->getGlobalNumRows() << " rows on "
              << A->getComm()->getSize() << " ranks: " << ours.iterations << " iterations, and "
              << theirs.iterations << " with Tpetra's product\n|b - A x| / |b| = " << residual
              << ", and the solutions differ by " << difference << '\n';
  }
  return residual < 10 * tolerance && difference < 10 * tolerance &&
         std::abs(ours.iterations - theirs.iterations) <= 1;
}

int main(int argc, char** argv) {
  const Tpetra::ScopeGuard tpetra(&argc, &argv);
  char* end = nullptr;
  const Point side = argc > 1 ? std::strtol(argv[1], &end, 10) : 30;
  if (side < 1 || side > 100'000 || (end != nullptr && *end != '\0')) {
    std::cerr << "usage: belos [POINTS_PER_SIDE], from 1 to 100000\n";
    return 2;
  }
  try {
    return compare(side) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return MPI_Abort(MPI_COMM_WORLD, 1);  // other ranks may be waiting for this one
  }
}
