// An operation on a matrix, and its implementations.
#pragma once

#include <any>
#include <map>
#include <memory>
#include <quintet/matrix.hpp>
#include <vector>

#include "harness.hpp"
#include "inputs.hpp"

namespace quintet::perf {

/// As a plan in a solver's loop would be told.
inline constexpr std::int64_t many_calls = 1'000'000;

template <class Scalar>
std::size_t bytes_of(const CsrMatrix<Scalar, Exec::memory_space>& A) {
  return A.nnz() * sizeof(Scalar) + (A.nnz() + A.rows() + 1) * sizeof(int);
}

template <class Scalar>
struct Problem {
  const HostMatrix* host_A;
  CsrMatrix<Scalar, Exec::memory_space> A;
  Kokkos::View<Scalar*> in;
  Kokkos::View<Scalar*> out;
  // A product of matrices leaves its result in C, and is checked by out = C * in.
  CsrMatrix<Scalar, Exec::memory_space> B = {};
  std::shared_ptr<CsrMatrix<Scalar, Exec::memory_space>> C = nullptr;
  bool is_stencil = false;
  std::shared_ptr<std::map<std::string, std::any>> shared =
      std::make_shared<std::map<std::string, std::any>>();

  /// What make() returned when any implementation first asked for `name`.
  template <class Make>
  const auto& once(const std::string& name, const Make& make) const {
    std::any& kept = (*shared)[name];
    if (!kept.has_value()) kept = make();
    return std::any_cast<const decltype(make())&>(kept);
  }
};

/// Each function does all of its library's preprocessing, and returns the call to be timed.
struct Implementation {
  std::string name;
  std::function<Call(const Problem<double>&)> real;
  std::function<Call(const Problem<Kokkos::complex<double>>&)> complex;
  bool times_call = true;
  bool times_plan = false;
  std::string variant;  // follows the operation's name

  /// From one function that takes a real problem, or either.
  template <class Prepare>
  Implementation(std::string spelling, const Prepare& prepare)
      : name(std::move(spelling)), real(prepare) {
#if QUINTET_ENABLE_COMPLEX_DOUBLE
    if constexpr (std::is_invocable_v<Prepare, Problem<Kokkos::complex<double>>>) complex = prepare;
#endif
  }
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
  std::function<HostMatrix(const HostMatrix&)> adapt;
  /// Its arguments outlive the result. Without it, each implementation calls keep_check.
  std::function<Check(const HostMatrix& A, const HostArray& in)> check_for;
  std::vector<Implementation> implementations;
  /// From A to B, for a product of matrices.
  std::function<HostMatrix(const HostMatrix&)> right_factor = nullptr;
};

/// Named operation/input/implementation, and operation_plan/input/implementation. The floor is A,
/// `in` and `out`, or A, B and C, unless an implementation sets its own in facts().
void add_benchmarks(const Operation& operation, const Input& input);

/// Frees the input that is on the device.
void release_input();

/// For the implementation that is being prepared.
inline void keep_workspace_bytes(std::size_t bytes) { facts().workspace_bytes = bytes; }
/// For one whose result is not in `out`. `difference` describes what is wrong with it.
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
