#include "setup.hpp"

#include <quintet/quintet.hpp>

#include "csr_file.hpp"
#include "examples/amg/aggregation.hpp"
#include "solve_matrices.hpp"
#include "spgemm.hpp"

namespace quintet::perf {
namespace {

using Chain = std::vector<Matrix<double>>;

/// Checks that *C is the sum of the chains' products, by its product with a random vector.
void keep_matrix_check(const std::shared_ptr<Matrix<double>>& C, const std::vector<Chain>& chains) {
  keep_check([=] {
    const Block<double> x = {random_elements<double>(C->cols())};
    const Block<double> y = {allocate<double>(C->rows())};
    spmv(Exec(), 1, *C, x.elements, 0, y.elements);
    std::vector<Term<double>> terms;
    std::size_t bytes = bytes_of(*C);
    for (const Chain& chain : chains) {
      terms.push_back({chain, x});
      for (const Matrix<double>& factor : chain) bytes += bytes_of(factor);
    }
    facts().result_bytes = bytes_of(*C);
    facts().floor_bytes = bytes;
    // Rows of C may be longer than any of its factors'.
    constexpr double value_error = 1e-13;
    return sum_difference(terms, y, value_error);
  });
}

Call making(const MakeMatrix& make, const std::vector<Chain>& chains) {
  const auto C = std::make_shared<Matrix<double>>();
  keep_matrix_check(C, chains);
  return [=] {
    *C = {};
    *C = make();
  };
}

/// `result` has its pattern, and `call` writes its values.
Call refreshing(const Matrix<double>& result, const Call& call, const std::vector<Chain>& chains) {
  Kokkos::deep_copy(result.values(), 0.0);
  keep_matrix_check(std::make_shared<Matrix<double>>(result), chains);
  return call;
}

Matrix<double> moved_down(const Matrix<double>& A) {
  const auto& from = A.row_offsets();
  const auto offsets = allocate<int>(from.size());
  Kokkos::parallel_for(
      "moved_down", Range(0, A.rows() + 1),
      KOKKOS_LAMBDA(std::int64_t row) { offsets(row) = row == 0 ? 0 : from(row - 1); });
  int entries = 0;
  Kokkos::deep_copy(entries, Kokkos::subview(offsets, A.rows()));
  const auto used = Kokkos::make_pair(0, entries);
  return {A.cols(), offsets, Kokkos::subview(A.columns(), used), Kokkos::subview(A.values(), used)};
}

Triplets by_columns(const Matrix<double>& A) {
  const Matrix<double> T = transpose(Exec(), A);
  const auto& offsets = T.row_offsets();
  const auto columns = allocate<int>(T.nnz());
  Kokkos::parallel_for(
      "by_columns", Range(0, T.rows()), KOKKOS_LAMBDA(std::int64_t column) {
        for (int k = offsets(column); k < offsets(column + 1); ++k)
          columns(k) = static_cast<int>(column);
      });
  return {T.columns(), columns, T.values()};
}

/// A transpose is checked by its own transposed product.
Call transposing(const Problem<double>& problem, const MakeMatrix& make) {
  const auto T = std::make_shared<Matrix<double>>();
  facts().result_bytes = bytes_of(problem.A);
  facts().floor_bytes = 2 * bytes_of(problem.A);
  keep_check([=] {
    spmv(Exec(), Op::transpose, 1, *T, problem.in, 0, problem.out);
    return product_difference(problem.A, problem.in_block(), problem.out_block());
  });
  return [=] {
    *T = {};
    *T = make();
  };
}

Operation transpose_operation() {
  Operation operation = {"transpose"};
  operation.implementations.emplace_back("quintet", [](const Problem<double>& problem) {
    return transposing(problem,
                       [A = problem.A, options = TransposeOptions{.workspace = Workspace()}] {
                         return transpose(Exec(), A, options);
                       });
  });
#ifdef QUINTET_HAS_CUSPARSE
  operation.implementations.emplace_back("cusparse", [](const Problem<double>& problem) {
    return transposing(problem, cusparse_transpose(problem.A));
  });
#endif
  return operation;
}

Operation add_operation() {
  Operation operation = {"add"};
  operation.implementations.emplace_back("quintet", [](const Problem<double>& problem) {
    const Matrix<double> B = moved_down(problem.A);
    const MatrixOptions options = {.workspace = Workspace()};
    return making([=, A = problem.A] { return add(Exec(), 1, A, 1, B, options); },
                  {{problem.A}, {B}});
  });
#ifdef QUINTET_HAS_CUSPARSE
  operation.implementations.emplace_back("cusparse", [](const Problem<double>& problem) {
    const Matrix<double> B = moved_down(problem.A);
    return making(cusparse_add(problem.A, B), {{problem.A}, {B}});
  });
#endif
  return operation;
}

Operation assembly_operation() {
  Operation operation = {"assembly"};
  const auto triplets_of = [](const Problem<double>& problem) {
    return problem.once("triplets", [&] { return by_columns(problem.A); });
  };
  operation.implementations.emplace_back("quintet", [=](const Problem<double>& problem) {
    const MatrixOptions options = {.workspace = Workspace()};
    const auto assemble = [options, A = problem.A, given = triplets_of(problem)] {
      const AssemblyPlan plan(Exec(), A.rows(), A.cols(), given.rows, given.columns, options);
      return plan.assemble(Exec(), given.values);
    };
    return making(assemble, {{problem.A}});
  });
#ifdef QUINTET_HAS_CUSPARSE
  operation.implementations.emplace_back("cusparse", [=](const Problem<double>& problem) {
    return making(cusparse_assembly(problem.A.rows(), problem.A.cols(), triplets_of(problem)),
                  {{problem.A}});
  });
#endif
  return operation;
}

const Matrix<double>& prolongator_of(const Problem<double>& problem) {
  return problem.once("P", [&]() -> Matrix<double> {
    const std::filesystem::path file = problem.input->prolongator();
    if (!file.empty()) return upload_matrix<double>(load_csr_file(file));
    const std::int64_t rows = problem.A.rows();
    const amg::Aggregates aggregates = amg::aggregate(problem.A);
    const AssemblyPlan plan(Exec(), rows, aggregates.count, amg::row_numbers(rows),
                            aggregates.of_row);
    return spgemm(Exec(), problem.A, plan.assemble(Exec(), problem.in));
  });
}

Operation on_laplacian(const std::string& name) {
  Operation operation = {name};
  operation.derive = [](const Matrix<double>& A) { return shifted_laplacian(A); };
  return operation;
}

/// SpGEMM's implementations, on the two factors that `factors_of` gives.
Operation on_factors(const std::string& name, Chain (*factors_of)(const Problem<double>&)) {
  Operation operation = on_laplacian(name);
  for (const Implementation& product : spgemm_implementations()) {
    Implementation& added =
        operation.implementations.emplace_back(product.name, [=](const Problem<double>& problem) {
          const Chain& factors = problem.once("factors", [&] { return factors_of(problem); });
          Problem<double> posed = problem;
          posed.A = factors[0];
          posed.B = factors[1];
          posed.C = std::make_shared<Matrix<double>>();
          facts().matrix_bytes = bytes_of(posed.A);
          const Call call = product.real(posed);
          Kokkos::deep_copy(posed.C->values(), 0.0);
          keep_matrix_check(posed.C, {factors});
          return Call([call, kept = posed.C] { call(); });
        });
    added.variant = product.variant;
  }
  return operation;
}

Operation galerkin_operation() {
  Operation operation = on_laplacian("galerkin");
  const auto add = [&](const char* name, const char* variant, const auto& prepare) {
    operation.implementations
        .emplace_back(name,
                      [=](const Problem<double>& problem) {
                        const Matrix<double>& P = prolongator_of(problem);
                        const Matrix<double>& R =
                            problem.once("R", [&] { return transpose(Exec(), P); });
                        return prepare(problem.A, P, std::vector<Chain>{{R, problem.A, P}});
                      })
        .variant = variant;
  };
  using Factor = const Matrix<double>&;
  using Chains = const std::vector<Chain>&;
  add("quintet", "", [](Factor A, Factor P, Chains chains) {
    const SpgemmOptions options = {.workspace = Workspace()};
    return making([=] { return GalerkinPlan(Exec(), A, P, options).multiply(Exec(), A, P); },
                  chains);
  });
  add("quintet", reuse, [](Factor A, Factor P, Chains chains) {
    GalerkinPlan plan(Exec(), A, P);
    const Matrix<double> coarse = plan.multiply(Exec(), A, P);
    const auto run = [=](const auto& kept) { kept.multiply(Exec(), A, P, coarse); };
    const Call call = call_with(std::move(plan), run);
    facts().predicted_us = std::nullopt;
    return refreshing(coarse, call, chains);
  });
#ifdef QUINTET_HAS_CUSPARSE
  add("cusparse", "", [](Factor A, Factor P, Chains chains) {
    const auto warm = std::make_shared<SpgemmBuffers>();
    return making([=] { return cusparse_galerkin(A, P, false, warm).coarse; }, chains);
  });
  add("cusparse_reuse", reuse, [](Factor A, Factor P, Chains chains) {
    const PeerGalerkin made = cusparse_galerkin(A, P, true, std::make_shared<SpgemmBuffers>());
    return refreshing(made.coarse, made.refresh, chains);
  });
#endif
  return operation;
}

}  // namespace

std::vector<Operation> matrix_operations() {
  return {transpose_operation(), add_operation(), assembly_operation()};
}

std::vector<Operation> galerkin_operations() {
  const auto first = [](const Problem<double>& problem) {
    return Chain{problem.A, prolongator_of(problem)};
  };
  const auto second = [](const Problem<double>& problem) {
    const Matrix<double>& P = prolongator_of(problem);
    return Chain{transpose(Exec(), P), spgemm(Exec(), problem.A, P)};
  };
  return {on_factors("spgemm_ap", first), on_factors("spgemm_rap", second), galerkin_operation()};
}

}  // namespace quintet::perf
