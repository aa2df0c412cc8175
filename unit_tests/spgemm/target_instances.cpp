#include "instances.hpp"
#include "spgemm/targets.hpp"
#include "support/guarded.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
struct Calls {
  using Matrix = GuardedMatrix<Exec, Scalar, Ordinal, Offset>;
  using Plan = SpgemmPlan<Exec, Scalar, Ordinal, Offset>;

  static ProductRun multiply(const Factors& factors, const SpgemmOptions& options, Route route) {
    const Exec exec = thread_instance<Exec>();
    const Matrix A(exec, factors.A);
    const Matrix B(exec, factors.B);
    std::optional<Matrix> C;
    const auto allocate = [&](std::int64_t entries) {
      return C.emplace(exec, factors.A.rows, factors.B.cols, entries).matrix(exec);
    };
    Report report;
    if (route == Route::one_shot) {
      spgemm(exec, A.matrix(exec), B.matrix(exec), allocate, options);
    } else {
      const Matrix stale_a(exec, factors.A, route == Route::updated_plan);
      const Matrix stale_b(exec, factors.B, route == Route::updated_plan);
      const Plan plan(exec, stale_a.matrix(exec), stale_b.matrix(exec), options);
      const auto result = allocate(plan.nnz());
      plan.fill(exec, stale_a.matrix(exec), stale_b.matrix(exec), result);
      if (route == Route::updated_plan) plan.multiply(exec, A.matrix(exec), B.matrix(exec), result);
      report = plan.report();
      exec.fence();
    }
    EXPECT_TRUE(A.is_unchanged(exec) && B.is_unchanged(exec));
    return {C ? C->result(exec) : HostMatrix(), report};
  }

  static void misuse(const Factors& planned, const Factors& given, SpgemmOptions options) {
    const Exec exec = thread_instance<Exec>();
    options.check_matrix = false;  // a GPU's kernels run before its check is known
    const Plan plan(exec, Matrix(exec, planned.A).matrix(exec),
                    Matrix(exec, planned.B).matrix(exec), options);
    const Matrix A(exec, given.A);
    const Matrix B(exec, given.B);
    // In the first call even C's columns are not the plan's.
    const Matrix C(exec, plan.rows(), plan.cols(), plan.nnz());
    plan.multiply(exec, A.matrix(exec), B.matrix(exec), C.matrix(exec));
    plan.fill(exec, A.matrix(exec), B.matrix(exec), C.matrix(exec));
    plan.multiply(exec, A.matrix(exec), B.matrix(exec), C.matrix(exec));
    EXPECT_EQ(C.result(exec).row_offsets.back(), plan.nnz());
    EXPECT_TRUE(A.is_unchanged(exec) && B.is_unchanged(exec));
  }

  static HostMatrix transposed(const HostMatrix& host_A, bool conjugate, Backend backend,
                               Route route) {
    const Exec exec = thread_instance<Exec>();
    const TransposeOptions options = {.conjugate = conjugate, .backend = backend};
    const Matrix A(exec, host_A);
    if (route == Route::one_shot) return to_host(exec, transpose(exec, A.matrix(exec), options));
    const Matrix stale(exec, host_A, route == Route::updated_plan);
    const TransposePlan plan(exec, stale.matrix(exec), options);
    const Matrix T(exec, host_A.cols, host_A.rows, host_A.nnz());
    plan.fill(exec, stale.matrix(exec), T.matrix(exec));
    if (route == Route::updated_plan) plan.transpose(exec, A.matrix(exec), T.matrix(exec));
    EXPECT_TRUE(A.is_unchanged(exec));
    return T.result(exec);
  }

  static ProductTarget target() {
    return {traits_of<Exec, Scalar, Ordinal, Offset>(), multiply, misuse, transposed};
  }
};

}  // namespace

std::vector<ProductTarget> product_targets() {
#define QUINTET_INSTANTIATE(...) Calls<__VA_ARGS__>::target(),
  return {QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)};
}

}  // namespace quintet::test
