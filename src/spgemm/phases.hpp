// The steps of a product, from which the public calls and calibration are built.
#pragma once

#include "runtime/context.hpp"
#include "spgemm/model.hpp"

namespace quintet::detail::spgemm {

inline constexpr const char* symbolic_label = "quintet::spgemm::symbolic";
inline constexpr const char* offsets_label = "quintet::spgemm::offsets";
inline constexpr const char* numeric_label = "quintet::spgemm::numeric";

/// Enqueues `job` once for each launch, on that launch's rows and with its shape. The job's order
/// is the whole batch's.
template <class Exec, class Scalar, class Ordinal, class Offset>
void run_launches(const Exec& exec, Backend backend, const Launches& launches,
                  const Job<Scalar, Ordinal, Offset>& job);

/// Enqueues the `count` + 1 offsets of those sizes.
template <class Exec>
void scan_sizes(Context<Exec>& context, const int* sizes, Index count, const AnyOffsets& offsets);

/// What the numeric phase needs for one batch of A's rows. There is one batch, unless a workspace
/// limit has no room for all rows.
template <class Ordinal>
struct Batch {
  Index first_row = 0;
  const Ordinal* order = nullptr;  // null if one launch takes all rows
  Launches numeric;
};

/// Row analysis and the symbolic phase of one batch, which read only the patterns.
template <class Exec, class Ordinal, class Offset>
class Symbolic {
 public:
  using Patterns = Factors<NoValue, Ordinal, Offset>;

  /// Checks the options and the shapes. The result refers to the options' profile.
  static Problem make_problem(const Exec& exec, const Patterns& factors, int scalar_bytes,
                              const SpgemmOptions& options);

  /// The rows of the batch that starts at `first_row`: as many as the workspace limit allows.
  static Index batch_rows(const Exec& exec, const Problem& problem, Index first_row);

  /// Bins the batch's rows, and with the first batch checks all of B. Throws on a malformed
  /// pattern. `order` has room for all of A's rows, or is null for a temporary.
  Symbolic(Context<Exec>& context, Problem& problem, const Patterns& factors, Index first_row,
           Ordinal* order = nullptr);

  Index rows() const { return rows_; }
  const Bins& bins() const { return bins_; }

  /// Counts the entries in each of the batch's rows of C, and waits for their sum.
  Index count_entries();

  /// After count_entries: enqueues the batch's part of C's offsets, and chooses the numeric
  /// launches.
  Batch<Ordinal> prepare_numeric(Index first_entry, const AnyOffsets& offsets);

  // The steps of those two, which calibration and tuning use apart.

  Job<NoValue, Ordinal, Offset> symbolic_job(const Launches& launches);
  /// Adds the rows' sizes to their bins, and returns the sum.
  Index sum_sizes();
  /// Orders the rows by bin, the first time that it is called.
  const Ordinal* order_rows();
  /// The same, or null if one launch takes all rows.
  const Ordinal* order_for(const Launches& launches) {
    return launches.size() == 1 ? nullptr : order_rows();
  }

 private:
  template <class Use>
  auto with_kernels(const Use& use) const;

  Context<Exec>& context_;
  const Problem& problem_;
  Patterns factors_;
  Index first_row_;
  Index rows_ = 0;
  Bins bins_;
  std::byte* backend_memory_ = nullptr;
  std::uint8_t* row_bins_ = nullptr;
  int* sizes_ = nullptr;
  Ordinal* order_ = nullptr;
  bool is_ordered_ = false;
};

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

}  // namespace quintet::detail::spgemm
