#include <cstring>
#include <limits>
#include <quintet/quintet.hpp>

#include "instances.hpp"
#include "spmv/targets.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

/// A device array that starts one element into its allocation, and remembers what it was given.
template <class Exec, class T>
struct Guarded {
  std::vector<T> given;
  Kokkos::View<T*, typename Exec::memory_space> memory;

  template <class Element>
  Guarded(const Exec& exec, std::size_t count, const Element& element)
      : given(count + 2, T(77)), memory("guarded", given.size()) {
    for (std::size_t i = 0; i < count; ++i) given[i + 1] = static_cast<T>(element(i));
    detail::upload(exec, memory, [&](std::size_t i) { return given[i]; });
  }

  T* data() const { return memory.data() + 1; }

  bool is_as_given(const std::vector<T>& now) const {
    return std::memcmp(now.data(), given.data(), given.size() * sizeof(T)) == 0;
  }
  bool is_unchanged(const Exec& exec) const { return is_as_given(detail::download(exec, memory)); }
};

/// Where each element of a block of vectors lies.
struct Places {
  std::size_t rows;
  std::size_t cols;
  std::size_t row_stride;
  std::size_t col_stride;

  Places(const HostArray& array, Placement placement)
      : rows(array.rows),
        cols(array.cols),
        row_stride(placement == Placement::by_columns ? 1
                   : placement == Placement::by_rows  ? std::max<std::size_t>(cols, 1)
                                                      : 3),
        col_stride(placement == Placement::by_rows ? 1 : rows * row_stride + 1) {}

  std::size_t of(std::size_t i) const { return i % rows * row_stride + i / rows * col_stride; }
  std::size_t span() const { return rows * cols == 0 ? 0 : of(rows * cols - 1) + 1; }
};

template <class Scalar, class Exec>
Guarded<Exec, Scalar> place(const Exec& exec, const HostArray& array, const Places& places) {
  std::vector<Scalar> laid(places.span(), Scalar(55));
  for (std::size_t i = 0; i < array.values.size(); ++i) {
    laid[places.of(i)] = detail::scalar_at<Scalar>(array.values, i);
  }
  return {exec, laid.size(), [&](std::size_t i) { return laid[i]; }};
}

template <class Exec, class Scalar>
auto strided_view(Scalar* data, const Places& places) {
  return Kokkos::View<Scalar**, Kokkos::LayoutStride, typename Exec::memory_space>(
      data, Kokkos::LayoutStride(places.rows, places.row_stride, places.cols, places.col_stride));
}

template <class Scalar>
Scalar scalar_from(std::complex<double> number) {
  HostValues values{detail::is_complex<Scalar>, {}};
  values.push_back(number);
  return detail::scalar_at<Scalar>(values, 0);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
HostArray multiply(const Problem& p, const SpmvOptions& options, Route route) {
  const Exec exec;
  const std::size_t nnz = p.A.nnz();
  const Guarded<Exec, Offset> offsets(exec, p.A.rows + 1,
                                      [&](std::size_t i) { return p.A.row_offsets[i]; });
  const Guarded<Exec, Ordinal> columns(exec, nnz, [&](std::size_t k) { return p.A.columns[k]; });
  const Guarded<Exec, Scalar> values(
      exec, nnz, [&](std::size_t k) { return detail::scalar_at<Scalar>(p.A.values, k); });
  const auto matrix_of = [&](Scalar* data) {
    return wrap_csr(exec, p.A.rows, p.A.cols, p.A.nnz(), offsets.data(), columns.data(), data);
  };
  const auto A = matrix_of(values.data());
  const Places x_places(p.x, p.placement);
  const Places y_places(p.y, p.placement);
  const auto x_memory = place<Scalar>(exec, p.x, x_places);
  const auto y_memory = place<Scalar>(exec, p.y, y_places);
  const auto x = strided_view<Exec>(x_memory.data(), x_places);
  const auto y = strided_view<Exec>(y_memory.data(), y_places);
  const auto alpha = scalar_from<Scalar>(p.alpha);
  const auto beta = scalar_from<Scalar>(p.beta);

  if (route == Route::one_shot) {
    spmv(exec, p.op, alpha, A, x, beta, y, options);
  } else if (route == Route::plan) {
    SpmvPlan(exec, A, options).apply(exec, p.op, alpha, x, beta, y);
  } else {
    const Guarded<Exec, Scalar> stale(exec, nnz, [](std::size_t /*k*/) { return 9; });
    SpmvPlan plan(exec, matrix_of(stale.data()), options);
    plan.prepare(exec, p.op);
    plan.update_values(exec, A);
    plan.apply(exec, p.op, alpha, x, beta, y);
  }

  EXPECT_TRUE(offsets.is_unchanged(exec) && columns.is_unchanged(exec) &&
              values.is_unchanged(exec) && x_memory.is_unchanged(exec));
  std::vector<Scalar> after = detail::download(exec, y_memory.memory);
  HostArray result{p.y.rows, p.y.cols, {detail::is_complex<Scalar>, {}}};
  for (std::size_t i = 0; i < p.y.values.size(); ++i) {
    const std::size_t at = y_places.of(i) + 1;
    result.values.push_back(detail::widen(std::exchange(after[at], y_memory.given[at])));
  }
  EXPECT_TRUE(y_memory.is_as_given(after)) << "memory around y was written";
  return result;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Target make_target() {
  constexpr bool is_complex = detail::is_complex<Scalar>;
  constexpr bool is_single = sizeof(Scalar) == sizeof(float) * (is_complex ? 2 : 1);
  return {
      detail::concat(Exec::name(), is_complex ? "_complex" : "", is_single ? "_float" : "_double",
                     "_col", 8 * sizeof(Ordinal), "_off", 8 * sizeof(Offset)),
      is_complex, std::numeric_limits<std::conditional_t<is_single, float, double>>::epsilon(),
      backends_of<Exec>(), multiply<Exec, Scalar, Ordinal, Offset>};
}

}  // namespace

std::vector<Target> all_targets() {
#define QUINTET_TARGET(Exec, Scalar, Ordinal, Offset) make_target<Exec, Scalar, Ordinal, Offset>(),
  return {QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_TARGET)};
}

}  // namespace quintet::test
