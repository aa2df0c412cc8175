// The one-shot transpose and its plan.
#include <quintet/transpose.hpp>

#include "instances.hpp"
#include "matrix/copies.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/refresh_checks.hpp"
#include "matrix/transpose.hpp"

namespace quintet::detail {
namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
void write_transpose(const Exec& exec, const TransposedPattern<Ordinal, Offset>& transposed,
                     const Scalar* values, bool conjugate,
                     const ResultArrays<Scalar, Ordinal>& result, bool writes_pattern) {
  const auto& pattern = transposed.pattern;
  if (writes_pattern) {
    copy_offsets(exec, "quintet::transpose::offsets", pattern.rows, pattern.offsets,
                 result.offsets);
    copy(exec, "quintet::transpose::columns", pattern.entries, pattern.columns, result.columns);
  }
  gather_values(exec, pattern.entries, transposed.sources, values, result.values, conjugate);
}

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
void transpose_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                    const std::function<ResultArrays<Scalar, Ordinal>(Index)>& result_for,
                    const TransposeOptions& options) {
  public_call("quintet::transpose::once", [&] {
    const Backend backend = resolve_backend<Exec>(Family::matrix, options.backend);
    require_on_device(exec, A);
    const auto pattern = validated(exec, A).pattern;
    Context<Exec> context(exec, backend, options.workspace, nullptr);
    const auto transposed = transpose_pattern(context, pattern);
    write_transpose(exec, transposed, A.values, options.conjugate, result_for(pattern.entries),
                    true);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
struct TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::State : PlanState<Exec> {
  State(const Exec& exec, const Matrix& A, const TransposeOptions& options)
      : PlanState<Exec>(exec, Family::matrix, options.backend), conjugate(options.conjugate) {
    require_on_device(exec, A);
    const PatternFacts facts = inspect_pattern(exec, A.pattern);
    const auto pattern = trimmed(A, facts.entries).pattern;
    size = size_of(pattern);
    pattern_hash = facts.hash;
    Context<Exec> context(exec, this->backend, options.workspace, &this->memory);
    transposed = transpose_pattern(context, pattern);
    if (!options.check_matrix) return;
    const MatrixWords result = words_of(transposed.pattern);
    checks.emplace(exec, *this, std::initializer_list<MatrixWords>{words_of(pattern)}, result);
    checks->record_result(exec, result, ResultSource::plan);
  }

  bool conjugate;
  MatrixSize size = {};
  std::uint64_t pattern_hash = 0;
  TransposedPattern<Ordinal, Offset> transposed = {};
  std::optional<RefreshChecks<Exec>> checks;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::TransposePlanImpl(const Exec& exec,
                                                                    const Matrix& A,
                                                                    const TransposeOptions& options)
    : state_(build_plan<State>("quintet::transpose::plan", exec, A, options)) {}

template <class Exec, class Scalar, class Ordinal, class Offset>
Index TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::entries() const {
  return state_->size.entries;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::run(
    const Exec& exec, const Matrix& A, const ResultArrays<Scalar, Ordinal>& result,
    bool writes_pattern) const {
  use_plan("quintet::transpose::apply", exec, state_, [&](State& plan) {
    const Matrix from = of_planned_size(exec, plan.size, A, "the matrix");
    const auto to =
        checked_result(exec, size_of(plan.transposed.pattern), result, writes_pattern, from);
    if (plan.checks && !Device<Exec>::is_capturing(exec)) {
      const MatrixWords words = words_of(to);
      plan.checks->compare(exec, plan.checks->comparisons({words_of(from.pattern)},
                                                          writes_pattern ? nullptr : &words));
    }
    write_transpose(exec, plan.transposed, from.values, plan.conjugate, to, writes_pattern);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::check(const Exec& exec) const {
  check_plan(exec, state_);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec,
                                                                const Matrix& A) const {
  require_pattern(exec, state_->size, state_->pattern_hash, A.pattern, "the matrix");
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                 \
  template class TransposePlanImpl<Exec, Scalar, Ordinal, Offset>;                         \
  template void transpose_once(const Exec&, const CsrArrays<Scalar, Ordinal, Offset>&,     \
                               const std::function<ResultArrays<Scalar, Ordinal>(Index)>&, \
                               const TransposeOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
