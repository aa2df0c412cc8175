// The compiled side of a plan that holds one matrix.
#pragma once

#include <memory>
#include <quintet/detail/arrays.hpp>
#include <quintet/detail/plan_handle.hpp>
#include <quintet/report.hpp>

namespace quintet::detail {

/// `Options` tells the families apart. `Vectors` holds the operands of one call.
template <class Options, class Vectors, class Exec, class Matrix>
class MatrixPlanImpl {
 public:
  /// Whatever keeps the matrix's arrays alive.
  using Owner = std::shared_ptr<const void>;

  MatrixPlanImpl() = default;
  MatrixPlanImpl(const Exec& exec, const Matrix& A, const Owner& owner, const Options& options);

  void prepare(const Exec& exec, Op op);
  void run(const Exec& exec, Op op, const Vectors& vectors) const;
  /// Makes the plan refuse to run until update_values has succeeded.
  void mark_stale();
  void update_values(const Exec& exec, const Matrix& A, const Owner& owner);
  void check(const Exec& exec) const;
  void validate(const Exec& exec, const Matrix& A) const;
  Report report(Op op) const;

 private:
  struct State;
  PlanHandle<State> state_;
};

}  // namespace quintet::detail
