#include "operation.hpp"

#include <limits>
#include <quintet/io.hpp>
#include <variant>

#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

using Complex = Kokkos::complex<double>;

/// Benchmarks run input by input, so only one problem and one implementation are kept at a time.
struct Loaded {
  std::string name;
  HostMatrix A;
  HostArray in;
  Check check;
  std::variant<Problem<double>, Problem<Complex>> problem;
  std::string implementation;
  Call call;
};

std::unique_ptr<Loaded> loaded;
std::pair<std::string, HostMatrix> last_read;
std::map<std::string, Record> records;
std::string preparing;

template <class Scalar>
Problem<Scalar> make_problem(const HostMatrix& A, const HostArray& in) {
  const Exec exec;
  return {&A, to_device<Scalar>(exec, A),
          Kokkos::subview(to_device<Scalar>(exec, in), Kokkos::ALL, 0),
          Kokkos::View<Scalar*>("out", A.rows)};
}

Loaded& load(const Operation& operation, const Input& input) {
  const std::string name = operation.name + '/' + input.name;
  if (loaded && loaded->name == name) return *loaded;
  loaded.reset();
  if (last_read.first != input.name) last_read = {input.name, input.load()};
  auto next = std::make_unique<Loaded>();
  next->name = name;
  const HostMatrix& A = next->A = operation.adapt(last_read.second);
  next->in = reference::random_array(A.cols, 1, A.values.is_complex, 1);
  next->check = operation.check_for(A, next->in);
  if (A.values.is_complex) {
    next->problem = make_problem<Complex>(A, next->in);
  } else {
    next->problem = make_problem<double>(A, next->in);
  }
  records[name].input_entries = last_read.second.nnz();
  records[name].matrix_bytes =
      A.values.parts.size() * sizeof(double) + (A.nnz() + A.rows + 1) * sizeof(int);
  loaded = std::move(next);
  return *loaded;
}

Call prepare(const Implementation& implementation, const Loaded& input) {
  preparing = implementation.name;
  if (input.problem.index() == 0) return implementation.real(std::get<0>(input.problem));
  if (!implementation.complex) throw NotApplicable("it is not built for complex numbers");
  return implementation.complex(std::get<1>(input.problem));
}

/// The second of two calls is checked, so that state left by the first is covered too.
void check(const Loaded& input) {
  std::visit(
      [&](const auto& problem) {
        for (int repeat = 0; repeat < 2; ++repeat) {
          Kokkos::deep_copy(problem.out, std::numeric_limits<double>::max());
          input.call();
        }
        const std::string difference = input.check(to_host(Exec(), problem.out));
        if (!difference.empty()) throw Error("wrong result: ", difference);
      },
      input.problem);
}

double time_run(benchmark::State& state, Loaded& current, const Implementation& implementation) {
  if (current.implementation != implementation.name) {
    current.implementation.clear();
    current.call = nullptr;
    current.call = prepare(implementation, current);
    check(current);
    current.implementation = implementation.name;
  }
  if (const auto& own = records[current.name].reports; own.contains(implementation.name)) {
    const Prediction& choice = own.at(implementation.name).ranking.front();
    state.SetLabel(detail::concat(choice.candidate, ", predicted ", choice.seconds * 1e6, " us"));
  }
  return time_calls(state, current.call);
}

}  // namespace

void add_benchmarks(const Operation& operation, const Input& input) {
  const auto kept = std::make_shared<Operation>(operation);
  const auto name_of = [&](const char* suffix, const Implementation& implementation) {
    return detail::concat(operation.name, suffix, '/', input.name, '/', implementation.name);
  };
  for (const Implementation& implementation : operation.implementations) {
    add_benchmark(name_of("", implementation), [=](benchmark::State& state) {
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

void keep_report(const Report& report) { records[loaded->name].reports[preparing] = report; }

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
