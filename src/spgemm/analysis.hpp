// The pattern side of a product, for one batch of A's rows.
#pragma once

#include "runtime/context.hpp"
#include "spgemm/model/problem.hpp"

namespace quintet::detail::spgemm {

/// What filling a batch's rows needs.
template <class Ordinal>
struct Batch {
  Index first_row = 0;
  const Ordinal* order = nullptr;
  Launches numeric;
};

template <class Exec, class Ordinal, class Offset>
class Symbolic {
 public:
  using Patterns = Factors<NoValue, Ordinal, Offset>;

  /// Checks the options and the shapes. The result refers to the options' profile.
  static Problem make_problem(const Exec& exec, const Patterns& factors, int scalar_bytes,
                              const SpgemmOptions& options);

  /// Analyses as many rows from `first_row` on as the workspace limit allows, and with the first
  /// batch all of B. Throws on a malformed pattern. `order` has room for all of A's rows, or is
  /// null for a temporary.
  Symbolic(Context<Exec>& context, Problem& problem, const Patterns& factors, Index first_row,
           Ordinal* order = nullptr);

  Index rows() const { return rows_; }
  const Bins& bins() const { return bins_; }

  /// Counts the entries of C's rows, and returns their sum.
  Index count();

  /// After a count: enqueues the batch's part of C's offsets, and chooses how to fill the rows.
  Batch<Ordinal> finish(Index first_entry, const AnyOffsets& offsets);

  // The steps of those two, which calibration times apart.

  Job<NoValue, Ordinal, Offset> symbolic_job(const Launches& launches);
  Index histogram();
  /// Orders the rows, unless one launch takes them all.
  const Ordinal* order_for(const Launches& launches);

 private:
  template <class Use>
  auto passes(const Use& use) const;

  Context<Exec>& context_;
  const Problem& problem_;
  Patterns factors_;
  Index first_row_;
  Index rows_ = 0;
  Bins bins_;
  std::byte* own_memory_ = nullptr;  // the backend's
  std::uint8_t* row_bins_ = nullptr;
  int* sizes_ = nullptr;
  Ordinal* order_ = nullptr;
  bool is_ordered_ = false;
};

}  // namespace quintet::detail::spgemm
