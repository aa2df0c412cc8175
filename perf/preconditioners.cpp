#include "preconditioners.hpp"

#include <limits>
#include <quintet/gauss_seidel.hpp>
#include <quintet/ilu.hpp>

#include "sptrsv.hpp"

namespace quintet::perf {
namespace {

template <class Scalar>
Call prepare_ilu0(const Problem<Scalar>& problem, const IluOptions& options) {
  const Exec exec;
  const auto plan = std::make_shared<IluPlan<Exec, Scalar>>(exec, problem.A, options);
  facts().take(plan->report());
  facts().predicted_us = std::nullopt;  // the model's is for the solves
  facts().result_bytes = problem.A.nnz() * sizeof(Scalar);
  facts().floor_bytes = bytes_of(problem.A) + problem.A.nnz() * sizeof(Scalar);
  keep_check([=] { return factor_difference<Scalar>(problem.A, plan->factors()); });
  return [=] { plan->update_values(exec, problem.A); };
}

template <class Scalar>
Call prepare_ilu_apply(const Problem<Scalar>& problem, const IluOptions& options) {
  const Exec exec;
  IluPlan plan(exec, problem.A, options);
  const bool is_rounded = options.storage == Storage::float32;
  keep_apply_check<Scalar>(problem, plan.factors(),
                           is_rounded ? std::numeric_limits<float>::epsilon() : 0);
  return call_with(std::move(plan),
                   [=](const auto& kept) { kept.apply(exec, problem.in, problem.out); });
}

template <class Scalar>
Call prepare_sweep(const Problem<Scalar>& problem, const GaussSeidelOptions& options) {
  const Exec exec;
  const Kokkos::View<Scalar*> x("x", problem.out.size());
  const Call sweep = call_with(GaussSeidelPlan(exec, problem.A, options), [=](const auto& plan) {
    plan.sweep(exec, Sweep::forward, 1, problem.in, x);
  });
  keep_sweep_check(problem, x, sweep);
  facts().floor_bytes = bytes_of(problem.A) + 3 * x.size() * sizeof(Scalar);
  return sweep;
}

/// With the automatic choice first, and then the forced ones.
template <class Options, class Prepare>
Operation preconditioner(const std::string& name, const Prepare& prepare) {
  Operation operation;
  operation.name = name;
  operation.derive = [](const auto& A) { return factorable(A); };
  const auto add = [&](const std::string& implementation, const Options& options) {
    operation.implementations.emplace_back(
        implementation, [=](const auto& problem) { return prepare(problem, options); });
  };
  add("quintet", Options());
  for_forced_solves<Options>(add);
  return operation;
}

}  // namespace

template <class Scalar>
std::string factor_difference(const Matrix<Scalar>& A, const Matrix<Scalar>& LU) {
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  constexpr double underflow = std::numeric_limits<double>::min();
  constexpr int other_roundings = 8;
  constexpr int lanes = 32;  // of a row, so that they search the same rows of U
  if (LU.rows() != A.rows() || LU.nnz() != A.nnz()) return "the factors' size differs";
  const int* offsets = A.row_offsets().data();
  const int* columns = A.columns().data();
  const Scalar* entries = A.values().data();
  const int* their_offsets = LU.row_offsets().data();
  const int* their_columns = LU.columns().data();
  const Scalar* factors = LU.values().data();
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "factor_difference", Range(0, A.rows() * lanes),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & first) {
        const std::int64_t row = i / lanes;
        bool agrees = their_offsets[row] == offsets[row];
        for (std::int64_t k = offsets[row] + i % lanes; k < offsets[row + 1]; k += lanes) {
          const int col = columns[k];
          Scalar rest = entries[k] - (col >= row ? factors[k] : Scalar(0));
          double magnitude = magnitude_of(entries[k]);
          int l = offsets[row];
          for (; columns[l] < row && columns[l] <= col; ++l) {
            const int u = find_entry(offsets, columns, columns[l], col);
            if (u < 0) continue;
            rest -= factors[l] * factors[u];
            magnitude += magnitude_of(factors[l] * factors[u]);
          }
          const double slack = 2 * (l - offsets[row] + other_roundings) * epsilon * magnitude;
          agrees = agrees && their_columns[k] == col && magnitude_of(rest) - slack <= underflow;
        }
        if (!agrees && row < first) first = row;
      },
      Kokkos::Min<std::int64_t>(wrong));
  if (wrong >= A.rows()) return "";
  return detail::concat("row ", wrong, ", counted from 0, of L * U is not A's");
}

template std::string factor_difference(const Matrix<double>&, const Matrix<double>&);

Operation ilu0_operation() {
  Operation operation = preconditioner<IluOptions>(
      "ilu0",
      [](const auto& problem, const auto& options) { return prepare_ilu0(problem, options); });
  operation.implementations.front().times_plan = true;
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_ilu(operation.implementations);
#endif
#ifdef QUINTET_HAS_KOKKOS_KERNELS
  add_kokkos_kernels_ilu(operation.implementations);
#endif
#ifdef QUINTET_HAS_MKL
  add_mkl_ilu(operation.implementations);
#endif
  return operation;
}

Operation ilu_apply_operation() {
  Operation operation = preconditioner<IluOptions>(
      "ilu_apply",
      [](const auto& problem, const auto& options) { return prepare_ilu_apply(problem, options); });
  operation.implementations.emplace_back("quintet_float32", [](const auto& problem) {
    return prepare_ilu_apply(problem, IluOptions{.storage = Storage::float32});
  });
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_ilu_apply(operation.implementations);
#endif
  return operation;
}

Operation gauss_seidel_operation() {
  Operation operation = preconditioner<GaussSeidelOptions>(
      "gauss_seidel",
      [](const auto& problem, const auto& options) { return prepare_sweep(problem, options); });
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_gauss_seidel(operation.implementations);
#endif
  return operation;
}

}  // namespace quintet::perf
