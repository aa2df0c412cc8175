// One triangle's solve: the choice of an algorithm, and its schedule. The plans are built on this.
#pragma once

#include <memory>
#include <quintet/sptrsv_options.hpp>
#include <string>

#include "matrix/validate.hpp"
#include "runtime/operands.hpp"
#include "sptrsv/analysis.hpp"
#include "sptrsv/schedule.hpp"

namespace quintet::detail::sptrsv {

template <class Scalar, class Ordinal, class Offset>
struct SolveInput {
  CsrArrays<Scalar, Ordinal, Offset> A;  // validated, and trimmed
  Op op;
  SptrsvOptions options;  // that name the triangle
  const DeviceProfile& profile;
  // What a tuning is filed under:
  std::string operation = {};
  std::uint64_t pattern_hash = 0;

  /// Of A's triangle. It has only the features that need no analysis if there are no rows.
  template <class Exec>
  Analysis<Ordinal, Offset> analysed(Context<Exec>& context) const {
    const Features features = features_of(A, op, options.diagonal, options.storage);
    if (A.pattern.rows == 0) return {features};
    return analyse(context, A.pattern, op, options.triangle, features);
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
class Solver {
 public:
  Solver() = default;

  /// Finds the analysis' levels if it has none and they are needed, with `other` as add_levels
  /// takes it. Loads A's values.
  Solver(Context<Exec>& context, const SolveInput<Scalar, Ordinal, Offset>& input,
         Analysis<Ordinal, Offset>& analysis, const Analysis<Ordinal, Offset>* other = nullptr);

  void solve(const Exec& exec, const System<Scalar>& io) const {
    if (schedule_) schedule_->solve(exec, io);
  }

  void load_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) {
    if (schedule_) schedule_->load_values(exec, A);
  }

  /// Needs the report's plan_seconds.
  void explain(Report& report, const DeviceProfile& profile) const {
    report.layout = schedule_ ? schedule_->describe() : "no rows";
    sptrsv::explain(report, Problem{features_, profile, backend_}, decision_);
  }

 private:
  Backend backend_ = Backend::generic;
  Features features_;
  model::Decision<Choice> decision_;
  std::unique_ptr<Schedule<Exec, Scalar, Ordinal, Offset>> schedule_;  // null with no rows
};

/// What Triangle::automatic stands for. It may look at more entries, and then updates `facts`.
template <class Exec, class Ordinal, class Offset>
Triangle stored_triangle(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                         PatternFacts& facts) {
  if (facts.below < 0 && !facts.saw_every_entry)
    facts = inspect_pattern(exec, A, Sides::every_entry);
  return facts.below < 0 && facts.above >= 0 ? Triangle::upper : Triangle::lower;
}

/// Throws unless b and x suit a solve with a triangle of A.
template <class Exec, class Scalar, class Ordinal, class Offset>
void require_system(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                    const System<Scalar>& io, const char* b = "b", const char* x = "x") {
  const Index rows = A.pattern.rows;
  if (io.b.rows != rows || io.x.rows != rows) {
    throw ShapeError("a ", rows, " x ", A.pattern.cols, " matrix needs ", b, " and ", x, " of ",
                     rows, " rows, but ", b, " has ", io.b.rows, " and ", x, " has ", io.x.rows);
  }
  require_vectors(exec, A, {io.b, b}, {io.x, x}, InPlace::allowed);
}

/// From those of a plan that holds two solves.
template <class Options>
SptrsvOptions solve_options(const Options& options, Triangle triangle, Diagonal diagonal) {
  return {.triangle = triangle,
          .diagonal = diagonal,
          .algorithm = options.algorithm,
          .backend = options.backend,
          .profile = options.profile,
          .expected_calls = options.expected_calls,
          .bands = options.bands,
          .autotune = options.autotune,
          .tuning = options.tuning};
}

/// Explains a plan whose call is both solves.
template <class Solver>
void explain_both(Report& report, const DeviceProfile& profile, const Solver& lower,
                  const Solver& upper) {
  Report second = report;
  lower.explain(report, profile);
  upper.explain(second, profile);
  join_reports(report, second);
}

/// The algorithm that holds least.
template <class Exec>
inline constexpr SptrsvAlgorithm leanest_algorithm =
    is_host<Exec> ? SptrsvAlgorithm::sequential : SptrsvAlgorithm::hybrid;

}  // namespace quintet::detail::sptrsv
