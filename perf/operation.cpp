#include "operation.hpp"

#include <future>
#include <limits>
#include <quintet/io.hpp>
#include <quintet/spmv.hpp>
#include <variant>

#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

using Complex = Kokkos::complex<double>;

/// Benchmarks run input by input, so only one problem is kept at a time.
struct Loaded {
  std::string name;
  HostMatrix adapted;
  HostArray in;
  Check check;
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
auto upload_once(const Input& input) {
  if (uploaded.first != input.name) {
    uploaded = {};
    uploaded = {input.name, to_device<Scalar>(Exec(), matrix_of(input))};
  }
  return std::any_cast<CsrMatrix<Scalar, Exec::memory_space>>(uploaded.second);
}

template <class Scalar>
void pose(Loaded& posed, const Operation& operation, const Input& input, const HostMatrix& A) {
  const Exec exec;
  // C is square, whether B is A or its transpose.
  posed.in =
      reference::random_array(operation.right_factor ? A.rows : A.cols, 1, A.values.is_complex, 1);
  auto checking = std::async(std::launch::async, [&] {
    return operation.check_for ? operation.check_for(A, posed.in) : Check();
  });
  Problem<Scalar> problem = {
      &A, operation.adapt ? to_device<Scalar>(exec, A) : upload_once<Scalar>(input),
      Kokkos::subview(to_device<Scalar>(exec, posed.in), Kokkos::ALL, 0),
      Kokkos::View<Scalar*>("out", A.rows)};
  problem.is_stencil = input.is_stencil();
  if (operation.right_factor) {
    problem.B = to_device<Scalar>(exec, operation.right_factor(A));
    problem.C = std::make_shared<decltype(problem.B)>();
  }
  posed.problem = problem;
  posed.check = checking.get();
  posed.facts.rows = A.rows;
  posed.facts.entries = A.nnz();
  posed.facts.input_entries = matrix_of(input).nnz();
  posed.facts.matrix_bytes = bytes_of(problem.A);
  posed.facts.result_bytes = A.rows * sizeof(Scalar);
  posed.facts.floor_bytes = bytes_of(problem.A) + (A.rows + A.cols) * sizeof(Scalar);
}

Loaded& load(const Operation& operation, const Input& input) {
  const std::string name = operation.name + '/' + input.name;
  if (loaded && loaded->name == name) return *loaded;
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
  if (input.problem.index() == 0) return implementation.real(std::get<0>(input.problem));
  if (!implementation.complex) throw NotApplicable("it is not built for complex numbers");
  return implementation.complex(std::get<1>(input.problem));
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

/// The second of two calls is checked, so that state left by the first is covered too.
void check(Loaded& input, const Call& call) {
  constexpr double unset = std::numeric_limits<double>::max();
  const auto check_own = std::exchange(own_check, nullptr);
  std::visit(
      [&](const auto& problem) {
        for (int repeat = 0; repeat < 2; ++repeat) {
          Kokkos::deep_copy(problem.out, unset);
          if (problem.C) Kokkos::deep_copy(problem.C->values(), unset);
          call();
        }
        if (problem.C) apply_result(problem, input);
        const std::string difference =
            input.check ? input.check(to_host(Exec(), problem.out)) : check_own();
        if (!difference.empty()) throw Error("wrong result: ", difference);
      },
      input.problem);
}

Timer time_run(Loaded& input, const Implementation& implementation) {
  facts() = input.facts;
  runs_a_call = 1;
  const Call call = prepare(implementation, input);
  check(input, call);
  return time_calls(call, runs_a_call);
}

/// A plan must at least read the matrix.
Timer time_plan(const Loaded& input, const Implementation& implementation) {
  facts() = input.facts;
  Timer timer = time_builds([&input, implementation] { return prepare(implementation, input); });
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
    add_benchmark(name_of("_plan", implementation),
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
