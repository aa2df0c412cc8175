#include "instances.hpp"
#include "reference/inputs.hpp"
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

/// Vectors as a LayoutRight View would hold them, with no stray element in front.
template <class Exec, class Scalar>
class AlignedVectors {
 public:
  AlignedVectors(const Exec& exec, const HostArray& array)
      : rows_(array.rows), cols_(array.cols), memory_("aligned", rows_ * cols_) {
    detail::upload(exec, memory_, [&](std::size_t i) {
      return detail::scalar_at<Scalar>(array.values, i % cols_ * rows_ + i / cols_);
    });
  }

  auto view() const {
    return Kokkos::View<Scalar**, Kokkos::LayoutStride, typename Exec::memory_space>(
        memory_.data(), Kokkos::LayoutStride(rows_, cols_, cols_, 1));
  }

 private:
  std::size_t rows_;
  std::size_t cols_;
  Kokkos::View<Scalar*, typename Exec::memory_space> memory_;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
class GuardedBlocks {
 public:
  GuardedBlocks(const Exec& exec, const reference::HostBlocks& A)
      : size_(A.size),
        cols_(A.pattern.cols),
        offsets_(exec, A.pattern.rows + 1, [&](std::size_t i) { return A.pattern.row_offsets[i]; }),
        columns_(exec, A.pattern.columns.size(),
                 [&](std::size_t k) { return A.pattern.columns[k]; }),
        values_(exec, A.values.size(),
                [&](std::size_t k) { return detail::scalar_at<Scalar>(A.values, k); }) {}

  /// An updated plan was built on other values.
  auto plan(const Exec& exec, Op op, const SpmvOptions& options, Route route) const {
    if (route == Route::plan) return SpmvPlan(exec, with(values_), options);
    const Guarded<Exec, Scalar> stale(exec, values_.given.size() - 2,
                                      [](std::size_t /*k*/) { return 9; });
    SpmvPlan updated(exec, with(stale), options);
    updated.prepare(exec, op);
    updated.update_values(exec, with(values_));
    return updated;
  }

  bool is_unchanged(const Exec& exec) const {
    return offsets_.is_unchanged(exec) && columns_.is_unchanged(exec) && values_.is_unchanged(exec);
  }

 private:
  auto with(const Guarded<Exec, Scalar>& values) const {
    const auto view = []<class T>(const Guarded<Exec, T>& array) {
      return Kokkos::View<T*, typename Exec::memory_space>(array.data(), array.given.size() - 2);
    };
    return BsrMatrix(size_, cols_, view(offsets_), view(columns_), view(values));
  }

  int size_;
  std::int64_t cols_;
  Guarded<Exec, Offset> offsets_;
  Guarded<Exec, Ordinal> columns_;
  Guarded<Exec, Scalar> values_;
};

template <class Exec, class Plan, class View>
void take_step(const Exec& exec, const Plan& plan, const Problem& p, const View& x, const View& y) {
  using Element = typename View::value_type;
  const auto alpha = scalar_from<Element>(p.alpha);
  const auto beta = scalar_from<Element>(p.beta);
  if (p.step == Step::apply) return plan.apply(exec, p.op, alpha, x, beta, y);
  if (p.step == Step::residual_in_place) return plan.residual(exec, y, x, y);
  const GuardedVectors<Exec, Element> b(exec, p.b, p.placement);
  const GuardedVectors<Exec, Element> scale(exec, p.scale, p.placement);
  const Guarded<Exec, Element> dot(exec, 1, [](std::size_t /*i*/) { return 55; });
  if (p.step == Step::residual) plan.residual(exec, b.view(), x, y);
  if (p.step == Step::relax) plan.relax(exec, b.view(), scale.view(), x, y, {alpha, beta});
  if (p.step == Step::dot) {
    plan.apply_dot(exec, x, y, Kokkos::View<Element, typename Exec::memory_space>(dot.data()));
    *p.dot = HostArray{1, 1, {detail::is_complex<Element>, {}}};
    p.dot->values.push_back(detail::widen(detail::download(exec, dot.memory)[1]));
  }
  EXPECT_TRUE(b.is_unchanged(exec) && scale.is_unchanged(exec) && dot.has_its_guards(exec));
}

template <class Element, class Exec, class... Types>
HostArray multiply_vectors(const Exec& exec, const GuardedMatrix<Exec, Types...>& A,
                           const Problem& p, const SpmvOptions& options, Route route) {
  const auto run = [&](const auto& x, const auto& y) {
    if (route == Route::one_shot) {
      spmv(exec, p.op, scalar_from<Element>(p.alpha), A.matrix(exec), x,
           scalar_from<Element>(p.beta), y, options);
    } else if (const auto host = p.block > 0 ? reference::as_blocks(p.A, p.block) : std::nullopt) {
      const GuardedBlocks<Exec, Types...> blocks(exec, *host);
      take_step(exec, blocks.plan(exec, p.op, options, route), p, x, y);
      EXPECT_TRUE(blocks.is_unchanged(exec));
    } else {
      EXPECT_EQ(p.block, 0) << "the matrix does not consist of blocks";
      take_step(exec, A.template plan<SpmvPlan>(exec, p.A, p.op, options, route), p, x, y);
    }
    EXPECT_TRUE(A.is_unchanged(exec));
  };
  if (p.has_aligned_rows) {
    const AlignedVectors<Exec, Element> x(exec, p.x);
    const AlignedVectors<Exec, Element> y(exec, p.y);
    run(x.view(), y.view());
    return to_host(exec, y.view());
  }
  const GuardedVectors<Exec, Element> x(exec, p.x, p.placement);
  const GuardedVectors<Exec, Element> y(exec, p.y, p.placement);
  run(x.view(), y.view());
  EXPECT_TRUE(x.is_unchanged(exec));
  return y.result(exec);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
HostArray multiply(const Problem& p, const SpmvOptions& options, Route route) {
  using Wide = detail::spmv::Double<Scalar>;
  const Exec exec = thread_instance<Exec>();
  const GuardedMatrix<Exec, Scalar, Ordinal, Offset> A(exec, p.A);
  if constexpr (!detail::is_complex<Scalar> || QUINTET_ENABLE_COMPLEX_DOUBLE) {
    if (p.has_double_vectors) return multiply_vectors<Wide>(exec, A, p, options, route);
  }
  return multiply_vectors<Scalar>(exec, A, p, options, route);
}

}  // namespace

std::vector<Target> all_targets() {
#define QUINTET_INSTANTIATE(...) Target{traits_of<__VA_ARGS__>(), multiply<__VA_ARGS__>},
  return {QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)};
}

}  // namespace quintet::test
