// An operation on a matrix, and its implementations.
#pragma once

#include <any>
#include <concepts>
#include <map>
#include <memory>
#include <quintet/options.hpp>
#include <vector>

#include "harness.hpp"
#include "inputs.hpp"
#include "operands.hpp"

namespace quintet::perf {

/// As a plan in a solver's loop would be told.
inline constexpr std::int64_t many_calls = 1'000'000;

template <class Scalar>
struct Problem {
  const HostMatrix* host_A;  // null if A was derived on the device
  Matrix<Scalar> A;
  Kokkos::View<Scalar*> in;
  Kokkos::View<Scalar*> out;
  BlockShape shape = {};  // of `in` and `out`
  // A product of matrices leaves its result in C, and is checked by out = C * in.
  Matrix<Scalar> B = {};
  std::shared_ptr<Matrix<Scalar>> C = nullptr;
  const Input* input = nullptr;
  std::shared_ptr<std::map<std::string, std::any>> shared =
      std::make_shared<std::map<std::string, std::any>>();

  Block<Scalar> in_block() const { return {in, shape}; }
  Block<Scalar> out_block() const { return {out, shape}; }

  /// What make() returned when any implementation first asked for `name`.
  template <class Make>
  const auto& once(const std::string& name, const Make& make) const {
    std::any& kept = (*shared)[name];
    if (!kept.has_value()) kept = make();
    return std::any_cast<const decltype(make())&>(kept);
  }
};

/// A function of a real operand, and if it takes one, of a complex operand too.
template <template <class> class Operand, template <class> class Result>
struct ForScalars {
  using Complex = Kokkos::complex<double>;

  std::function<Result<double>(const Operand<double>&)> real;
  std::function<Result<Complex>(const Operand<Complex>&)> complex;

  ForScalars() = default;

  template <std::invocable<Operand<double>> Function>
  ForScalars(const Function& function) : real(function) {
#if QUINTET_ENABLE_COMPLEX_DOUBLE
    if constexpr (std::is_invocable_v<Function, Operand<Complex>>) complex = function;
#endif
  }

  explicit operator bool() const { return real != nullptr; }

  template <class Scalar>
  Result<Scalar> call(const Operand<Scalar>& operand) const {
    if constexpr (std::is_same_v<Scalar, double>) {
      return real(operand);
    } else {
      if (!complex) throw NotApplicable("it is not built for complex numbers");
      return complex(operand);
    }
  }
};

template <class Scalar>
using CallFor = Call;
template <class Scalar>
using TextFor = std::string;

/// Its function does all of its library's preprocessing, and returns the call to be timed.
struct Implementation : ForScalars<Problem, CallFor> {
  std::string name;
  bool times_call = true;
  bool times_plan = false;
  std::string variant;  // follows the operation's name, in place of "_plan" too

  template <class Prepare>
  Implementation(std::string spelling, const Prepare& prepare)
      : ForScalars(prepare), name(std::move(spelling)) {}
};

/// For an operation whose implementations prepare more than a plan.
template <class Prepare>
Implementation plan_alone(const Prepare& prepare) {
  Implementation made("quintet", prepare);
  made.times_call = false;
  made.times_plan = true;
  return made;
}

/// Describes what is wrong with a result; empty if nothing is.
using Check = std::function<std::string(const HostArray& out)>;

struct Operation {
  std::string name;
  /// From an input to the matrix that is worked on, if they differ. It may throw NotApplicable.
  std::function<HostMatrix(const HostMatrix&)> adapt = nullptr;
  /// A check on the host. Its arguments outlive the result.
  std::function<Check(const HostMatrix& A, const HostArray& in)> check_for = nullptr;
  std::vector<Implementation> implementations = {};
  /// From A to B, for a product of matrices.
  std::function<HostMatrix(const HostMatrix&)> right_factor = nullptr;
  /// As `adapt`, but on the device, which is far quicker.
  ForScalars<Matrix, Matrix> derive = {};
  /// A check on the device, such as product_difference, which is far quicker than `check_for`.
  ForScalars<Problem, TextFor> verify = {};
  BlockShape shape = {};
  /// With a transpose, `in` has A's rows and `out` its columns.
  Op op = Op::none;
};

/// Named operation/input/implementation, and operation_plan/input/implementation. The floor is A,
/// `in` and `out`, or A, B and C, unless an implementation sets its own in facts().
void add_benchmarks(const Operation& operation, const Input& input);

/// Frees the input that is on the device.
void release_input();

/// For the implementation that is being prepared.
inline void keep_workspace_bytes(std::size_t bytes) { facts().workspace_bytes = bytes; }
/// Replaces the operation's check, as for a result that is not in `out`. `difference` describes
/// what is wrong with it.
void keep_check(std::function<std::string()> difference);
/// For one whose call runs the operation several times, whose mean is then its time.
void keep_runs_a_call(int runs);

/// Keeps the plan's report, and returns a call of run(plan).
template <class Plan, class Run>
Call call_with(Plan plan, const Run& run) {
  facts().take(plan.report());
  return [run, kept = std::make_shared<Plan>(std::move(plan))] { run(*kept); };
}

}  // namespace quintet::perf
