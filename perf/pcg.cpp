#include "pcg.hpp"

#include <algorithm>
#include <quintet/quintet.hpp>

#include "reference/spmv.hpp"
#include "spmv.hpp"
#include "sptrsv.hpp"

namespace quintet::perf {
namespace {

using Vector = Kokkos::View<double*>;

constexpr int iterations = 10;

/// One library's sparse kernels.
struct Kernels {
  std::function<Call(const Problem<double>&)> product;
  std::function<Call(const Problem<double>&, Triangle, Diagonal)> solve;
};

/// A factor of symmetric Gauss-Seidel, (I + L / D) (D + U), which has the pattern of ILU(0).
HostMatrix factor(const HostMatrix& A, Triangle triangle) {
  std::vector<double> diagonal(A.rows);
  HostMatrix T{A.rows, A.cols};
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const std::int64_t col = A.columns[k];
      const double value = A.values.parts[k];
      if (col == row) diagonal[row] = value;
      if (triangle == Triangle::lower ? col > row : col < row) continue;
      T.columns.push_back(col);
      T.values.push_back(triangle == Triangle::lower ? value / diagonal[col] : value);
    }
    T.row_offsets.push_back(T.nnz());
  }
  return T;
}

double dot(const Vector& a, const Vector& b) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "dot", Range(0, a.extent_int(0)),
      KOKKOS_LAMBDA(std::int64_t i, double& partial) { partial += a(i) * b(i); }, sum);
  return sum;
}

/// y = alpha * x + beta * y.
void combine(double alpha, const Vector& x, double beta, const Vector& y) {
  Kokkos::parallel_for(
      "combine", Range(0, y.extent_int(0)),
      KOKKOS_LAMBDA(std::int64_t i) { y(i) = alpha * x(i) + beta * y(i); });
}

Call prepare_pcg(const Problem<double>& problem, const Kernels& kernels) {
  const auto vector = [&] { return Vector("vector", problem.in.size()); };
  // The facts of its three sparse kernels add up.
  Facts sum;
  const auto add_facts = [&](const Problem<double>& part) {
    const std::size_t floor = bytes_of(part.A) + 2 * part.in.size() * sizeof(double);
    sum.floor_bytes = sum.floor_bytes.value_or(0) + static_cast<double>(floor);
    const Facts::Number held = facts().bytes_held;
    if (!held) return;
    const std::string algorithm = facts().choice.substr(0, facts().choice.find_first_of(" ;"));
    sum.choice += (sum.choice.empty() ? "" : ", ") + algorithm;
    sum.bytes_held = sum.bytes_held.value_or(0) + *held;
  };
  const auto solve = [&](Triangle triangle, Diagonal diagonal, const Vector& b, const Vector& x) {
    const auto& T = problem.once(triangle == Triangle::lower ? "L" : "U", [&] {
      return to_device<double>(Exec(), factor(*problem.host_A, triangle));
    });
    const Problem<double> part = {nullptr, T, b, x};
    Call call = kernels.solve(part, triangle, diagonal);
    add_facts(part);
    return call;
  };
  const Vector r = vector();
  const Vector y = vector();
  const Vector z = vector();
  const Vector p = vector();
  const Vector q = vector();
  const Call forward = solve(Triangle::lower, Diagonal::unit, r, y);
  const Call backward = solve(Triangle::upper, Diagonal::stored, y, z);
  const Call multiply = kernels.product({problem.host_A, problem.A, p, q});
  add_facts(problem);
  facts().choice = sum.choice;
  facts().floor_bytes = sum.floor_bytes;
  facts().bytes_held = sum.bytes_held;
  facts().predicted_us = std::nullopt;
  keep_runs_a_call(iterations);
  return [=, exec = Exec(), b = problem.in, x = problem.out] {
    Kokkos::deep_copy(exec, x, 0.0);
    Kokkos::deep_copy(exec, r, b);
    double rho = 0;
    for (int i = 0; i < iterations; ++i) {
      forward();
      backward();
      const double previous = std::exchange(rho, dot(r, z));
      combine(1, z, i == 0 ? 0 : rho / previous, p);
      multiply();
      const double alpha = rho / dot(p, q);
      combine(alpha, p, 1, x);
      combine(-alpha, q, 1, r);
    }
  };
}

Kernels quintet_kernels() {
  // No instance is captured, as the list of benchmarks outlives Kokkos.
  return {[](const Problem<double>& problem) {
            const Exec exec;
            return call_with(
                SpmvPlan(exec, problem.A, {.expected_calls = many_calls}),
                [=](const auto& plan) { plan.apply(exec, 1, problem.in, 0, problem.out); });
          },
          [](const Problem<double>& problem, Triangle triangle, Diagonal diagonal) {
            const Exec exec;
            const SptrsvOptions options = {
                .triangle = triangle, .diagonal = diagonal, .expected_calls = many_calls};
            return call_with(SptrsvPlan(exec, problem.A, options),
                             [=](const auto& plan) { plan.solve(exec, problem.in, problem.out); });
          }};
}

/// The generators' stencils are positive definite, and so dominant that ten iterations suffice.
Check pcg_check(const HostMatrix& A, const HostArray& b) {
  constexpr double tolerance = 1e-6;
  return [&](const HostArray& x) -> std::string {
    const std::vector<double> residual = reference::spmv(Op::none, -1, A, x, 1, b).y.values.parts;
    const auto is_small = [](double r) { return std::abs(r) <= tolerance; };
    return std::all_of(residual.begin(), residual.end(), is_small) ? "" : "it has not converged";
  };
}

}  // namespace

Operation pcg_operation() {
  std::vector<Implementation> all;
  const auto add = [&](const std::string& name, const Kernels& kernels) {
    all.emplace_back(name,
                     [=](const Problem<double>& problem) { return prepare_pcg(problem, kernels); });
  };
  add("quintet", quintet_kernels());
#ifdef QUINTET_HAS_CUSPARSE
  std::vector<Implementation> products;
  add_cusparse_products(products);
  for (const Implementation& product : products) add(product.name, {product.real, cusparse_solve});
#endif
  return {"pcg", nullptr, pcg_check, all};
}

}  // namespace quintet::perf
