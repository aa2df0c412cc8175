#include "instances.hpp"
#include "setup/targets.hpp"
#include "support/guarded.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
struct SetupCalls {
  using Matrix = GuardedMatrix<Exec, Scalar, Ordinal, Offset>;
  template <class T>
  using View = Kokkos::View<T*, typename Exec::memory_space>;

  template <class T>
  static View<T> indices(const Exec& exec, const std::vector<std::int64_t>& given) {
    View<T> view("indices", given.size());
    detail::upload(exec, view, [&](std::size_t k) { return given[k]; });
    return view;
  }

  static View<Scalar> numbers(const Exec& exec, const HostValues& given) {
    View<Scalar> view("numbers", given.size());
    detail::upload(exec, view, [&](std::size_t k) { return detail::scalar_at<Scalar>(given, k); });
    return view;
  }

  static HostMatrix assemble(const Triplets& given, Backend backend, Route route) {
    const Exec exec = thread_instance<Exec>();
    const AssemblyPlan<Exec, Ordinal, Offset> plan(
        exec, given.rows, given.cols, indices<Ordinal>(exec, given.i),
        indices<Ordinal>(exec, given.j), {.backend = backend});
    const View<Scalar> values = numbers(exec, given.values);
    if (route != Route::updated_plan) return to_host(exec, plan.assemble(exec, values));
    const Matrix A(exec, given.rows, given.cols, plan.nnz());
    const View<Scalar> zeros("zeros", values.size());
    Kokkos::fence();
    plan.fill(exec, zeros, A.matrix(exec));
    plan.assemble(exec, values, A.matrix(exec));
    plan.check(exec);
    return A.result(exec);
  }

  static HostMatrix add(double alpha, const HostMatrix& host_A, double beta,
                        const HostMatrix& host_B, Backend backend, Route route) {
    const Exec exec = thread_instance<Exec>();
    const Matrix guarded_a(exec, host_A);
    const Matrix guarded_b(exec, host_B);
    const auto A = guarded_a.matrix(exec);
    const auto B = guarded_b.matrix(exec);
    const MatrixOptions options = {.backend = backend};
    if (route == Route::one_shot) {
      return to_host(exec, quintet::add(exec, Scalar(alpha), A, Scalar(beta), B, options));
    }
    const AddPlan plan(exec, A, B, options);
    if (route == Route::plan)
      return to_host(exec, plan.add(exec, Scalar(alpha), A, Scalar(beta), B));
    const Matrix C(exec, host_A.rows, host_A.cols, plan.nnz());
    plan.fill(exec, Scalar(7), A, Scalar(7), B, C.matrix(exec));
    plan.add(exec, Scalar(alpha), A, Scalar(beta), B, C.matrix(exec));
    plan.check(exec);
    return C.result(exec);
  }

  static HostMatrix filter(const HostMatrix& A, const FilterOptions& options) {
    const Exec exec = thread_instance<Exec>();
    return to_host(exec, quintet::filter(exec, Matrix(exec, A).matrix(exec), options));
  }

  static HostArray diagonal(const HostMatrix& A) {
    const Exec exec = thread_instance<Exec>();
    return to_host(exec, quintet::diagonal(exec, Matrix(exec, A).matrix(exec)));
  }

  static HostMatrix scale(const HostArray& left, const HostMatrix& host_A, const HostArray& right) {
    const Exec exec = thread_instance<Exec>();
    const Matrix guarded(exec, host_A);
    const auto A = guarded.matrix(exec);
    const View<Scalar> by_row = numbers(exec, left.values);
    const View<Scalar> by_column = numbers(exec, right.values);
    if (left.cols == 0) {
      quintet::scale(exec, std::nullopt, A, by_column);
    } else if (right.cols == 0) {
      quintet::scale(exec, by_row, A, std::nullopt);
    } else {
      quintet::scale(exec, by_row, A, by_column);
    }
    return guarded.result(exec);
  }

  static HostMatrix to_csr(const reference::HostBlocks& blocks) {
    const Exec exec = thread_instance<Exec>();
    const BsrMatrix A(blocks.size, blocks.pattern.cols,
                      indices<Offset>(exec, blocks.pattern.row_offsets),
                      indices<Ordinal>(exec, blocks.pattern.columns), numbers(exec, blocks.values));
    return to_host(exec, quintet::to_csr(exec, A));
  }

  static HostMatrix galerkin(const HostMatrix* host_R, const HostMatrix& host_A,
                             const HostMatrix& host_P, const SpgemmOptions& options, Route route) {
    const Exec exec = thread_instance<Exec>();
    const auto multiply = [&](const auto&... hosts) {
      const auto guarded = [&](bool is_stale) {
        return std::array{Matrix(exec, hosts, is_stale)...};
      };
      const auto on = [&](const auto& all, const auto& use) {
        return std::apply([&](const auto&... each) { return use(each.matrix(exec)...); }, all);
      };
      const auto first = guarded(route == Route::updated_plan);
      const auto plan = on(
          first, [&](const auto&... factors) { return GalerkinPlan(exec, factors..., options); });
      const auto coarse =
          on(first, [&](const auto&... factors) { return plan.multiply(exec, factors...); });
      const auto second = guarded(false);
      if (route == Route::updated_plan) {
        on(second, [&](const auto&... factors) { plan.multiply(exec, factors..., coarse); });
      }
      plan.check(exec);
      return to_host(exec, coarse);
    };
    return host_R == nullptr ? multiply(host_A, host_P) : multiply(*host_R, host_A, host_P);
  }

  static SetupTarget target() {
    return {traits_of<Exec, Scalar, Ordinal, Offset>(),
            assemble,
            add,
            filter,
            diagonal,
            scale,
            to_csr,
            galerkin};
  }
};

}  // namespace

std::vector<SetupTarget> setup_targets() {
#define QUINTET_INSTANTIATE(...) SetupCalls<__VA_ARGS__>::target(),
  return {QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)};
}

}  // namespace quintet::test
