// The one-shot product and the plan.
#include <quintet/detail/timing.hpp>
#include <quintet/spgemm.hpp>

#include "instances.hpp"
#include "matrix/copies.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/refresh_checks.hpp"
#include "spgemm/phases.hpp"

namespace quintet::detail {
namespace spgemm {

/// What a plan keeps of the symbolic phase.
template <class Ordinal>
struct PlannedRows {
  Index entries = 0;
  Index* offsets = nullptr;
  Ordinal* order = nullptr;
  std::vector<Batch<Ordinal>> batches = {};
  std::vector<Bins> bins = {};  // of each batch

  Index table_bytes() const {
    Index most = 0;
    for (const Batch<Ordinal>& batch : batches) most = max(most, table_bytes_of(batch.numeric));
    return most;
  }

  /// Chooses the numeric launches anew, with `algorithm` forced. All batches must be ordered.
  void force(Problem problem, SpgemmAlgorithm algorithm) {
    problem.algorithm = algorithm;
    for (std::size_t i = 0; i < batches.size(); ++i) {
      Batch<Ordinal>& batch = batches[i];
      batch.numeric = choose_launches(problem, Phase::numeric, bins[i]);
      batch.order = batch.numeric.size() == 1 ? nullptr : order + batch.first_row;
    }
  }
};

namespace {

constexpr const char* offsets_label = "quintet::spgemm::offsets";

/// `C` has the offsets that the symbolic phase wrote.
template <class Exec, class Scalar, class Ordinal, class Offset>
void run_numeric(const Exec& exec, const Problem& problem,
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

/// A one-shot call's C, from the caller's `result_for`.
template <class Exec, class Scalar, class Ordinal, class Offset>
ResultArrays<Scalar, Ordinal> allocate_result(
    const Exec& exec, const Problem& problem, const Factors<Scalar, Ordinal, Offset>& factors,
    const std::function<ResultArrays<Scalar, Ordinal>(Index)>& result_for, Index entries) {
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

/// Runs the symbolic phase of each batch, and then use(context, symbolic, the batch's first entry).
/// Returns C's entries.
template <class Exec, class Ordinal, class Offset, class Use>
Index for_each_batch(const Exec& exec, Problem& problem,
                     const Factors<NoValue, Ordinal, Offset>& factors, const Workspace& workspace,
                     std::type_identity_t<Ordinal>* order, const Use& use) {
  Index entries = 0;
  for (Index row = 0; row < problem.A.rows;) {
    Context<Exec> context(exec, problem.machine.backend, workspace, nullptr);
    Symbolic<Exec, Ordinal, Offset> symbolic(context, problem, factors, row, order);
    const Index first_entry = entries;
    entries += symbolic.count_entries();
    use(context, symbolic, first_entry);
    row += symbolic.rows();
  }
  return entries;
}

/// A one-shot product of several batches, or of none. The workspace holds one batch at a time, and
/// C cannot be allocated until all are counted, so the symbolic phase runs twice.
template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply_in_batches(const Exec& exec, Problem& problem,
                         const Factors<Scalar, Ordinal, Offset>& factors,
                         const std::function<ResultArrays<Scalar, Ordinal>(Index)>& result_for,
                         const Workspace& workspace) {
  const Index entries = for_each_batch(exec, problem, factors.patterns(), workspace, nullptr,
                                       [](const auto&... /*batch*/) {});
  const auto C = allocate_result(exec, problem, factors, result_for, entries);
  if (problem.A.rows == 0) copy_offsets<Exec, int>(exec, offsets_label, 0, nullptr, C.offsets);
  for_each_batch(exec, problem, factors.patterns(), workspace, nullptr,
                 [&](Context<Exec>& context, auto& symbolic, Index first_entry) {
                   numeric_phase(context, problem, factors, symbolic, first_entry, C);
                 });
}

/// With `orders_all`, a batch is ordered even if the model gives all its rows to one launch.
template <class Exec, class Ordinal, class Offset>
PlannedRows<Ordinal> plan_rows(Context<Exec>& context, Problem& problem,
                               const Factors<NoValue, Ordinal, Offset>& factors,
                               const Workspace& workspace, bool orders_all) {
  const Index rows = problem.A.rows;
  PlannedRows<Ordinal> planned;
  std::tie(planned.offsets, planned.order) = context.template persistent_together<Index, Ordinal>(
      "quintet::spgemm::rows", rows == 0 ? 0 : rows + 1, rows);
  const auto keep = [&](Context<Exec>& /*context*/, Symbolic<Exec, Ordinal, Offset>& symbolic,
                        Index first_entry) {
    planned.batches.push_back(symbolic.prepare_numeric(first_entry, {planned.offsets, true}));
    planned.bins.push_back(symbolic.bins());
    if (orders_all) symbolic.order_rows();
  };
  planned.entries = for_each_batch(context.exec, problem, factors, workspace, planned.order, keep);
  return planned;
}

/// The seconds of one call of numeric reuse, into a C of its own.
template <class Exec, class Scalar, class Ordinal, class Offset>
double time_numeric(const Exec& exec, const Problem& problem,
                    const Factors<Scalar, Ordinal, Offset>& factors,
                    const PlannedRows<Ordinal>& rows) {
  // Not the caller's workspace, which would stay as large as C.
  Context<Exec> context(exec, problem.machine.backend, std::nullopt, nullptr);
  ResultArrays<Scalar, Ordinal> C = {
      problem.A.rows, problem.B.cols, rows.entries, {rows.offsets, true}};
  std::byte* tables = nullptr;
  std::tie(C.columns, C.values, tables) =
      context.template temporary_together<Ordinal, Scalar, std::byte>(rows.entries, rows.entries,
                                                                      rows.table_bytes());
  const auto multiply = [&](bool writes_columns) {
    for (const Batch<Ordinal>& batch : rows.batches) {
      run_numeric(exec, problem, factors, batch, tables, C, writes_columns);
    }
  };
  multiply(true);
  return seconds_per_call(exec, model::trial_batch_seconds, [&] { multiply(false); });
}

/// For a C that no call of the plan has filled, so that only its row offsets are known. It must
/// have those offsets, and in each row columns that rise within range.
template <class Exec, class Ordinal>
void check_foreign_result(const Exec& exec, const Index* offsets,
                          const ResultArrays<NoValue, Ordinal>& C, FaultSink faults) {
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

template <class Exec, class Scalar, class Ordinal, class Offset>
struct SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::State : PlanState<Exec> {
  State(const Exec& exec, const Matrix& A, const Matrix& B, const SpgemmOptions& given)
      : PlanState<Exec>(exec, Family::spgemm, given.backend), options(given) {
    using namespace spgemm;
    const auto patterns = Factors<Scalar, Ordinal, Offset>{A, B}.patterns();
    require_on_device(exec, A);
    require_on_device(exec, B);
    const Workspace workspace = std::exchange(options.workspace, {}).value_or(Workspace());
    problem =
        Symbolic<Exec, Ordinal, Offset>::make_problem(exec, patterns, sizeof(Scalar), options);

    const bool tunes = (options.autotune || options.tuning) && problem.A.rows > 0;
    Context<Exec> context(exec, this->backend, workspace, &this->memory);
    rows = plan_rows(context, problem, patterns, workspace, tunes);
    const Matrix a = trimmed(A, problem.A.entries);
    const Matrix b = trimmed(B, problem.B.entries);
    a_hash = inspect_pattern(exec, a.pattern).hash;
    b_hash = inspect_pattern(exec, b.pattern).hash;
    if (tunes) choose_by_timing(exec, {a, b});
    tables = context.template persistent<std::byte>("quintet::spgemm::tables", rows.table_bytes());
    if (options.check_matrix) {
      checks.emplace(exec, *this,
                     std::initializer_list<MatrixWords>{words_of(a.pattern), words_of(b.pattern)},
                     MatrixWords{.rows = problem.A.rows, .entries = rows.entries});
    }
  }

  /// Takes the numeric launches from `autotune` or `tuning`, if either has a choice.
  void choose_by_timing(const Exec& exec, const spgemm::Factors<Scalar, Ordinal, Offset>& factors) {
    const auto time = [&](SpgemmAlgorithm algorithm) {
      rows.force(problem, algorithm);
      return spgemm::time_numeric(exec, problem, factors, rows);
    };
    const spgemm::TuningInput input = {Device<Exec>::properties(exec).name,
                                       a_hash,
                                       b_hash,
                                       is_complex<Scalar>,
                                       this->memory.bytes(),
                                       time};
    tuned = spgemm::tune(problem, rows.bins, options, input);
    if (tuned) rows.force(problem, tuned->choice);
  }

  SpgemmOptions options;  // whose profile the problem refers to
  spgemm::Problem problem = {};
  spgemm::PlannedRows<Ordinal> rows;
  std::uint64_t a_hash = 0;
  std::uint64_t b_hash = 0;
  std::optional<spgemm::TunedChoice> tuned;
  std::byte* tables = nullptr;
  std::optional<RefreshChecks<Exec>> checks;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::SpgemmPlanImpl(const Exec& exec, const Matrix& A,
                                                              const Matrix& B,
                                                              const SpgemmOptions& options)
    : state_(build_plan<State>("quintet::spgemm::plan", exec, A, B, options)) {}

template <class Exec, class Scalar, class Ordinal, class Offset>
auto SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::result_size() const -> Result {
  return {state_->problem.A.rows, state_->problem.B.cols, state_->rows.entries, {}};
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
        spgemm::check_foreign_result<Exec, Ordinal>(
            exec, plan.rows.offsets, {c.rows, c.cols, c.entries, c.offsets, c.columns},
            plan.faults.sink());
      }
      pending = checks->comparisons({words_of(a.pattern), words_of(b.pattern)},
                                    writes_pattern ? nullptr : &result);
      // A host refuses before it writes. A tuned kernel compares while it multiplies.
      if constexpr (is_host<Exec>) checks->compare(exec, std::exchange(pending, {}));
    }
    if (writes_pattern)
      copy_offsets(exec, spgemm::offsets_label, c.rows, plan.rows.offsets, c.offsets);
    Result bounded = c;
    bounded.offsets = {plan.rows.offsets, true};
    for (const auto& batch : plan.rows.batches) {
      spgemm::run_numeric<Exec, Scalar, Ordinal, Offset>(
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
  spgemm::explain(report, plan.problem, plan.rows.bins, plan.tuned);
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
