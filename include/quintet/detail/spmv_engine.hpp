// The compiled side of <quintet/spmv.hpp>.
#pragma once

#include <memory>
#include <quintet/detail/arrays.hpp>
#include <quintet/report.hpp>
#include <quintet/spmv_options.hpp>

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
class SpmvEngine {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  /// Whatever keeps a matrix's arrays alive.
  using Owner = std::shared_ptr<const void>;

  SpmvEngine() noexcept;
  SpmvEngine(const Exec& exec, const Matrix& A, const Owner& owner, const SpmvOptions& options);
  SpmvEngine(SpmvEngine&& other) noexcept;
  SpmvEngine& operator=(SpmvEngine&& other) noexcept;
  ~SpmvEngine();

  void prepare(const Exec& exec, Op op);
  void apply(const Exec& exec, Op op, const Operands<Scalar>& operands) const;
  /// Makes the plan refuse to run until update_values has succeeded.
  void mark_stale();
  void update_values(const Exec& exec, const Matrix& A, const Owner& owner);
  void validate(const Exec& exec, const Matrix& A) const;
  Report report(Op op) const;

 private:
  struct State;
  State& state() const;

  std::unique_ptr<State> state_;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void spmv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
               const Operands<Scalar>& operands, const SpmvOptions& options);

}  // namespace quintet::detail
