#include "sptrsv.hpp"

#include <quintet/sptrsv.hpp>

#include "reference/inputs.hpp"
#include "reference/sptrsv.hpp"

namespace quintet::perf {
namespace {

Implementation planned_sptrsv(const std::string& name, SptrsvOptions options) {
  options.expected_calls = many_calls;
  return {name, [options](const auto& problem) {
            const Exec exec;
            return call_with(SptrsvPlan(exec, problem.A, options),
                             [=](const auto& plan) { plan.solve(exec, problem.in, problem.out); });
          }};
}

Implementation one_shot_sptrsv() {
  return {"quintet_one_shot", [](const auto& problem) -> Call {
            return [problem, exec = Exec(), options = SptrsvOptions{.workspace = Workspace()}] {
              sptrsv(exec, problem.A, problem.in, problem.out, options);
            };
          }};
}

HostMatrix lower_triangle(const HostMatrix& A) {
  if (A.rows != A.cols) throw NotApplicable("the matrix is not square");
  return reference::with_dominant_diagonal(A, false);
}

Check sptrsv_check(const HostMatrix& A, const HostArray& b) {
  return [expected = reference::sptrsv({A, b})](const HostArray& x) {
    return expected.first_difference(x);
  };
}

}  // namespace

Operation sptrsv_operation() {
  std::vector all = {planned_sptrsv("quintet", {}),
                     planned_sptrsv("quintet_generic", {.backend = Backend::generic}),
                     one_shot_sptrsv()};
  all.front().times_plan = true;
  for (const SptrsvAlgorithm algorithm : sptrsv_algorithms) {
    const std::string name(to_string(algorithm));
    all.push_back(planned_sptrsv("quintet_" + name, {.algorithm = algorithm}));
    if (is_gpu) {
      all.push_back(planned_sptrsv("quintet_generic_" + name,
                                   {.algorithm = algorithm, .backend = Backend::generic}));
    }
  }
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_solves(all);
#endif
#ifdef QUINTET_HAS_KOKKOS_KERNELS
  add_kokkos_kernels_solves(all);
#endif
  return {"sptrsv", lower_triangle, sptrsv_check, all};
}

}  // namespace quintet::perf
