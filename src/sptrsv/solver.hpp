// The triangle of op(A) under the algorithm that was chosen: the part of a plan that serves one Op.
#pragma once

#include "matrix/transpose.hpp"
#include "sptrsv/analysis.hpp"
#include "sptrsv/model/decision.hpp"
#include "sptrsv/schedule.hpp"

namespace quintet::detail::sptrsv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Solver {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  /// For `calls` solves of one vector.
  Solver(Context<Exec>& context, Op op, const Matrix& A, const SptrsvOptions& options,
         const DeviceProfile& profile, Index calls)
      : backend_(context.backend), features_(features_of(A, op, options.diagonal)) {
    if (A.pattern.rows == 0) {
      if (options.algorithm != SptrsvAlgorithm::automatic) decision_.choice = {options.algorithm};
      decision_.reason = "there is nothing to solve";
      return;
    }
    Source<Ordinal, Offset> source = {.conjugate = op == Op::conjugate_transpose,
                                      .is_unit = options.diagonal == Diagonal::unit};
    CsrPattern<Ordinal, Offset> pattern = A.pattern;
    if (op != Op::none) {
      const auto transposed =
          context.temporarily([&] { return transpose_pattern(context, A.pattern); });
      pattern = transposed.pattern;
      source.sources = transposed.sources;
    }
    const bool is_upper = (options.triangle == Triangle::upper) == (op == Op::none);
    source.triangle = analyse_rows(context.exec, pattern, is_upper, features_);
    decision_ = decide({features_, profile, backend_}, options, calls, [&] {
      source.levels = find_levels(context, source.triangle, profile, features_);
    });
    schedule_ = make_schedule(context, source, decision_.choice, A);
  }

  void update_values(const Exec& exec, const Matrix& A) {
    if (schedule_) schedule_->load_values(exec, A);
  }

  void solve(const Exec& exec, const System<Scalar>& io) const {
    if (schedule_) schedule_->solve(exec, backend_, io);
  }

  void explain(Report& report, const DeviceProfile& profile) const {
    report.layout = schedule_ ? schedule_->describe() : "no rows";
    sptrsv::explain(report, {features_, profile, backend_}, decision_);
  }

 private:
  Backend backend_;
  Features features_;
  Decision decision_;
  SchedulePtr<Exec, Scalar, Ordinal, Offset> schedule_;  // null for a matrix with no rows
};

}  // namespace quintet::detail::sptrsv
