// The pattern checks of the plans that hold no matrix, but write a result from given operands.
#pragma once

#include <initializer_list>
#include <optional>

#include "matrix/checksums.hpp"
#include "runtime/plan_state.hpp"

namespace quintet::detail {

/// Where the checksums of a result's pattern come from, from the least reliable on.
enum class ResultSource {
  none,
  caller,          // a result that only looked sound
  unchecked_fill,  // whose operands' check may still fail
  plan,
};

/// Compares every call's operands and result, whole, with the patterns that the plan is for.
template <class Exec>
class RefreshChecks {
 public:
  /// Records up to two operands, of which messages call the last by `last_role` if that is given.
  /// The result is recorded once it is known.
  RefreshChecks(const Exec& exec, PlanState<Exec>& plan,
                std::initializer_list<MatrixWords> operands, const MatrixWords& result_size,
                std::optional<MatrixRole> last_role = std::nullopt)
      : backend_(plan.backend),
        faults_(plan.faults),
        last_role_(last_role.value_or(operands.size() == 1 ? MatrixRole::only
                                                           : MatrixRole::right_factor)) {
    Index count = result_size.chunks();
    for (const MatrixWords& operand : operands) count += operand.chunks();
    checksums_ = allocate_checksums(exec, count);
    result_chunks_ = result_size.chunks();
    run_checksums(exec, backend_, operand_jobs(ChecksumAction::record, operands));
    factors_are_alike_ = are_same_arrays(operands);
  }

  bool knows_result() const { return source() != ResultSource::none; }

  /// Unless it has been recorded from as good a source.
  void record_result(const Exec& exec, const MatrixWords& result, ResultSource from) {
    if (from <= source()) return;
    run_checksums(exec, backend_, {{result_job(ChecksumAction::record, result)}});
    source_ = from;
    faults_at_record_ = faults_.thrown();
  }

  /// What compares the operands, and the result if it is given and known.
  ChecksumJobs comparisons(std::initializer_list<MatrixWords> operands,
                           const MatrixWords* result) const {
    ChecksumJobs jobs = operand_jobs(ChecksumAction::compare, operands);
    if (factors_are_alike_ && are_same_arrays(operands)) jobs.of[1].count = 0;
    if (result != nullptr && knows_result()) {
      jobs.of[2] = result_job(ChecksumAction::compare, *result);
    }
    return jobs;
  }

  /// Enqueues those. A host throws at once.
  void compare(const Exec& exec, const ChecksumJobs& jobs) {
    run_checksums(exec, backend_, jobs);
    if constexpr (is_host<Exec>) faults_.throw_if_fault();
  }

 private:
  /// A call that has failed since may be the one whose result was recorded.
  ResultSource source() const {
    const bool is_sound = source_ == ResultSource::plan || faults_at_record_ == faults_.thrown();
    return is_sound ? source_ : ResultSource::none;
  }

  static bool are_same_arrays(std::initializer_list<MatrixWords> operands) {
    const MatrixWords* given = operands.begin();
    return operands.size() == 2 && given[0].offsets == given[1].offsets &&
           given[0].columns == given[1].columns && given[0].rows == given[1].rows;
  }

  ChecksumJob result_job(ChecksumAction action, const MatrixWords& result) const {
    return whole_matrix(action, result, checksums_.get(), faults_.sink(), MatrixRole::result);
  }

  ChecksumJobs operand_jobs(ChecksumAction action,
                            std::initializer_list<MatrixWords> operands) const {
    const MatrixWords* given = operands.begin();
    std::uint64_t* first = checksums_.get() + result_chunks_;
    if (operands.size() == 0) return {};
    if (operands.size() == 1)
      return {{whole_matrix(action, given[0], first, faults_.sink(), last_role_)}};
    return {
        {whole_matrix(action, given[0], first, faults_.sink(), MatrixRole::left_factor),
         whole_matrix(action, given[1], first + given[0].chunks(), faults_.sink(), last_role_)}};
  }

  Backend backend_;
  FaultSlot& faults_;
  MatrixRole last_role_;
  std::shared_ptr<std::uint64_t[]> checksums_;  // the result's, and then each operand's
  Index result_chunks_ = 0;
  bool factors_are_alike_ = false;
  ResultSource source_ = ResultSource::none;
  int faults_at_record_ = 0;
};

}  // namespace quintet::detail
