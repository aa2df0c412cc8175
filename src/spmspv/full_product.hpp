// A product with a full x is a dense one, which an SpmvPlan does on a compressed copy.
#pragma once

#include <quintet/spmv.hpp>

#include "instances.hpp"
#include "primitives/parallel.hpp"
#include "spmspv/choice.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
using DensePlanImpl = MatrixPlanImpl<SpmvOptions, spmv::AnyOperands<Scalar>, Exec,
                                     BlockArrays<Scalar, Ordinal, Offset>>;

// These are compiled with SpMV.
#define QUINTET_INSTANTIATE(Exec, Scalar, ...)                                                   \
  extern template DensePlanImpl<Exec, Scalar, __VA_ARGS__>::MatrixPlanImpl(                      \
      const Exec&, const BlockArrays<Scalar, __VA_ARGS__>&, const std::shared_ptr<const void>&,  \
      const SpmvOptions&);                                                                       \
  extern template void DensePlanImpl<Exec, Scalar, __VA_ARGS__>::run(                            \
      const Exec&, Op, const spmv::AnyOperands<Scalar>&) const;                                  \
  extern template void DensePlanImpl<Exec, Scalar, __VA_ARGS__>::mark_stale();                   \
  extern template void DensePlanImpl<Exec, Scalar, __VA_ARGS__>::update_values(                  \
      const Exec&, const BlockArrays<Scalar, __VA_ARGS__>&, const std::shared_ptr<const void>&); \
  extern template Report DensePlanImpl<Exec, Scalar, __VA_ARGS__>::report(Op) const;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)
#undef QUINTET_INSTANTIATE

}  // namespace quintet::detail

namespace quintet::detail::spmspv {

template <class Exec, class Ordinal, class Offset>
bool has_empty_row(const Exec& exec, const char* label, const CsrPattern<Ordinal, Offset>& A) {
  return find_first(
             exec, label, A.rows, KOKKOS_LAMBDA(Index row) { return row_length(A, row) == 0; })
      .has_value();
}

/// Waits for `exec`.
template <class Exec, class Ordinal>
bool counts_up(const Exec& exec, const char* label, const Ordinal* indices, Index count) {
  return !find_first(
      exec, label, count, KOKKOS_LAMBDA(Index i) { return indices[i] != i; });
}

template <class Exec, class Ordinal>
void count_up(const Exec& exec, const char* label, Ordinal* indices, Index count) {
  for_each(
      exec, label, count, KOKKOS_LAMBDA(Index i) { indices[i] = static_cast<Ordinal>(i); });
}

/// Makes its plan only once there have been enough such products to show that it will be repaid.
template <class Exec, class Scalar, class Ordinal, class Offset>
class FullProduct {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  /// Returns whether it has taken the product. `rows` is op(A).
  bool multiply(const Exec& exec, const Matrix& rows, const SparseOperands<Scalar, Ordinal>& io) {
    const auto& x = io.x;
    const auto& y = io.y;
    if (rows.pattern.entries < least_full_entries || rows.values == nullptr || x.size != x.length ||
        y.size < y.length || io.mask.element_bytes > 0) {
      return false;
    }
    if (++calls_ == full_calls_before_plan) make_plan(exec, rows);
    if (!plan_ || !counts_up(exec, label, x.indices, x.size)) return false;
    using Memory = typename Exec::memory_space;
    plan_->apply(exec, Scalar(1), Kokkos::View<const Scalar*, Memory>(x.values, x.length),
                 Scalar(0), Kokkos::View<Scalar*, Memory>(y.values, y.length));
    count_up(exec, label, y.indices, y.length);
    *io.y_size = y.length;
    return true;
  }

  void update_values(const Exec& exec, const Matrix& rows) {
    if (plan_) plan_->update_values(exec, wrapped(exec, rows));
  }

  std::size_t bytes() const { return plan_ ? plan_->report().bytes_held : 0; }

 private:
  static constexpr const char* label = "quintet::spmspv::full_product";

  static auto wrapped(const Exec& exec, const Matrix& A) {
    const auto& [rows, cols, entries, offsets, columns] = A.pattern;
    return wrap_csr(exec, rows, cols, entries, offsets, columns, A.values);
  }

  void make_plan(const Exec& exec, const Matrix& rows) {
    if (has_empty_row(exec, label, rows.pattern)) return;  // which y would have no entry for
    SpmvOptions options;
    options.check_matrix = false;
    try {
      plan_.emplace(exec, wrapped(exec, rows), options);
    } catch (const OutOfMemoryError&) {  // NOLINT(bugprone-empty-catch): it goes on pulling
    }
  }

  Index calls_ = 0;
  std::optional<SpmvPlan<Exec, Scalar, Ordinal, Offset>> plan_;
};

}  // namespace quintet::detail::spmspv
