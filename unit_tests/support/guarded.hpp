// Operands on a device that notice a stray write.
#pragma once

#include <cstring>
#include <quintet/quintet.hpp>

#include "support/spaces.hpp"
#include "support/target.hpp"

namespace quintet::test {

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

  bool has_its_guards(const Exec& exec) const {
    const std::vector<T> now = detail::download(exec, memory);
    return now.front() == given.front() && now.back() == given.back();
  }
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

template <class Exec, class Scalar>
class GuardedVectors {
 public:
  GuardedVectors(const Exec& exec, const HostArray& array, Placement placement)
      : places_(array, placement), guarded_(lay_out(exec, array, places_)) {}

  auto view() const {
    return Kokkos::View<Scalar**, Kokkos::LayoutStride, typename Exec::memory_space>(
        guarded_.data(),
        Kokkos::LayoutStride(places_.rows, places_.row_stride, places_.cols, places_.col_stride));
  }

  bool is_unchanged(const Exec& exec) const { return guarded_.is_unchanged(exec); }

  /// Fails the test if anything but the elements was written.
  HostArray result(const Exec& exec) const {
    std::vector<Scalar> after = detail::download(exec, guarded_.memory);
    HostArray array{static_cast<std::int64_t>(places_.rows),
                    static_cast<std::int64_t>(places_.cols),
                    {detail::is_complex<Scalar>, {}}};
    for (std::size_t i = 0; i < places_.rows * places_.cols; ++i) {
      const std::size_t at = places_.of(i) + 1;
      array.values.push_back(detail::widen(std::exchange(after[at], guarded_.given[at])));
    }
    EXPECT_TRUE(guarded_.is_as_given(after)) << "memory around the result was written";
    return array;
  }

 private:
  static Guarded<Exec, Scalar> lay_out(const Exec& exec, const HostArray& array,
                                       const Places& places) {
    std::vector<Scalar> laid(places.span(), Scalar(55));
    for (std::size_t i = 0; i < array.values.size(); ++i) {
      laid[places.of(i)] = detail::scalar_at<Scalar>(array.values, i);
    }
    return {exec, laid.size(), [&](std::size_t i) { return laid[i]; }};
  }

  Places places_;
  Guarded<Exec, Scalar> guarded_;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
class GuardedMatrix {
 public:
  /// With `is_stale`, every value is 9.
  GuardedMatrix(const Exec& exec, const HostMatrix& A, bool is_stale = false)
      : cols_(A.cols),
        offsets_(exec, A.rows + 1, [&](std::size_t i) { return A.row_offsets[i]; }),
        columns_(exec, A.nnz(), [&](std::size_t k) { return A.columns[k]; }),
        values_(exec, A.nnz(), [&](std::size_t k) {
          return is_stale ? Scalar(9) : detail::scalar_at<Scalar>(A.values, k);
        }) {}

  /// Room for a result.
  GuardedMatrix(const Exec& exec, std::int64_t rows, std::int64_t cols, std::int64_t entries)
      : cols_(cols),
        offsets_(exec, rows + 1, [](std::size_t /*i*/) { return -5; }),
        columns_(exec, entries, [](std::size_t /*k*/) { return -5; }),
        values_(exec, entries, [](std::size_t /*k*/) { return Scalar(55); }) {}

  /// Fails the test if anything but the arrays was written.
  HostMatrix result(const Exec& exec) const {
    EXPECT_TRUE(offsets_.has_its_guards(exec) && columns_.has_its_guards(exec) &&
                values_.has_its_guards(exec))
        << "memory around the result was written";
    return to_host(exec, matrix(exec));
  }

  auto matrix(const Exec& exec) const {
    return wrap_csr(exec, std::ssize(offsets_.given) - 3, cols_, std::ssize(columns_.given) - 2,
                    offsets_.data(), columns_.data(), values_.data());
  }

  bool is_unchanged(const Exec& exec) const {
    return offsets_.is_unchanged(exec) && columns_.is_unchanged(exec) && values_.is_unchanged(exec);
  }

  /// A plan for `op` by that route. After an update, the matrix that it was built on is gone.
  template <template <class...> class Plan, class Options>
  auto plan(const Exec& exec, const HostMatrix& A, Op op, const Options& options,
            Route route) const {
    using Typed = Plan<Exec, Scalar, Ordinal, Offset>;
    if (route == Route::plan) return Typed(exec, matrix(exec), options);
    const GuardedMatrix stale(exec, A, true);
    Typed updated(exec, stale.matrix(exec), options);
    updated.prepare(exec, op);
    updated.update_values(exec, matrix(exec));
    return updated;
  }

 private:
  std::int64_t cols_;
  Guarded<Exec, Offset> offsets_;
  Guarded<Exec, Ordinal> columns_;
  Guarded<Exec, Scalar> values_;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
TargetTraits traits_of() {
  constexpr bool is_complex = detail::is_complex<Scalar>;
  constexpr bool is_single = sizeof(Scalar) == sizeof(float) * (is_complex ? 2 : 1);
  return {
      detail::concat(Exec::name(), is_complex ? "_complex" : "", is_single ? "_float" : "_double",
                     "_col", 8 * sizeof(Ordinal), "_off", 8 * sizeof(Offset)),
      !detail::is_host<Exec>, is_complex,
      std::numeric_limits<std::conditional_t<is_single, float, double>>::epsilon(),
      backends_of<Exec>()};
}

}  // namespace quintet::test
