// Conjugate gradients, preconditioned by a V-cycle with Chebyshev smoothing of degree two.
// The benchmarks run it on another library's `Level` too.
#pragma once

#include <deque>
#include <functional>

#include "coarsest.hpp"
#include "level.hpp"

namespace amg {

template <class Sparse = Level>
class Solver {
 public:
  /// A must be symmetric and positive definite.
  explicit Solver(Matrix A, const typename Sparse::Options& options = {},
                  const std::function<Aggregates(const Matrix&)>& aggregates_of = aggregate)
      : p_("p", A.rows()) {
    for (;;) {
      Grid& grid = grids_.emplace_back(A, options);
      if (A.rows() <= DenseSolver::most_rows) break;
      measure(grid);
      A = grid.sparse.coarsen(aggregates_of(A), grid.scale, 4.0 / 3 / grid.radius);
    }
    coarsest_.factor(A);
  }

  /// After the values of A have changed in place. The prolongators stay.
  void update_values() {
    for (std::size_t i = 0; i < grids_.size(); ++i) {
      grids_[i].sparse.update_values();
      if (i + 1 == grids_.size()) break;
      measure(grids_[i]);
      grids_[i].sparse.refresh(grids_[i + 1].A);
    }
    coarsest_.factor(grids_.back().A);
  }

  /// From x = 0, until the residual has fallen by `tolerance`. Returns the iterations.
  int solve(const Vector& b, const Vector& x, double tolerance, int most_iterations = 200) {
    Grid& fine = grids_.front();
    Kokkos::deep_copy(Exec(), x, 0.0);
    Kokkos::deep_copy(Exec(), p_, 0.0);
    Kokkos::deep_copy(Exec(), rho_, 1.0);
    Kokkos::deep_copy(Exec(), fine.b, b);
    const double first = norm(b);
    int iterations = 0;
    for (double now = first; now > tolerance * first && iterations < most_iterations;
         ++iterations) {
      cycle(0);
      std::swap(rho_, previous_);
      dot(fine.b, fine.x, rho_);
      turn(fine.x, rho_, previous_, p_);
      fine.sparse.multiply(p_, fine.other, curvature_);
      now = advance(rho_, curvature_, p_, fine.other, x, fine.b);
    }
    return iterations;
  }

  std::size_t levels() const { return grids_.size(); }

 private:
  struct Grid {
    Grid(const Matrix& matrix, const typename Sparse::Options& options)
        : A(matrix), sparse(matrix, options) {}

    Matrix A;
    Sparse sparse;
    Vector scale{"scale", static_cast<std::size_t>(A.rows())};  // the inverse of the diagonal
    Vector b{"b", scale.size()};
    Vector x{"x", scale.size()};
    Vector other{"other", scale.size()};
    double radius = 0;  // an upper estimate of the largest eigenvalue of scale * A
  };

  /// By power iteration on I - 4 * scale * A.
  static void measure(Grid& grid) {
    constexpr int rounds = 4;
    grid.sparse.diagonal(grid.scale);
    invert(grid.scale);
    start_at_random(grid.x, grid.b);
    for (int round = 0; round < rounds; ++round) {
      grid.sparse.relax(grid.b, grid.scale, grid.x, grid.other, 4, 0);
      grid.sparse.relax(grid.b, grid.scale, grid.other, grid.x, 4, 0);
    }
    grid.radius = 1.2 * (norm(grid.x) / norm(grid.other) + 1) / 4;
  }

  /// Sets the level's x from its b.
  void cycle(std::size_t level) {
    const Grid& grid = grids_[level];
    if (level + 1 == grids_.size()) return coarsest_.solve(grid.b, grid.x);
    // The smoother damps the eigenvalues from a fifth of the radius up.
    const double centre = 0.6 * grid.radius;
    const double half_width = 0.4 * grid.radius;
    const double gain = 1 / (1 - half_width * half_width / (2 * centre * centre));
    const auto second_step = [&] {
      grid.sparse.relax(grid.b, grid.scale, grid.other, grid.x, gain / centre, gain - 1);
    };
    const Grid& coarse = grids_[level + 1];

    first_step(1 / centre, grid.scale, grid.b, grid.other, grid.x);
    second_step();
    grid.sparse.restrict_residual(grid.b, grid.x, grid.other, coarse.b);
    cycle(level + 1);
    grid.sparse.correct(coarse.x, grid.x);
    grid.sparse.relax(grid.b, grid.scale, grid.x, grid.other, 1 / centre, 0);
    second_step();
  }

  std::deque<Grid> grids_;
  DenseSolver coarsest_;
  Vector p_;
  Number rho_{"rho"};
  Number previous_{"previous"};
  Number curvature_{"curvature"};
};

}  // namespace amg
