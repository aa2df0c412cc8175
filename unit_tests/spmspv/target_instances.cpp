#include "instances.hpp"
#include "spmspv/targets.hpp"
#include "support/guarded.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

template <class Exec, class Scalar, class Ordinal>
class GuardedSparse {
  template <class T>
  using View = Kokkos::View<T*, typename Exec::memory_space>;

 public:
  GuardedSparse(const Exec& exec, const HostSparseVector& x)
      : indices_(exec, x.size(), [&](std::size_t i) { return x.indices[i]; }),
        values_(exec, x.size(),
                [&](std::size_t i) { return detail::scalar_at<Scalar>(x.values, i); }),
        vector(x.length, View<Ordinal>(indices_.data(), x.size()),
               View<Scalar>(values_.data(), x.size())) {}

  bool is_unchanged(const Exec& exec) const {
    return indices_.is_unchanged(exec) && values_.is_unchanged(exec);
  }

  bool has_its_guards(const Exec& exec) const {
    return indices_.has_its_guards(exec) && values_.has_its_guards(exec);
  }

 private:
  Guarded<Exec, Ordinal> indices_;
  Guarded<Exec, Scalar> values_;

 public:
  SparseVector<Scalar, typename Exec::memory_space, Ordinal> vector;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
std::vector<HostSparseVector> multiply(const SparseProblem& p, SpmspvOptions options, Route route) {
  const Exec exec = thread_instance<Exec>();
  options.semiring = p.semiring;
  const GuardedMatrix<Exec, Scalar, Ordinal, Offset> A(exec, p.A);
  const std::int64_t rows = p.op == Op::none ? p.A.rows : p.A.cols;
  GuardedSparse<Exec, Scalar, Ordinal> y(
      exec, {rows, std::vector<std::int64_t>(rows), {false, std::vector<double>(rows)}});
  // Its low byte is always zero.
  const Guarded<Exec, int> flags(exec, p.allowed.size(), [&](std::size_t i) {
    return p.allowed[i] != p.is_complemented ? 1 << 16 : 0;
  });
  const Mask plain(Kokkos::View<int*, typename Exec::memory_space>(flags.data(), p.allowed.size()));
  const auto mask = p.is_complemented ? plain.complement() : plain;

  SpmspvPlan<Exec, Scalar, Ordinal, Offset> plan;
  if (route != Route::one_shot) plan = A.template plan<SpmspvPlan>(exec, p.A, p.op, options, route);
  std::vector<HostSparseVector> ys;
  for (const HostSparseVector& host_x : p.xs) {
    GuardedSparse<Exec, Scalar, Ordinal> x(exec, host_x);
    if (p.is_enqueued && &host_x != &p.xs.back()) x.vector.device_size(exec);
    const auto apply = [&](const auto&... masks) {
      if (p.is_enqueued) return plan.enqueue(exec, p.op, x.vector, y.vector, masks...);
      if (route != Route::one_shot) return plan.apply(exec, p.op, x.vector, y.vector, masks...);
      spmspv(exec, p.op, A.matrix(exec), x.vector, y.vector, masks..., options);
    };
    p.allowed.empty() ? apply() : apply(mask);
    EXPECT_TRUE(x.is_unchanged(exec));
    ys.push_back(to_host(exec, y.vector));
  }
  EXPECT_TRUE(A.is_unchanged(exec) && flags.is_unchanged(exec) && y.has_its_guards(exec));
  return ys;
}

}  // namespace

std::vector<SparseTarget> sparse_targets() {
#define QUINTET_INSTANTIATE(...) SparseTarget{traits_of<__VA_ARGS__>(), multiply<__VA_ARGS__>},
  return {QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)};
}

}  // namespace quintet::test
