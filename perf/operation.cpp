#include "operation.hpp"

#include <limits>
#include <quintet/io.hpp>
#include <quintet/spmv.hpp>
#include <variant>

namespace quintet::perf {
namespace {

using Complex = Kokkos::complex<double>;

/// Benchmarks run input by input, so only one problem is kept at a time.
struct Loaded {
  std::string name;
  HostMatrix adapted;
  HostArray in;
  Check check;
  ForScalars<Problem, TextFor> verify;
  std::variant<Problem<double>, Problem<Complex>> problem;
  Facts facts;              // that all implementations share
  std::size_t C_bytes = 0;  // on which they must agree
};

std::unique_ptr<Loaded> loaded;
std::pair<std::string, std::any> uploaded;
// Of the implementation that is being prepared.
std::function<std::string()> own_check;
int runs_a_call = 1;

/// The operations that take an input as it is share it.
template <class Scalar>
Matrix<Scalar> upload_once(const Input& input) {
  if (uploaded.first != input.name) {
    uploaded = {};
    uploaded = {input.name, upload_matrix<Scalar>(matrix_of(input))};
  }
  return std::any_cast<Matrix<Scalar>>(uploaded.second);
}

template <class Scalar>
void pose(Loaded& posed, const Operation& operation, const Input& input, const HostMatrix& A) {
  const bool is_transposed = operation.op != Op::none;
  // C is square, whether B is A or its transpose.
  const std::int64_t in_rows = is_transposed || operation.right_factor ? A.rows : A.cols;
  const std::int64_t out_rows = is_transposed ? A.cols : A.rows;
  const int columns = operation.shape.columns;
  Problem<Scalar> problem = {
      operation.derive ? nullptr : &A,
      operation.adapt ? upload_matrix<Scalar>(A) : upload_once<Scalar>(input),
      random_elements<Scalar>(in_rows * columns), Kokkos::View<Scalar*>("out", out_rows * columns),
      operation.shape};
  problem.input = &input;
  if (operation.derive) problem.A = operation.derive.template call<Scalar>(problem.A);
  if (operation.right_factor) {
    problem.B = upload_matrix<Scalar>(operation.right_factor(A));
    problem.C = std::make_shared<Matrix<Scalar>>();
  }
  posed.problem = problem;
  posed.verify = operation.verify;
  if (operation.check_for) {
    posed.in = to_host(Exec(), problem.in_block().view());
    posed.check = operation.check_for(A, posed.in);
  }
  posed.facts.rows = A.rows;
  posed.facts.entries = problem.A.nnz();
  posed.facts.input_entries = matrix_of(input).nnz();
  posed.facts.matrix_bytes = bytes_of(problem.A);
  posed.facts.result_bytes = problem.out.size() * sizeof(Scalar);
  posed.facts.floor_bytes = bytes_of(problem.A) + (A.rows + A.cols) * columns * sizeof(Scalar);
}

Loaded& load(const Operation& operation, const Input& input) {
  const std::string name = operation.name + '/' + input.name;
  if (loaded && loaded->name == name) return *loaded;
  own_check = nullptr;
  loaded.reset();
  auto next = std::make_unique<Loaded>();
  next->name = name;
  if (operation.adapt) next->adapted = operation.adapt(matrix_of(input));
  const HostMatrix& A = operation.adapt ? next->adapted : matrix_of(input);
  (A.values.is_complex ? pose<Complex> : pose<double>)(*next, operation, input, A);
  loaded = std::move(next);
  return *loaded;
}

Call prepare(const Implementation& implementation, const Loaded& input) {
  return std::visit([&](const auto& problem) { return implementation.call(problem); },
                    input.problem);
}

template <class Scalar>
void apply_result(const Problem<Scalar>& problem, Loaded& input) {
  if constexpr (std::is_same_v<Scalar, double> || QUINTET_ENABLE_COMPLEX_DOUBLE) {
    spmv(Exec(), 1, *problem.C, problem.in, 0, problem.out);
  }
  const std::size_t before = std::exchange(input.C_bytes, bytes_of(*problem.C));
  if (before != 0 && before != input.C_bytes) throw Error("wrong result: its size differs");
  facts().result_bytes = input.C_bytes;
  facts().floor_bytes = bytes_of(problem.A) + bytes_of(problem.B) + input.C_bytes;
}

/// The second of two calls is checked, so that state left by the first is covered too. Returns its
/// seconds.
double check(Loaded& input, const Call& call) {
  constexpr double unset = std::numeric_limits<double>::max();
  const auto check_own = std::exchange(own_check, nullptr);
  double seconds = 0;
  std::visit(
      [&](const auto& problem) {
        for (int repeat = 0; repeat < 2; ++repeat) {
          Kokkos::deep_copy(problem.out, unset);
          if (problem.C) Kokkos::deep_copy(problem.C->values(), unset);
          seconds = seconds_for(1, call);
        }
        if (problem.C) apply_result(problem, input);
        const std::string difference =
            check_own      ? check_own()
            : input.verify ? input.verify.call(problem)
                           : input.check(to_host(Exec(), problem.out_block().view()));
        if (!difference.empty()) throw Error("wrong result: ", difference);
      },
      input.problem);
  return seconds;
}

Timer time_run(Loaded& input, const Implementation& implementation) {
  facts() = input.facts;
  runs_a_call = 1;
  own_check = nullptr;
  const Call call = prepare(implementation, input);
  const double seconds = check(input, call);
  return time_calls(call, runs_a_call, seconds);
}

/// A plan must at least read the matrix.
Timer time_plan(const Loaded& input, const Implementation& implementation) {
  facts() = input.facts;
  Timer timer = time_builds([&input, implementation] {
    Call call = prepare(implementation, input);
    own_check = nullptr;  // or the next build would be timed freeing what it holds
    return call;
  });
  facts().floor_bytes = facts().matrix_bytes;
  facts().predicted_us = facts().result_bytes = std::nullopt;
  return timer;
}

}  // namespace

void add_benchmarks(const Operation& operation, const Input& input) {
  const auto kept = std::make_shared<Operation>(operation);
  const auto name_of = [&](const std::string& suffix, const Implementation& implementation) {
    return detail::concat(operation.name, suffix, '/', input.name, '/', implementation.name);
  };
  for (const Implementation& implementation : operation.implementations) {
    if (!implementation.times_call) continue;
    add_benchmark(name_of(implementation.variant, implementation),
                  [=] { return time_run(load(*kept, input), implementation); });
  }
  for (const Implementation& implementation : operation.implementations) {
    if (!implementation.times_plan) continue;
    add_benchmark(
        name_of(implementation.variant.empty() ? "_plan" : implementation.variant, implementation),
        [=] { return time_plan(load(*kept, input), implementation); });
  }
}

void release_input() {
  own_check = nullptr;
  loaded.reset();
  uploaded = {};
}

void keep_check(std::function<std::string()> difference) { own_check = std::move(difference); }

void keep_runs_a_call(int runs) { runs_a_call = runs; }

}  // namespace quintet::perf
