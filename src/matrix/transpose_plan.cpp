// The one-shot transpose and its plan.
#include <quintet/transpose.hpp>

#include "instances.hpp"
#include "matrix/sum_plan.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
void transpose_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                    const ResultFor<Scalar, Ordinal>& result_for, const TransposeOptions& options) {
  public_call("quintet::transpose::once", [&] {
    const Backend backend = resolve_backend<Exec>(Family::matrix, options.backend);
    KnownPattern known;
    const auto sound = known.learn(exec, A);
    Context<Exec> context(exec, backend, options.workspace, nullptr);
    write_transpose(context, sound, known.longest_row, options.conjugate,
                    result_for(sound.pattern.entries));
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
struct TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::State
    : SumPlanState<Exec, Ordinal, Offset> {
  State(const Exec& exec, const Matrix& A, const TransposeOptions& options)
      : SumPlanState<Exec, Ordinal, Offset>(exec, options.backend), conjugate(options.conjugate) {
    const auto pattern = known.learn(exec, A).pattern;
    Context<Exec> context(exec, this->backend, options.workspace, &this->memory);
    const auto transposed = transpose_pattern(context, pattern);
    this->keep(exec, {transposed.pattern, transposed.sources, pattern.entries}, {words_of(pattern)},
               options.check_matrix);
  }

  bool conjugate;
  KnownPattern known;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::TransposePlanImpl(const Exec& exec,
                                                                    const Matrix& A,
                                                                    const TransposeOptions& options)
    : state_(build_plan<State>("quintet::transpose::plan", exec, A, options)) {}

template <class Exec, class Scalar, class Ordinal, class Offset>
Index TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::entries() const {
  return state_->known.size.entries;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::run(
    const Exec& exec, const Matrix& A, const ResultArrays<Scalar, Ordinal>& result,
    bool writes_pattern) const {
  use_plan("quintet::transpose::apply", exec, state_, [&](State& plan) {
    const Matrix from = of_planned_size(exec, plan.known.size, A, "the matrix");
    plan.write(exec, {words_of(from.pattern)}, Summands<Scalar>{from.values, plan.conjugate},
               checked_result(exec, plan.result_size(), result, writes_pattern, from),
               writes_pattern);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::check(const Exec& exec) const {
  check_plan(exec, state_);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void TransposePlanImpl<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec,
                                                                const Matrix& A) const {
  state_->known.require(exec, A, "the matrix");
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                             \
  template class TransposePlanImpl<Exec, Scalar, Ordinal, Offset>;                     \
  template void transpose_once(const Exec&, const CsrArrays<Scalar, Ordinal, Offset>&, \
                               const ResultFor<Scalar, Ordinal>&, const TransposeOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
