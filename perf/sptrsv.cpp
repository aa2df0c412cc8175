#include "sptrsv.hpp"

#include <limits>
#include <quintet/io.hpp>
#include <quintet/sptrsv.hpp>

namespace quintet::perf {
namespace {

Implementation planned_sptrsv(const std::string& name, SptrsvOptions options) {
  options.expected_calls = many_calls;
  return {name, [options](const auto& problem) {
            const Exec exec;
            if (options.storage == Storage::float32) {
              keep_check([problem] {
                return solve_difference(problem, std::numeric_limits<float>::epsilon());
              });
            }
            const auto b = problem.in_block().view();
            const auto x = problem.out_block().view();
            return call_with(SptrsvPlan(exec, problem.A, options),
                             [=](const auto& plan) { plan.solve(exec, b, x); });
          }};
}

Implementation one_shot_sptrsv() {
  return {"quintet_one_shot", [](const auto& problem) -> Call {
            return [problem, exec = Exec(), options = SptrsvOptions{.workspace = Workspace()}] {
              sptrsv(exec, problem.A, problem.in_block().view(), problem.out_block().view(),
                     options);
            };
          }};
}

template <class Scalar>
std::pair<Call, Call> update_and_solve(const Problem<Scalar>& problem) {
  const Exec exec;
  const auto plan = std::make_shared<SptrsvPlan<Exec, Scalar>>(
      exec, problem.A, SptrsvOptions{.expected_calls = many_calls});
  facts().take(plan->report());
  return {[=] { plan->update_values(exec, problem.A); },
          [=] { plan->solve(exec, problem.in, problem.out); }};
}

/// Plain substitution by one core of the host, on operands that are in its memory.
Call solve_on_one_core(const Problem<double>& problem) {
  const Exec exec;
  const auto x = std::make_shared<std::vector<double>>(problem.out.size());
  keep_check([=] {
    detail::upload(exec, problem.out, [&](std::size_t i) { return (*x)[i]; });
    return solve_difference(problem);
  });
  return [x, offsets = detail::download(exec, problem.A.row_offsets()),
          columns = detail::download(exec, problem.A.columns()),
          values = detail::download(exec, problem.A.values()),
          b = detail::download(exec, problem.in)] {
    double* solution = x->data();
    for (std::size_t row = 0; row < b.size(); ++row) {
      const int diagonal = offsets[row + 1] - 1;
      double rest = b[row];
      for (int k = offsets[row]; k < diagonal; ++k) rest -= values[k] * solution[columns[k]];
      solution[row] = rest / values[diagonal];
    }
  };
}

/// With Quintet's implementations, of which the automatic choice is the first.
Operation lower_solve(const std::string& name, BlockShape shape) {
  Operation operation;
  operation.name = name;
  operation.derive = [](const auto& A) { return part_of(A, Sides::lower, NewDiagonal::dominant); };
  operation.verify = [](const auto& problem) { return solve_difference(problem); };
  operation.shape = shape;
  std::vector<Implementation>& all = operation.implementations;
  all = {planned_sptrsv("quintet", {}), one_shot_sptrsv()};
  for_forced_solves<SptrsvOptions>([&](const std::string& forced, const SptrsvOptions& options) {
    all.push_back(planned_sptrsv(forced, options));
  });
  return operation;
}

}  // namespace

Operation sptrsv_operation() {
  Operation operation = lower_solve("sptrsv", {});
  std::vector<Implementation>& all = operation.implementations;
  all.front().times_plan = true;
  all.push_back(planned_sptrsv("quintet_autotune", {.autotune = true}));
  all.emplace_back("cpu_core", solve_on_one_core);
  all.push_back(planned_sptrsv("quintet", {.storage = Storage::float32}));
  all.back().variant = "_float32";
  all.emplace_back("quintet", []<class Scalar>(const Problem<Scalar>& problem) {
    return prepare_update(problem, update_and_solve<Scalar>);
  });
  all.back().variant = "_update";
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_solves(all);
#endif
#ifdef QUINTET_HAS_KOKKOS_KERNELS
  add_kokkos_kernels_solves(all);
#endif
#ifdef QUINTET_HAS_MKL
  add_mkl_solves(all);
#endif
  return operation;
}

Operation sptrsm_operation(BlockShape shape) {
  Operation operation = lower_solve("sptrsm" + shape.suffix(), shape);
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_block_solves(operation.implementations, shape);
#endif
  return operation;
}

}  // namespace quintet::perf
