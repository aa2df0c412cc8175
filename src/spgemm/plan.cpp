// The one-shot product and the plan.
#include <quintet/spgemm.hpp>

#include "matrix/copies.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/refresh_checks.hpp"
#include "runtime/report.hpp"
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

/// For a C that no call of the plan has filled, so that only its row offsets are known. Its rows
/// must have those, and columns that rise within range.
template <class Exec, class Scalar, class Ordinal>
void check_foreign_result(const Exec& exec, const Index* offsets,
                          const ResultArrays<Scalar, Ordinal>& C, FaultSink faults) {
  for_each(
      exec, "quintet::spgemm::check_result", C.rows, KOKKOS_LAMBDA(Index row) {
        bool is_sound = offset_at(C.offsets, row) == offsets[row] &&
                        offset_at(C.offsets, row + 1) == offsets[row + 1];
        Index last = -1;
        for (Index k = offsets[row]; k < offsets[row + 1] && is_sound; ++k) {
          is_sound = C.columns[k] > last && C.columns[k] < C.cols;
          last = C.columns[k];
        }
        if (!is_sound)
          report(faults, FaultKind::changed_pattern, static_cast<Index>(MatrixRole::result));
      });
  if constexpr (is_host<Exec>) fence(exec, "quintet::spgemm::check_result");
}

}  // namespace
}  // namespace spgemm

template <class Exec, class Scalar, class Ordinal, class Offset>
void spgemm_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const CsrArrays<Scalar, Ordinal, Offset>& B,
                 const std::function<ResultArrays<Scalar, Ordinal>(Index)>& result_for,
                 Index most_entries, const SpgemmOptions& options) {
  using namespace spgemm;
  using Rows = Analysis<Exec, Ordinal, Offset>;
  public_call("quintet::spgemm::once", [&] {
    const Factors<Scalar, Ordinal, Offset> factors = {A, B};
    require_on_device(exec, A);
    require_on_device(exec, B);
    Problem problem = Rows::pose(exec, factors.patterns(), sizeof(Scalar), options);
    problem.most_entries = most_entries;
    const Workspace workspace = options.workspace.value_or(Workspace());

    std::optional<ResultArrays<Scalar, Ordinal>> C;
    const auto allocate = [&](Index entries) {
      C = checked_result(exec, {problem.A.rows, problem.B.cols, entries}, result_for(entries), true,
                         trimmed(A, problem.A.entries), trimmed(B, problem.B.entries));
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
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
struct SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::State {
  SpgemmOptions options;  // whose profile the problem refers to
  spgemm::Problem problem = {};
  int device = 0;
  std::uint64_t a_hash = 0;
  std::uint64_t b_hash = 0;
  Index entries = 0;
  double seconds = 0;

  PlanMemory storage = {};
  Index* offsets = nullptr;
  std::byte* tables = nullptr;
  std::vector<spgemm::Batch<Ordinal>> batches = {};
  std::vector<spgemm::Bins> bins = {};
  std::unique_ptr<RefreshChecks<Exec>> checks = nullptr;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::SpgemmPlanImpl(const Exec& exec, const Matrix& A,
                                                          const Matrix& B,
                                                          const SpgemmOptions& options) {
  using namespace spgemm;
  using Rows = Analysis<Exec, Ordinal, Offset>;
  constexpr const char* label = "quintet::spgemm::plan";
  public_call(label, [&] {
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
    std::tie(plan->offsets, order) = keeper.template persistent_together<Index, Ordinal>(
        "quintet::spgemm::rows", rows == 0 ? 0 : rows + 1, rows);
    Index table_bytes = 0;
    plan->entries = for_each_batch(
        exec, plan->problem, patterns, workspace, order,
        [&](Context<Exec>& /*context*/, Rows& counted, Index before, Index /*entries*/) {
          plan->batches.push_back(counted.finish(before, {plan->offsets, true}));
          plan->bins.push_back(counted.bins());
          table_bytes = max(table_bytes, table_bytes_of(plan->batches.back().filling));
        });
    plan->tables = keeper.template persistent<std::byte>("quintet::spgemm::tables", table_bytes);
    const auto a = trimmed(A, plan->problem.A.entries).pattern;
    const auto b = trimmed(B, plan->problem.B.entries).pattern;
    if (options.check_matrix) {
      plan->checks.reset(new RefreshChecks<Exec>(exec, plan->problem.machine.backend,
                                                 {words_of(a), words_of(b)},
                                                 {.rows = rows, .entries = plan->entries}));
    }
    plan->a_hash = inspect_pattern(exec, a).hash;
    plan->b_hash = inspect_pattern(exec, b).hash;
    fence(exec, label);  // frees the workspace for a call on any instance
    plan->seconds = timer.seconds();
    state_ = plan;
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
auto SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::result_size() const -> Result {
  const State& plan = built(state_);
  return {plan.problem.A.rows, plan.problem.B.cols, plan.entries, {}};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
auto SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::checked_operands(const Exec& exec,
                                                                   const Matrix& A,
                                                                   const Matrix& B) const
    -> std::pair<Matrix, Matrix> {
  const State& plan = built(state_);
  require_device(exec, plan.device);
  if (plan.checks) plan.checks->throw_if_fault();
  return {of_planned_size(exec, plan.problem.A, A, "A"),
          of_planned_size(exec, plan.problem.B, B, "B")};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::run(const Exec& exec, const Matrix& A,
                                                      const Matrix& B, const Result& C,
                                                      bool writes_pattern) const {
  public_call("quintet::spgemm::multiply", [&] {
    const std::pair<Matrix, Matrix> factors = checked_operands(exec, A, B);
    const Matrix& a = factors.first;
    const Matrix& b = factors.second;
    const Result c = checked_result(exec, size_of(result_size()), C, writes_pattern, a, b);
    const State& plan = *state_;
    RefreshChecks<Exec>* checks = Device<Exec>::is_capturing(exec) ? nullptr : plan.checks.get();
    const MatrixWords result = words_of(c);
    const auto compare = [&](bool may_overlap) {
      if (checks == nullptr) return;
      if (!writes_pattern && !checks->knows_result()) {
        spgemm::check_foreign_result(exec, plan.offsets, c, checks->sink());
      }
      checks->compare(exec, {words_of(a.pattern), words_of(b.pattern)},
                      writes_pattern ? nullptr : &result, may_overlap);
    };

    // A host refuses before it writes. A GPU compares while the last numeric launch drains.
    if constexpr (is_host<Exec>) compare(false);
    if (writes_pattern) copy_offsets(exec, spgemm::offsets_label, c.rows, plan.offsets, c.offsets);
    Result bounded = c;
    bounded.offsets = {plan.offsets, true};
    for (const auto& batch : plan.batches) {
      spgemm::fill_batch<Exec, Scalar, Ordinal, Offset>(exec, plan.problem, {a, b}, batch,
                                                        plan.tables, bounded, writes_pattern);
    }
    if constexpr (!is_host<Exec>) compare(!plan.batches.empty());
    if (checks == nullptr) return;
    constexpr auto filled = is_host<Exec> ? ResultSource::plan : ResultSource::unchecked_fill;
    checks->record_result(exec, result, writes_pattern ? filled : ResultSource::caller);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::check(const Exec& exec) const {
  wait_and_throw(exec, built(state_).device, state_->checks.get());
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec, const Matrix& A,
                                                           const Matrix& B) const {
  const State& plan = built(state_);
  require_pattern(exec, plan.problem.A, plan.a_hash, A.pattern, "A");
  require_pattern(exec, plan.problem.B, plan.b_hash, B.pattern, "B");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Report SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::report() const {
  const State& plan = built(state_);
  Report report = start_report("spgemm", Exec::name(), *plan.problem.profile,
                               plan.problem.machine.backend, plan.seconds, plan.storage.bytes());
  spgemm::explain(report, plan.problem, plan.bins);
  return report;
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                     \
  template class SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>;                                  \
  template void spgemm_once(const Exec&, const CsrArrays<Scalar, Ordinal, Offset>&,            \
                            const CsrArrays<Scalar, Ordinal, Offset>&,                         \
                            const std::function<ResultArrays<Scalar, Ordinal>(Index)>&, Index, \
                            const SpgemmOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
