#include "instances.hpp"
#include "spmv/targets.hpp"
#include "support/guarded.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

template <class Scalar>
Scalar scalar_from(std::complex<double> number) {
  HostValues values{detail::is_complex<Scalar>, {}};
  values.push_back(number);
  return detail::scalar_at<Scalar>(values, 0);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
HostArray multiply(const Problem& p, const SpmvOptions& options, Route route) {
  const Exec exec = thread_instance<Exec>();
  const GuardedMatrix<Exec, Scalar, Ordinal, Offset> A(exec, p.A);
  const GuardedVectors<Exec, Scalar> x(exec, p.x, p.placement);
  const GuardedVectors<Exec, Scalar> y(exec, p.y, p.placement);
  const auto alpha = scalar_from<Scalar>(p.alpha);
  const auto beta = scalar_from<Scalar>(p.beta);
  if (route == Route::one_shot) {
    spmv(exec, p.op, alpha, A.matrix(exec), x.view(), beta, y.view(), options);
  } else {
    A.template plan<SpmvPlan>(exec, p.A, p.op, options, route)
        .apply(exec, p.op, alpha, x.view(), beta, y.view());
  }
  EXPECT_TRUE(A.is_unchanged(exec) && x.is_unchanged(exec));
  return y.result(exec);
}

}  // namespace

std::vector<Target> all_targets() {
#define QUINTET_INSTANTIATE(...) Target{traits_of<__VA_ARGS__>(), multiply<__VA_ARGS__>},
  return {QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)};
}

}  // namespace quintet::test
