// The one-shot product and the plan.
#include <quintet/spgemm.hpp>

#include "instances.hpp"
#include "matrix/copies.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/refresh_checks.hpp"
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
    Symbolic<Exec, Ordinal, Offset> rows(context, problem, factors, row, order);
    const Index before = std::exchange(entries, entries + rows.count());
    use(context, rows, before, entries);
    row += rows.rows();
  }
  return entries;
}

/// `C` has the offsets that the batch's analysis wrote.
template <class Exec, class Scalar, class Ordinal, class Offset>
void numeric_batch(const Exec& exec, const Problem& problem,
                   const Factors<Scalar, Ordinal, Offset>& factors, const Batch<Ordinal>& batch,
                   std::byte* tables, const ResultArrays<Scalar, Ordinal>& C, bool writes_columns,
                   ChecksumJobs* pending_checks = nullptr) {
  run_launches(exec, problem.machine.backend, batch.numeric,
               Job<Scalar, Ordinal, Offset>{.factors = factors,
                                            .band = problem.band,
                                            .shape = {},
                                            .first_row = batch.first_row,
                                            .order = batch.order,
                                            .tables = tables,
                                            .offsets = C.offsets,
                                            .columns = C.columns,
                                            .values = C.values,
                                            .writes_columns = writes_columns,
                                            .pending_checks = pending_checks});
}

/// For a C that no call of the plan has filled, so that only its row offsets are known. Its rows
/// must have those, and columns that rise within range.
template <class Exec, class Scalar, class Ordinal>
void check_foreign_result(const Exec& exec, const Index* offsets,
                          const ResultArrays<Scalar, Ordinal>& C, FaultSink faults) {
  for_each(
      exec, "quintet::spgemm::check_result", C.rows, KOKKOS_LAMBDA(Index row) {
        bool is_valid = offset_at(C.offsets, row) == offsets[row] &&
                        offset_at(C.offsets, row + 1) == offsets[row + 1];
        Index last = -1;
        for (Index k = offsets[row]; k < offsets[row + 1] && is_valid; ++k) {
          is_valid = C.columns[k] > last && C.columns[k] < C.cols;
          last = C.columns[k];
        }
        if (!is_valid)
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
  using Rows = Symbolic<Exec, Ordinal, Offset>;
  public_call("quintet::spgemm::once", [&] {
    const Factors<Scalar, Ordinal, Offset> factors = {A, B};
    require_on_device(exec, A);
    require_on_device(exec, B);
    Problem problem = Rows::make_problem(exec, factors.patterns(), sizeof(Scalar), options);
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
      auto* tables = context.template temporary<std::byte>(table_bytes_of(batch.numeric));
      numeric_batch(exec, problem, factors, batch, tables, *C, true);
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
struct SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::State : PlanState<Exec> {
  State(const Exec& exec, const Matrix& A, const Matrix& B, const SpgemmOptions& given)
      : PlanState<Exec>(exec, Family::spgemm, given.backend), options(given) {
    using namespace spgemm;
    using Rows = Symbolic<Exec, Ordinal, Offset>;
    const auto patterns = Factors<Scalar, Ordinal, Offset>{A, B}.patterns();
    require_on_device(exec, A);
    require_on_device(exec, B);
    const Workspace workspace = std::exchange(options.workspace, {}).value_or(Workspace());
    problem = Rows::make_problem(exec, patterns, sizeof(Scalar), options);

    const Index rows = A.pattern.rows;
    Context<Exec> context(exec, this->backend, workspace, &this->memory);
    Ordinal* order = nullptr;
    std::tie(offsets, order) = context.template persistent_together<Index, Ordinal>(
        "quintet::spgemm::rows", rows == 0 ? 0 : rows + 1, rows);
    Index table_bytes = 0;
    entries = for_each_batch(
        exec, problem, patterns, workspace, order,
        [&](Context<Exec>& /*context*/, Rows& counted, Index before, Index /*entries*/) {
          batches.push_back(counted.finish(before, {offsets, true}));
          bins.push_back(counted.bins());
          table_bytes = max(table_bytes, table_bytes_of(batches.back().numeric));
        });
    tables = context.template persistent<std::byte>("quintet::spgemm::tables", table_bytes);
    const auto a = trimmed(A, problem.A.entries).pattern;
    const auto b = trimmed(B, problem.B.entries).pattern;
    if (options.check_matrix) {
      checks.emplace(exec, *this, std::initializer_list<MatrixWords>{words_of(a), words_of(b)},
                     MatrixWords{.rows = rows, .entries = entries});
    }
    a_hash = inspect_pattern(exec, a).hash;
    b_hash = inspect_pattern(exec, b).hash;
  }

  SpgemmOptions options;  // whose profile the problem refers to
  spgemm::Problem problem = {};
  std::uint64_t a_hash = 0;
  std::uint64_t b_hash = 0;
  Index entries = 0;
  Index* offsets = nullptr;
  std::byte* tables = nullptr;
  std::vector<spgemm::Batch<Ordinal>> batches = {};
  std::vector<spgemm::Bins> bins = {};
  std::optional<RefreshChecks<Exec>> checks;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::SpgemmPlanImpl(const Exec& exec, const Matrix& A,
                                                              const Matrix& B,
                                                              const SpgemmOptions& options)
    : state_(build_plan<State>("quintet::spgemm::plan", exec, A, B, options)) {}

template <class Exec, class Scalar, class Ordinal, class Offset>
auto SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::result_size() const -> Result {
  return {state_->problem.A.rows, state_->problem.B.cols, state_->entries, {}};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::require_operands(const Exec& exec,
                                                                     const Matrix& A,
                                                                     const Matrix& B) const {
  require_device(exec, state_->device);
  of_planned_size(exec, state_->problem.A, A, "A");
  of_planned_size(exec, state_->problem.B, B, "B");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::run(const Exec& exec, const Matrix& A,
                                                        const Matrix& B, const Result& C,
                                                        bool writes_pattern) const {
  use_plan("quintet::spgemm::multiply", exec, state_, [&](State& plan) {
    const Matrix a = of_planned_size(exec, plan.problem.A, A, "A");
    const Matrix b = of_planned_size(exec, plan.problem.B, B, "B");
    const Result c = checked_result(exec, size_of(result_size()), C, writes_pattern, a, b);
    RefreshChecks<Exec>* checks =
        plan.checks && !Device<Exec>::is_capturing(exec) ? &*plan.checks : nullptr;
    const MatrixWords result = words_of(c);
    ChecksumJobs pending = {};
    if (checks != nullptr) {
      if (!writes_pattern && !checks->knows_result()) {
        spgemm::check_foreign_result(exec, plan.offsets, c, plan.faults.sink());
      }
      pending = checks->comparisons({words_of(a.pattern), words_of(b.pattern)},
                                    writes_pattern ? nullptr : &result);
      // A host refuses before it writes. A tuned kernel compares while it multiplies.
      if constexpr (is_host<Exec>) checks->compare(exec, std::exchange(pending, {}));
    }
    if (writes_pattern) copy_offsets(exec, spgemm::offsets_label, c.rows, plan.offsets, c.offsets);
    Result bounded = c;
    bounded.offsets = {plan.offsets, true};
    for (const auto& batch : plan.batches) {
      spgemm::numeric_batch<Exec, Scalar, Ordinal, Offset>(
          exec, plan.problem, {a, b}, batch, plan.tables, bounded, writes_pattern, &pending);
    }
    if (checks == nullptr) return;
    checks->compare(exec, pending);
    constexpr auto filled = is_host<Exec> ? ResultSource::plan : ResultSource::unchecked_fill;
    checks->record_result(exec, result, writes_pattern ? filled : ResultSource::caller);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::check(const Exec& exec) const {
  check_plan(exec, state_);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec, const Matrix& A,
                                                             const Matrix& B) const {
  const State& plan = *state_;
  require_pattern(exec, plan.problem.A, plan.a_hash, A.pattern, "A");
  require_pattern(exec, plan.problem.B, plan.b_hash, B.pattern, "B");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Report SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::report() const {
  const State& plan = *state_;
  Report report = plan.start_report("spgemm", *plan.problem.profile);
  spgemm::explain(report, plan.problem, plan.bins);
  return report;
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                     \
  template class SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>;                                \
  template void spgemm_once(const Exec&, const CsrArrays<Scalar, Ordinal, Offset>&,            \
                            const CsrArrays<Scalar, Ordinal, Offset>&,                         \
                            const std::function<ResultArrays<Scalar, Ordinal>(Index)>&, Index, \
                            const SpgemmOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
