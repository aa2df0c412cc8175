// The one-shot product.
#include <quintet/spgemm.hpp>

#include "instances.hpp"
#include "matrix/copies.hpp"
#include "matrix/plan_checks.hpp"
#include "spgemm/phases.hpp"

namespace quintet::detail {
namespace spgemm {
namespace {

/// A one-shot call's C, from the caller's `result_for`.
template <class Exec, class Scalar, class Ordinal, class Offset>
ResultArrays<Scalar, Ordinal> allocate_result(const Exec& exec, const Problem& problem,
                                              const Factors<Scalar, Ordinal, Offset>& factors,
                                              const ResultFor<Scalar, Ordinal>& result_for,
                                              Index entries) {
  const Region region("quintet::spgemm::allocate");
  return checked_result(exec, {problem.A.rows, problem.B.cols, entries}, result_for(entries), true,
                        trimmed(factors.A, problem.A.entries),
                        trimmed(factors.B, problem.B.entries));
}

/// A one-shot call's numeric phase, which writes one batch of C from `first_entry` on.
template <class Exec, class Scalar, class Ordinal, class Offset>
void numeric_phase(Context<Exec>& context, const Problem& problem,
                   const Factors<Scalar, Ordinal, Offset>& factors,
                   Symbolic<Exec, Ordinal, Offset>& symbolic, Index first_entry,
                   const ResultArrays<Scalar, Ordinal>& C) {
  const Region region(numeric_label);
  const Batch<Ordinal> batch = symbolic.prepare_numeric(first_entry, C.offsets);
  auto* tables = context.template temporary<std::byte>(table_bytes_of(batch.numeric));
  run_numeric(context.exec, problem, factors, batch, tables, C, true);
}

/// A one-shot product of several batches, or of none. The workspace holds one batch at a time, and
/// C cannot be allocated until all are counted, so the symbolic phase runs twice.
template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply_in_batches(const Exec& exec, Problem& problem,
                         const Factors<Scalar, Ordinal, Offset>& factors,
                         const ResultFor<Scalar, Ordinal>& result_for, const Workspace& workspace) {
  const Index entries = for_each_batch(exec, problem, factors.patterns(), workspace, nullptr,
                                       [](const auto&... /*batch*/) {});
  const auto C = allocate_result(exec, problem, factors, result_for, entries);
  if (problem.A.rows == 0) copy_offsets<Exec, int>(exec, offsets_label, 0, nullptr, C.offsets);
  for_each_batch(exec, problem, factors.patterns(), workspace, nullptr,
                 [&](Context<Exec>& context, auto& symbolic, Index first_entry) {
                   numeric_phase(context, problem, factors, symbolic, first_entry, C);
                 });
}

}  // namespace
}  // namespace spgemm

template <class Exec, class Scalar, class Ordinal, class Offset>
void spgemm_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const CsrArrays<Scalar, Ordinal, Offset>& B,
                 const ResultFor<Scalar, Ordinal>& result_for, Index most_entries,
                 const SpgemmOptions& options) {
  using namespace spgemm;
  using Rows = Symbolic<Exec, Ordinal, Offset>;
  public_call("quintet::spgemm::once", [&] {
    const Factors<Scalar, Ordinal, Offset> factors = {A, B};
    require_on_device(exec, A);
    require_on_device(exec, B);
    Problem problem = Rows::make_problem(exec, factors.patterns(), sizeof(Scalar), options);
    problem.most_entries = most_entries;
    if (problem.A.rows == 0 || Rows::batch_rows(exec, problem, 0) < problem.A.rows) {
      return multiply_in_batches(exec, problem, factors, result_for,
                                 options.workspace.value_or(Workspace()));
    }

    Context<Exec> context(exec, problem.machine.backend, options.workspace, nullptr);
    Rows symbolic(context, problem, factors.patterns(), 0);
    const Index entries = symbolic.count_entries();
    const auto C = allocate_result(exec, problem, factors, result_for, entries);
    numeric_phase(context, problem, factors, symbolic, 0, C);
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                          \
  template void spgemm_once(const Exec&, const CsrArrays<Scalar, Ordinal, Offset>&, \
                            const CsrArrays<Scalar, Ordinal, Offset>&,              \
                            const ResultFor<Scalar, Ordinal>&, Index, const SpgemmOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
