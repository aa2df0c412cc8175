#include <quintet/transpose.hpp>

#include "matrix/copies.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/refresh_checks.hpp"
#include "matrix/transpose.hpp"
#include "instances.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
struct TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::State {
  MatrixSize size;
  std::uint64_t pattern_hash;
  int device;
  bool conjugate;
  std::optional<Workspace> workspace = std::nullopt;  // that holds the pattern, or else:
  PlanMemory storage = {};
  TransposedPattern<Ordinal, Offset> transposed = {};
  std::unique_ptr<RefreshChecks<Exec>> checks = nullptr;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::TransposePlanImpl(const Exec& exec, const Matrix& A,
                                                                const TransposeOptions& options,
                                                                bool lasts) {
  constexpr const char* label = "quintet::transpose::plan";
  public_call(label, [&] {
    to_string(options.backend);  // refuses a value that is no Backend
    const Backend backend = resolve_backend<Exec>(options.backend);
    require_on_device(exec, A);
    const PatternFacts facts = inspect_pattern(exec, A.pattern);
    const auto pattern = trimmed(A, facts.entries).pattern;
    const auto state = std::make_shared<State>(
        State{size_of(pattern), facts.hash, Device<Exec>::id(exec), options.conjugate});
    const Workspace workspace = options.workspace.value_or(Workspace());
    if (!lasts) state->workspace = workspace;
    Context<Exec> context(exec, backend, workspace, lasts ? &state->storage : nullptr);
    state->transposed = transpose_pattern(context, pattern);
    if (lasts && options.check_matrix) {
      const MatrixWords result = words_of(state->transposed.pattern);
      state->checks.reset(new RefreshChecks<Exec>(exec, backend, {words_of(pattern)}, result));
      state->checks->record_result(exec, result, ResultSource::plan);
    }
    if (lasts) fence(exec, label);  // frees the workspace for a call on any instance
    state_ = state;
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Index TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::entries() const {
  return built(state_).size.entries;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::run(
    const Exec& exec, const Matrix& A, const ResultArrays<Scalar, Ordinal>& result,
    bool writes_pattern) const {
  public_call("quintet::transpose::apply", [&] {
    const State& plan = built(state_);
    const auto& pattern = plan.transposed.pattern;
    require_device(exec, plan.device);
    if (plan.checks) plan.checks->throw_if_fault();
    const Matrix from = of_planned_size(exec, plan.size, A, "the matrix");
    const auto to = checked_result(exec, size_of(pattern), result, writes_pattern, from);
    if (plan.checks && !Device<Exec>::is_capturing(exec)) {
      const MatrixWords words = words_of(to);
      plan.checks->compare(exec, {words_of(from.pattern)}, writes_pattern ? nullptr : &words);
    }
    if (writes_pattern) {
      copy_offsets(exec, "quintet::transpose::offsets", pattern.rows, pattern.offsets, to.offsets);
      copy(exec, "quintet::transpose::columns", pattern.entries, pattern.columns, to.columns);
    }
    gather_values(exec, pattern.entries, plan.transposed.sources, from.values, to.values,
                  plan.conjugate);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::check(const Exec& exec) const {
  wait_and_throw(exec, built(state_).device, state_->checks.get());
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec,
                                                              const Matrix& A) const {
  require_pattern(exec, built(state_).size, built(state_).pattern_hash, A.pattern, "the matrix");
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class TransposePlanImpl<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
