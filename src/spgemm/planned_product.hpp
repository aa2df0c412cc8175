// One product whose patterns are fixed, as a plan keeps it: the symbolic phase's results, and then
// either the numeric launches or a recording.
#pragma once

#include <quintet/detail/timing.hpp>

#include "matrix/copies.hpp"
#include "matrix/plan_checks.hpp"
#include "spgemm/phases.hpp"
#include "spgemm/replay.hpp"

namespace quintet::detail::spgemm {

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

/// It compares no patterns. Its problem refers to its options, so it cannot move.
template <class Exec, class Scalar, class Ordinal, class Offset>
class PlannedProduct {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Result = ResultArrays<Scalar, Ordinal>;

  /// Checks both structures, and runs the symbolic phase. `finish` must follow.
  PlannedProduct(Context<Exec>& context, const Matrix& A, const Matrix& B,
                 const SpgemmOptions& options, const Workspace& workspace)
      : options_(options) {
    const Exec& exec = context.exec;
    options_.workspace.reset();
    const auto patterns = Factors<Scalar, Ordinal, Offset>{A, B}.patterns();
    problem_ =
        Symbolic<Exec, Ordinal, Offset>::make_problem(exec, patterns, sizeof(Scalar), options_);
    rows_ = plan_rows(context, problem_, patterns, workspace, tunes());
    for (const Bins& bins : rows_.bins) all_.add(total_of(bins));
  }
  PlannedProduct(const PlannedProduct&) = delete;
  PlannedProduct& operator=(const PlannedProduct&) = delete;
  ~PlannedProduct() = default;

  const Problem& problem() const { return problem_; }

  /// C's, with no columns unless they are kept.
  CsrPattern<Ordinal, Index> pattern() const {
    return {problem_.A.rows, problem_.B.cols, rows_.entries, rows_.offsets, columns_};
  }

  /// Tunes and records, as the options ask. With `values`, it keeps C's columns in any case, and
  /// writes its values there. `hashes` are those of the patterns, for a tuning.
  void finish(Context<Exec>& context, Matrix A, Matrix B, std::array<std::uint64_t, 2> hashes,
              Scalar* values = nullptr) {
    constexpr const char* tables_label = "quintet::spgemm::tables";
    A = trimmed(A, problem_.A.entries);
    B = trimmed(B, problem_.B.entries);
    if (tunes()) choose_by_timing(context, {A, B}, hashes);
    if (may_record()) {
      try {
        tables_ = context.template temporary<std::byte>(rows_.table_bytes());
        keep_columns(context, {A, B}, values);
        recorded_ = record(context, problem_, all_, A.pattern, B.pattern, pattern());
        recorded_->order = replay_order();
        return;
      } catch (const OutOfMemoryError&) {  // NOLINT(bugprone-empty-catch): it does without
      }
    }
    tables_ = context.template persistent<std::byte>(tables_label, rows_.table_bytes());
    if (values != nullptr) keep_columns(context, {A, B}, values);
  }

  /// The factors are trimmed, and C has passed checked_result. A launch that takes
  /// `pending_checks` along clears them.
  void run(const Exec& exec, const Matrix& A, const Matrix& B, const Result& C, bool writes_pattern,
           ChecksumJobs* pending_checks) const {
    if (writes_pattern) copy_offsets(exec, offsets_label, C.rows, rows_.offsets, C.offsets);
    if (!recorded_) return accumulate(exec, {A, B}, C, writes_pattern, pending_checks);
    if (writes_pattern) copy(exec, "quintet::spgemm::columns", C.entries, columns_, C.columns);
    replay(exec, problem_.machine.backend, *recorded_, A.values, B.values, C.values,
           pending_checks);
  }

  void explain(Report& report) const {
    spgemm::explain(report, problem_, rows_.bins, tuned_);
    if (!recorded_) return;
    for (Prediction& candidate : report.ranking) candidate.bytes = report.bytes_held;
    report.features.push_back({"recorded_bytes_a_product", model::real(recorded_->position_bytes)});
  }

 private:
  bool tunes() const { return (options_.autotune || options_.tuning) && problem_.A.rows > 0; }

  bool may_record() const {
    if (options_.algorithm != SpgemmAlgorithm::automatic || options_.workspace_limit ||
        all_.products.sum == 0) {
      return false;
    }
    if (options_.deterministic && !is_host<Exec> && !are_all_light<Offset>(problem_, all_))
      return false;
    const Index entries = problem_.A.entries + problem_.B.entries + rows_.entries;
    const std::size_t limit =
        options_.recording_limit.value_or(3 * entries * (sizeof(Scalar) + sizeof(Ordinal)));
    const std::optional<Index> bytes = recording_bytes(problem_, all_);
    return bytes && static_cast<std::size_t>(*bytes) <= limit;
  }

  /// The subwarps of a warp wait for the longest of their rows.
  AnyOffsets replay_order() const {
    constexpr double most_skew = 8;
    if (model::real(all_.products.most) <= most_skew * all_.mean(all_.products)) return {};
    return {rows_.batches.front().order == nullptr ? nullptr : rows_.order, sizeof(Ordinal) == 8};
  }

  void keep_columns(Context<Exec>& context, const Factors<Scalar, Ordinal, Offset>& factors,
                    Scalar* values) {
    if (columns_ != nullptr) return;
    if (values == nullptr) values = context.template temporary<Scalar>(rows_.entries);
    columns_ = context.template persistent<Ordinal>("quintet::spgemm::columns", rows_.entries);
    accumulate(context.exec, factors, Result{0, 0, 0, {}, columns_, values}, true, nullptr);
  }

  void accumulate(const Exec& exec, const Factors<Scalar, Ordinal, Offset>& factors, Result C,
                  bool writes_columns, ChecksumJobs* pending_checks) const {
    C.offsets = AnyOffsets{rows_.offsets, true};
    for (const Batch<Ordinal>& batch : rows_.batches) {
      run_numeric(exec, problem_, factors, batch, tables_, C, writes_columns, pending_checks);
    }
  }

  /// Takes the numeric launches from `autotune` or `tuning`, if either has a choice.
  void choose_by_timing(Context<Exec>& context, const Factors<Scalar, Ordinal, Offset>& factors,
                        std::array<std::uint64_t, 2> hashes) {
    const auto time = [&](SpgemmAlgorithm algorithm) {
      rows_.force(problem_, algorithm);
      return time_numeric(context.exec, problem_, factors, rows_);
    };
    const TuningInput input = {Device<Exec>::properties(context.exec).name,
                               hashes[0],
                               hashes[1],
                               is_complex<Scalar>,
                               context.bytes_held(),
                               time};
    tuned_ = tune(problem_, rows_.bins, options_, input);
    if (tuned_) rows_.force(problem_, tuned_->choice);
  }

  SpgemmOptions options_;
  Problem problem_ = {};
  PlannedRows<Ordinal> rows_;
  RowStats all_;
  std::optional<TunedChoice> tuned_;
  std::byte* tables_ = nullptr;  // no longer valid once there is a recording
  Ordinal* columns_ = nullptr;
  std::optional<Recorded<Offset>> recorded_;
};

}  // namespace quintet::detail::spgemm
