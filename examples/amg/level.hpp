// One level of smoothed aggregation: all the sparse work of the multigrid example.
#pragma once

#include "aggregation.hpp"

namespace amg {

class Level {
 public:
  struct Options {
    quintet::Workspace workspace = {};
    quintet::Storage storage = quintet::Storage::exact;
  };

  Level(const Matrix& A, const Options& options)
      : A_(A), options_(options), product_(exec_, A, product_options(4)) {}

  /// Takes the values that A has now.
  void update_values() {
    product_.update_values(exec_, A_);
    if (exact_) exact_->update_values(exec_, A_);
  }

  void diagonal(const Vector& d) const { quintet::diagonal(exec_, A_, d); }

  /// Smooths the tentative prolongator by a step of Jacobi, and returns the coarse matrix.
  Matrix coarsen(const Aggregates& aggregates, const Vector& scale, double weight) {
    const quintet::Workspace& workspace = options_.workspace;
    const Vector ones("ones", A_.rows());
    Kokkos::deep_copy(exec_, ones, 1.0);
    const quintet::AssemblyPlan assembly(exec_, A_.rows(), aggregates.count, row_numbers(A_.rows()),
                                         aggregates.of_row, {.workspace = workspace});
    const Matrix tentative = assembly.assemble(exec_, ones);
    const Matrix step = quintet::spgemm(exec_, A_, tentative, {.workspace = workspace});
    quintet::scale(exec_, scale, step, std::nullopt);
    P_ = quintet::add(exec_, 1, tentative, -weight, step, {.workspace = workspace});
    R_ = quintet::transpose(exec_, P_, {.workspace = workspace});

    prolong_ = quintet::SpmvPlan(exec_, P_, product_options(1));
    restrict_ = quintet::SpmvPlan(exec_, R_, product_options(1));
    galerkin_ = quintet::GalerkinPlan(exec_, R_, A_, P_, {.workspace = workspace});
    return galerkin_.multiply(exec_, R_, A_, P_);
  }

  /// With the same prolongator.
  void refresh(const Matrix& coarse) const { galerkin_.multiply(exec_, R_, A_, P_, coarse); }

  void relax(const Vector& b, const Vector& scale, const Vector& x, const Vector& next,
             double weight, double momentum) const {
    product_.relax(exec_, b, scale, x, next, {.weight = weight, .momentum = momentum});
  }

  void restrict_residual(const Vector& b, const Vector& x, const Vector& r,
                         const Vector& coarse_b) const {
    product_.residual(exec_, b, x, r);
    restrict_.apply(exec_, 1, r, 0, coarse_b);
  }

  void correct(const Vector& coarse_x, const Vector& x) const {
    prolong_.apply(exec_, 1, coarse_x, 1, x);
  }

  /// For conjugate gradients, which must see A's exact values even if the cycle does not.
  void multiply(const Vector& p, const Vector& q, const Number& p_dot_q) {
    if (options_.storage != quintet::Storage::exact && !exact_) exact_.emplace(exec_, A_);
    (exact_ ? *exact_ : product_).apply_dot(exec_, p, q, p_dot_q);
  }

 private:
  quintet::SpmvOptions product_options(int calls_a_cycle) const {
    constexpr std::int64_t cycles = 75;  // of a few solves
    return {.workspace = options_.workspace,
            .expected_calls = cycles * calls_a_cycle,
            .storage = options_.storage};
  }

  Exec exec_;
  Matrix A_;
  Matrix P_;
  Matrix R_;
  Options options_;
  quintet::SpmvPlan<Exec, double> product_;
  std::optional<quintet::SpmvPlan<Exec, double>> exact_;
  quintet::SpmvPlan<Exec, double> prolong_;
  quintet::SpmvPlan<Exec, double> restrict_;
  quintet::GalerkinPlan<Exec, double, int, int, quintet::Restriction::given> galerkin_;
};

}  // namespace amg
