#include "instances.hpp"
#include "sptrsv/targets.hpp"
#include "support/guarded.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
HostArray solve(const SolveProblem& p, SptrsvOptions options, Route route) {
  const Exec exec = thread_instance<Exec>();
  options.triangle = p.triangle;
  options.diagonal = p.diagonal;
  options.storage = p.storage;
  const GuardedMatrix<Exec, Scalar, Ordinal, Offset> A(exec, p.A);
  const GuardedVectors<Exec, Scalar> b(exec, p.b, p.placement);
  HostArray unset = p.b;
  unset.values.parts.assign(unset.values.parts.size(), not_a_number);
  const GuardedVectors<Exec, Scalar> x(exec, p.is_in_place ? p.b : unset, p.placement);
  const auto input = p.is_in_place ? x.view() : b.view();
  if (route == Route::one_shot) {
    sptrsv(exec, p.op, A.matrix(exec), input, x.view(), options);
  } else {
    const auto plan = A.template plan<SptrsvPlan>(exec, p.A, p.op, options, route);
    // Whatever this leaves in the plan must not show in the next.
    if (!p.is_in_place) plan.solve(exec, p.op, x.view(), x.view());
    plan.solve(exec, p.op, input, x.view());
  }
  EXPECT_TRUE(A.is_unchanged(exec) && b.is_unchanged(exec));
  return x.result(exec);
}

}  // namespace

std::vector<SolveTarget> solve_targets() {
#define QUINTET_INSTANTIATE(...) SolveTarget{traits_of<__VA_ARGS__>(), solve<__VA_ARGS__>},
  return {QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)};
}

}  // namespace quintet::test
