#include "spgemm.hpp"

#include <quintet/spgemm.hpp>

#include "reference/spgemm.hpp"
#include "reference/spmv.hpp"

namespace quintet::perf {
namespace {

/// A plan predicts the numeric phase as a call, and the symbolic phase as its set-up.
void keep_whole_product(const Report& report) {
  facts().take(report);
  facts().predicted_us = report.unplanned_seconds * 1e6;
  facts().bytes_held = std::nullopt;
}

/// C comes from warm memory, and so with `is_warm` does the workspace.
Implementation one_shot_spgemm(const std::string& name, const SpgemmOptions& given, bool is_warm) {
  return {name, [=](const auto& problem) -> Call {
            const Exec exec;
            SpgemmOptions options = given;
            keep_whole_product(SpgemmPlan(exec, problem.A, problem.B, options).report());
            if (is_warm) options.workspace = Workspace();
            auto call = [=] {
              const auto pooled = [&](std::int64_t entries) {
                return pooled_result(problem, entries);
              };
              spgemm(exec, problem.A, problem.B, pooled, options);
            };
            call();
            if (options.workspace) keep_workspace_bytes(options.workspace->bytes());
            return call;
          }};
}

Implementation allocating() {
  return {"quintet_allocating", [](const auto& problem) -> Call {
            return [problem] {
              *problem.C = {};
              *problem.C = spgemm(Exec(), problem.A, problem.B);
            };
          }};
}

Implementation values_only(const std::string& name, const SpgemmOptions& options) {
  Implementation made = {name, [options](const auto& problem) {
                           const Exec exec;
                           SpgemmPlan plan(exec, problem.A, problem.B, options);
                           const auto C = pooled_result(problem, plan.nnz());
                           plan.fill(exec, problem.A, problem.B, C);
                           return call_with(std::move(plan), [=](const auto& kept) {
                             kept.multiply(exec, problem.A, problem.B, C);
                           });
                         }};
  made.variant = reuse;
  return made;
}

HostMatrix right_factor(const HostMatrix& A) {
  return A.rows == A.cols ? A : reference::transposed(A);
}

/// Compares C * x with A * (B * x), which costs far less than C and depends on each of its entries.
Check spgemm_check(const HostMatrix& A, const HostArray& x) {
  const reference::Expected inner =
      reference::spmv(A.rows == A.cols ? Op::none : Op::transpose, 1, A, x);
  reference::Expected outer = reference::spmv(Op::none, 1, A, inner.y);
  for (std::int64_t row = 0; row < A.rows; ++row) {
    const auto terms = static_cast<double>(A.row_offsets[row + 1] - A.row_offsets[row]);
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      // C's row has at most the entries of `terms` rows of B.
      outer.slack[row] += (terms + 1) * std::abs(A.values[k]) * inner.slack[A.columns[k]];
    }
  }
  return [outer](const HostArray& y) { return outer.first_difference(y); };
}

}  // namespace

std::vector<Implementation> spgemm_implementations() {
  constexpr Backend generic = Backend::generic;
  std::vector all = {one_shot_spgemm("quintet", {}, true),
                     one_shot_spgemm("quintet_own_workspace", {}, false),
                     allocating(),
                     one_shot_spgemm("quintet_deterministic", {.deterministic = true}, true),
                     values_only("quintet", {}),
                     values_only("quintet_unrecorded", {.recording_limit = 0}),
                     values_only("quintet_generic", {.backend = generic})};
  if (is_gpu) all.push_back(one_shot_spgemm("quintet_generic", {.backend = generic}, false));
  for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
    const std::string name(to_string(algorithm));
    all.push_back(one_shot_spgemm("quintet_" + name, {.algorithm = algorithm}, true));
    if (is_gpu) {
      all.push_back(one_shot_spgemm("quintet_generic_" + name,
                                    {.algorithm = algorithm, .backend = generic}, false));
    }
  }
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_spgemm(all);
#endif
#ifdef QUINTET_HAS_KOKKOS_KERNELS
  add_kokkos_kernels_spgemm(all);
#endif
#ifdef QUINTET_HAS_MKL
  add_mkl_spgemm(all);
#endif
  return all;
}

Operation spgemm_operation() {
  return {"spgemm", nullptr, spgemm_check, spgemm_implementations(), right_factor};
}

}  // namespace quintet::perf
