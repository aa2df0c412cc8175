// What the plans of a transpose, an assembly and a sum do alike: keep where each of the result's
// entries comes from, and write it.
#pragma once

#include "matrix/plan_checks.hpp"
#include "matrix/refresh_checks.hpp"
#include "matrix/summed_pattern.hpp"

namespace quintet::detail {

template <class Exec, class Ordinal, class Offset>
class SumPlanState : public PlanState<Exec> {
 public:
  SumPlanState(const Exec& exec, Backend requested)
      : PlanState<Exec>(exec, Family::matrix, requested) {}

  MatrixSize result_size() const { return size_of(sum_.pattern); }

  /// `result` has passed checked_result.
  template <class Scalar>
  void write(const Exec& exec, std::initializer_list<MatrixWords> operands,
             const Summands<Scalar>& given, const ResultArrays<Scalar, Ordinal>& result,
             bool writes_pattern) {
    if (checks_ && !Device<Exec>::is_capturing(exec)) {
      const MatrixWords words = words_of(result);
      checks_->compare(exec, checks_->comparisons(operands, writes_pattern ? nullptr : &words));
    }
    write_sums(exec, sum_, given, result, writes_pattern);
  }

 protected:
  /// `sum` is in the plan's memory.
  void keep(const Exec& exec, const SummedPattern<Ordinal, Offset>& sum,
            std::initializer_list<MatrixWords> operands, bool check_matrix) {
    sum_ = sum;
    if (!check_matrix) return;
    const MatrixWords result = words_of(sum.pattern);
    checks_.emplace(exec, *this, operands, result);
    checks_->record_result(exec, result, ResultSource::plan);
  }

 private:
  SummedPattern<Ordinal, Offset> sum_ = {};
  std::optional<RefreshChecks<Exec>> checks_;
};

}  // namespace quintet::detail
