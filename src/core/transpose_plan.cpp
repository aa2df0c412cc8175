#include <quintet/transpose.hpp>

#include "core/offsets.hpp"
#include "core/plan_checks.hpp"
#include "core/profiling.hpp"
#include "core/transpose.hpp"
#include "instances.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
struct TransposeEngine<Exec, Scalar, Ordinal, Offset>::State {
  MatrixSize size;
  std::uint64_t pattern_hash;
  int device;
  bool conjugate;
  std::optional<Workspace> workspace = std::nullopt;  // that holds the pattern, or else:
  Storage storage = {};
  TransposedPattern<Ordinal, Offset> transposed = {};
};

template <class Exec, class Scalar, class Ordinal, class Offset>
TransposeEngine<Exec, Scalar, Ordinal, Offset>::TransposeEngine(const Exec& exec, const Matrix& A,
                                                                const TransposeOptions& options,
                                                                bool lasts) {
  constexpr const char* label = "quintet::transpose::plan";
  const Region region(label);
  to_string(options.backend);  // refuses a value that is no Backend
  const Backend backend = resolve_backend<Exec>(options.backend);
  require_on_device(exec, A);
  const auto state =
      std::make_shared<State>(State{size_of(A.pattern), validate_pattern(exec, A.pattern),
                                    Device<Exec>::id(exec), options.conjugate});
  const Workspace workspace = options.workspace.value_or(Workspace());
  if (!lasts) state->workspace = workspace;
  Context<Exec> context(exec, backend, workspace, lasts ? &state->storage : nullptr);
  state->transposed = transpose_pattern(context, A.pattern);
  if (lasts) wait_for(exec, label);  // frees the workspace for a call on any instance
  state_ = state;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposeEngine<Exec, Scalar, Ordinal, Offset>::run(
    const Exec& exec, const Matrix& A, const ResultArrays<Scalar, Ordinal>& result,
    bool writes_pattern) const {
  const Region region("quintet::transpose::apply");
  const State& plan = built(state_);
  const auto& [pattern, sources] = plan.transposed;
  require_device(exec, plan.device);
  require_size(plan.size, size_of(A.pattern), "the matrix");
  require_on_device(exec, A);
  require_result(exec, size_of(pattern), result, writes_pattern, A);
  if (writes_pattern) {
    copy_offsets(exec, "quintet::transpose::offsets", pattern.rows, pattern.offsets,
                 result.offsets);
    copy(exec, "quintet::transpose::columns", pattern.entries, pattern.columns, result.columns);
  }
  gather_values(exec, pattern.entries, sources, A.values, result.values, plan.conjugate);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposeEngine<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec,
                                                              const Matrix& A) const {
  require_pattern(exec, built(state_).size, built(state_).pattern_hash, A.pattern, "the matrix");
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class TransposeEngine<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
