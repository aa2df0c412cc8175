// The one-shot product and the plan.
#include <quintet/spgemm.hpp>

#include "core/offsets.hpp"
#include "core/plan_checks.hpp"
#include "core/profiling.hpp"
#include "core/report.hpp"
#include "instances.hpp"
#include "spgemm/analysis.hpp"
#include "spgemm/launches.hpp"
#include "spgemm/model/decision.hpp"

namespace quintet::detail {
namespace spgemm {
namespace {

constexpr const char* offsets_label = "quintet::spgemm::offsets";

/// Calls use(context, analysis, entries before, entries so far) for each batch, once it is counted.
/// Returns C's entries.
template <class Exec, class Ordinal, class Offset, class Use>
Index for_each_batch(const Exec& exec, Problem& problem,
                     const Factors<NoValue, Ordinal, Offset>& factors, const Workspace& workspace,
                     Ordinal* order, const Use& use) {
  Index entries = 0;
  for (Index row = 0; row < problem.A.rows;) {
    Context<Exec> context(exec, problem.machine.backend, workspace, nullptr);
    Analysis<Exec, Ordinal, Offset> analysis(context, problem, factors, row, order);
    const Index before = std::exchange(entries, entries + analysis.count());
    use(context, analysis, before, entries);
    row += analysis.rows();
  }
  return entries;
}

/// `C` has the offsets that the batch's analysis wrote.
template <class Exec, class Scalar, class Ordinal, class Offset>
void fill_batch(const Exec& exec, const Problem& problem,
                const Factors<Scalar, Ordinal, Offset>& factors, const Batch<Ordinal>& batch,
                std::byte* tables, const ResultArrays<Scalar, Ordinal>& C, bool writes_columns) {
  run_launches(exec, problem.machine.backend, batch.filling,
               Job<Scalar, Ordinal, Offset>{.factors = factors,
                                            .band = problem.band,
                                            .shape = {},
                                            .first_row = batch.first_row,
                                            .order = batch.order,
                                            .tables = tables,
                                            .offsets = C.offsets,
                                            .columns = C.columns,
                                            .values = C.values,
                                            .writes_columns = writes_columns});
}

}  // namespace
}  // namespace spgemm

template <class Exec, class Scalar, class Ordinal, class Offset>
void spgemm_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const CsrArrays<Scalar, Ordinal, Offset>& B,
                 const std::function<ResultArrays<Scalar, Ordinal>(Index)>& result_for,
                 const SpgemmOptions& options) {
  using namespace spgemm;
  using Rows = Analysis<Exec, Ordinal, Offset>;
  const Region region("quintet::spgemm::once");
  const Factors<Scalar, Ordinal, Offset> factors = {A, B};
  require_on_device(exec, A);
  require_on_device(exec, B);
  Problem problem = Rows::pose(exec, factors.patterns(), sizeof(Scalar), options);
  const Workspace workspace = options.workspace.value_or(Workspace());

  std::optional<ResultArrays<Scalar, Ordinal>> C;
  const auto allocate = [&](Index entries) {
    C = result_for(entries);
    require_result(exec, {problem.A.rows, problem.B.cols, entries}, *C, true, A, B);
    if (problem.A.rows == 0) copy_offsets<Exec, int>(exec, offsets_label, 0, nullptr, C->offsets);
  };
  // Of several batches none can be kept until C's size is known, so those are counted twice.
  const auto fill = [&](Context<Exec>& context, Rows& rows, Index before, Index entries) {
    if (rows.rows() == problem.A.rows) allocate(entries);
    if (!C) return;
    const Batch<Ordinal> batch = rows.finish(before, C->offsets);
    auto* tables = context.template temporary<std::byte>(table_bytes_of(batch.filling));
    fill_batch(exec, problem, factors, batch, tables, *C, true);
  };
  const auto run = [&] {
    return for_each_batch<Exec, Ordinal>(exec, problem, factors.patterns(), workspace, nullptr,
                                         fill);
  };
  const Index entries = run();
  if (C) return;
  allocate(entries);
  run();
}

template <class Exec, class Scalar, class Ordinal, class Offset>
struct SpgemmEngine<Exec, Scalar, Ordinal, Offset>::State {
  SpgemmOptions options;  // whose profile the problem refers to
  spgemm::Problem problem = {};
  int device = 0;
  std::uint64_t a_hash = 0;
  std::uint64_t b_hash = 0;
  Index entries = 0;
  double seconds = 0;

  Storage storage = {};
  Index* offsets = nullptr;
  std::byte* tables = nullptr;
  std::vector<spgemm::Batch<Ordinal>> batches = {};
  std::vector<spgemm::Bins> bins = {};
};

template <class Exec, class Scalar, class Ordinal, class Offset>
SpgemmEngine<Exec, Scalar, Ordinal, Offset>::SpgemmEngine(const Exec& exec, const Matrix& A,
                                                          const Matrix& B,
                                                          const SpgemmOptions& options) {
  using namespace spgemm;
  using Rows = Analysis<Exec, Ordinal, Offset>;
  constexpr const char* label = "quintet::spgemm::plan";
  const Region region(label);
  const Kokkos::Timer timer;
  const auto patterns = Factors<Scalar, Ordinal, Offset>{A, B}.patterns();
  require_on_device(exec, A);
  require_on_device(exec, B);
  const auto plan = std::make_shared<State>(State{options});
  const Workspace workspace = std::exchange(plan->options.workspace, {}).value_or(Workspace());
  plan->problem = Rows::pose(exec, patterns, sizeof(Scalar), plan->options);
  plan->device = Device<Exec>::id(exec);

  const Index rows = A.pattern.rows;
  Context<Exec> keeper(exec, plan->problem.machine.backend, workspace, &plan->storage);
  Ordinal* order = nullptr;
  std::tie(plan->offsets, order) = keeper.template lasting_together<Index, Ordinal>(
      "quintet::spgemm::rows", rows == 0 ? 0 : rows + 1, rows);
  Index table_bytes = 0;
  plan->entries = for_each_batch(
      exec, plan->problem, patterns, workspace, order,
      [&](Context<Exec>& /*context*/, Rows& counted, Index before, Index /*entries*/) {
        plan->batches.push_back(counted.finish(before, {plan->offsets, true}));
        plan->bins.push_back(counted.bins());
        table_bytes = larger(table_bytes, table_bytes_of(plan->batches.back().filling));
      });
  plan->tables = keeper.template lasting<std::byte>("quintet::spgemm::tables", table_bytes);
  // These wait, which also frees the workspace for a call on any instance.
  plan->a_hash = validate_pattern(exec, A.pattern);
  plan->b_hash = validate_pattern(exec, B.pattern);
  plan->seconds = timer.seconds();
  state_ = plan;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
auto SpgemmEngine<Exec, Scalar, Ordinal, Offset>::result_size() const -> Result {
  const State& plan = built(state_);
  return {plan.problem.A.rows, plan.problem.B.cols, plan.entries, {}};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmEngine<Exec, Scalar, Ordinal, Offset>::require_operands(const Exec& exec,
                                                                   const Matrix& A,
                                                                   const Matrix& B) const {
  const State& plan = built(state_);
  require_device(exec, plan.device);
  require_size(plan.problem.A, size_of(A.pattern), "A");
  require_size(plan.problem.B, size_of(B.pattern), "B");
  require_on_device(exec, A);
  require_on_device(exec, B);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmEngine<Exec, Scalar, Ordinal, Offset>::run(const Exec& exec, const Matrix& A,
                                                      const Matrix& B, const Result& C,
                                                      bool writes_pattern) const {
  const Region region("quintet::spgemm::multiply");
  require_operands(exec, A, B);
  require_result(exec, size_of(result_size()), C, writes_pattern, A, B);
  const State& plan = *state_;
  if (writes_pattern) copy_offsets(exec, spgemm::offsets_label, C.rows, plan.offsets, C.offsets);
  Result bounded = C;
  bounded.offsets = {plan.offsets, true};
  for (const auto& batch : plan.batches) {
    spgemm::fill_batch<Exec, Scalar, Ordinal, Offset>(exec, plan.problem, {A, B}, batch,
                                                      plan.tables, bounded, writes_pattern);
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmEngine<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec, const Matrix& A,
                                                           const Matrix& B) const {
  const State& plan = built(state_);
  require_pattern(exec, plan.problem.A, plan.a_hash, A.pattern, "A");
  require_pattern(exec, plan.problem.B, plan.b_hash, B.pattern, "B");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Report SpgemmEngine<Exec, Scalar, Ordinal, Offset>::report() const {
  const State& plan = built(state_);
  Report report = start_report("spgemm", Exec::name(), *plan.problem.profile,
                               plan.problem.machine.backend, plan.seconds, plan.storage.bytes());
  spgemm::explain(report, plan.problem, plan.bins);
  return report;
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                              \
  template class SpgemmEngine<Exec, Scalar, Ordinal, Offset>;                           \
  template void spgemm_once(const Exec&, const CsrArrays<Scalar, Ordinal, Offset>&,     \
                            const CsrArrays<Scalar, Ordinal, Offset>&,                  \
                            const std::function<ResultArrays<Scalar, Ordinal>(Index)>&, \
                            const SpgemmOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
