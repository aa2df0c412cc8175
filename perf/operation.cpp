#include "operation.hpp"

#include <limits>
#include <quintet/io.hpp>
#include <quintet/spmv.hpp>
#include <variant>

#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

using Complex = Kokkos::complex<double>;

/// Benchmarks run input by input, so only one problem and one implementation are kept at a time.
struct Loaded {
  std::string name;
  bool is_stencil = false;
  HostMatrix A;
  HostArray in;
  Check check;
  std::variant<Problem<double>, Problem<Complex>> problem;
  std::string implementation;
  Call call;
  std::function<std::string()> own_check;
  int runs_a_call = 1;
};

std::unique_ptr<Loaded> loaded;
std::pair<std::string, HostMatrix> last_read;
std::map<std::string, Record> records;
std::string preparing;

template <class Scalar>
std::size_t bytes_of(const CsrMatrix<Scalar, Exec::memory_space>& A) {
  return A.nnz() * sizeof(Scalar) + (A.nnz() + A.rows() + 1) * sizeof(int);
}

template <class Scalar>
void pose(Loaded& input, const Operation& operation) {
  const Exec exec;
  const HostMatrix& A = input.A;
  Problem<Scalar> problem = {
      &A, to_device<Scalar>(exec, A), {}, Kokkos::View<Scalar*>("out", A.rows)};
  problem.is_stencil = input.is_stencil;
  if (operation.right_factor) {
    problem.B = to_device<Scalar>(exec, operation.right_factor(A));
    problem.C = std::make_shared<decltype(problem.B)>();
  }
  input.in =
      reference::random_array(problem.C ? problem.B.cols() : A.cols, 1, A.values.is_complex, 1);
  problem.in = Kokkos::subview(to_device<Scalar>(exec, input.in), Kokkos::ALL, 0);
  if (operation.check_for) input.check = operation.check_for(A, input.in);
  input.problem = problem;
  records[input.name].matrix_bytes = bytes_of(problem.A);
}

Loaded& load(const Operation& operation, const Input& input) {
  const std::string name = operation.name + '/' + input.name;
  if (loaded && loaded->name == name) return *loaded;
  loaded.reset();
  if (last_read.first != input.name) last_read = {input.name, input.load()};
  auto next = std::make_unique<Loaded>();
  next->name = name;
  next->is_stencil = input.is_stencil();
  next->A = operation.adapt(last_read.second);
  (next->A.values.is_complex ? pose<Complex> : pose<double>)(*next, operation);
  records[name].input_entries = last_read.second.nnz();
  loaded = std::move(next);
  return *loaded;
}

Call prepare(const Implementation& implementation, const Loaded& input) {
  preparing = implementation.name;
  if (input.problem.index() == 0) return implementation.real(std::get<0>(input.problem));
  if (!implementation.complex) throw NotApplicable("it is not built for complex numbers");
  return implementation.complex(std::get<1>(input.problem));
}

template <class Scalar>
void apply_result(const Problem<Scalar>& problem, Record& record) {
  if constexpr (std::is_same_v<Scalar, double> || QUINTET_ENABLE_COMPLEX_DOUBLE) {
    spmv(Exec(), 1, *problem.C, problem.in, 0, problem.out);
  }
  const std::size_t before = std::exchange(record.result_bytes, bytes_of(*problem.C));
  if (before != 0 && before != record.result_bytes) throw Error("wrong result: its size differs");
}

/// The second of two calls is checked, so that state left by the first is covered too.
void check(const Loaded& input) {
  constexpr double unset = std::numeric_limits<double>::max();
  std::visit(
      [&](const auto& problem) {
        for (int repeat = 0; repeat < 2; ++repeat) {
          Kokkos::deep_copy(problem.out, unset);
          if (problem.C) Kokkos::deep_copy(problem.C->values(), unset);
          input.call();
        }
        if (problem.C) apply_result(problem, records[input.name]);
        const std::string difference =
            input.check ? input.check(to_host(Exec(), problem.out)) : input.own_check();
        if (!difference.empty()) throw Error("wrong result: ", difference);
      },
      input.problem);
}

double time_run(benchmark::State& state, Loaded& current, const Implementation& implementation) {
  if (current.implementation != implementation.name + implementation.variant) {
    current.implementation.clear();
    current.call = nullptr;
    current.own_check = nullptr;
    current.call = prepare(implementation, current);
    check(current);
    current.implementation = implementation.name + implementation.variant;
  }
  if (const auto& own = records[current.name].reports; own.contains(implementation.name)) {
    const Prediction& choice = own.at(implementation.name).ranking.front();
    state.SetLabel(detail::concat(choice.candidate, ", predicted ", choice.seconds * 1e6, " us"));
  }
  return time_calls(state, current.call) / current.runs_a_call;
}

}  // namespace

void add_benchmarks(const Operation& operation, const Input& input) {
  const auto kept = std::make_shared<Operation>(operation);
  const auto name_of = [&](const std::string& suffix, const Implementation& implementation) {
    return detail::concat(operation.name, suffix, '/', input.name, '/', implementation.name);
  };
  for (const Implementation& implementation : operation.implementations) {
    add_benchmark(name_of(implementation.variant, implementation), [=](benchmark::State& state) {
      return time_run(state, load(*kept, input), implementation);
    });
  }
  for (const Implementation& implementation : operation.implementations) {
    if (!implementation.times_plan) continue;
    add_benchmark(name_of("_plan", implementation), [=](benchmark::State& state) {
      const Loaded& current = load(*kept, input);
      return time_builds(state, [&] { return prepare(implementation, current); });
    });
  }
}

void release_input() { loaded.reset(); }

const Record& record_of(std::string_view operation, std::string_view input) {
  return records.at(detail::concat(operation, '/', input));
}

void keep_report(const Report& report, const std::string& suffix) {
  records[loaded->name].reports[preparing + suffix] = report;
}

void keep_check(std::function<std::string()> difference) {
  loaded->own_check = std::move(difference);
}

void keep_runs_a_call(int runs) { loaded->runs_a_call = runs; }

void keep_workspace_bytes(std::size_t bytes) {
  records[loaded->name].workspace_bytes[preparing] = bytes;
}

std::vector<InputSet> sets_of(const std::string& operation, const std::vector<Input>& inputs) {
  constexpr std::int64_t real_set_entries = 100'000;
  std::vector<InputSet> sets = {
      {"Generated (us)", {}}, {"Real set (us)", {}}, {"Smaller files (us)", {}}};
  for (const Input& input : inputs) {
    if (!median_of(detail::concat(operation, '/', input.name, "/quintet"))) continue;
    const bool is_small = record_of(operation, input.name).input_entries <= real_set_entries;
    sets[input.file.empty() ? 0 : is_small ? 2 : 1].names.push_back(input.name);
  }
  return sets;
}

}  // namespace quintet::perf
