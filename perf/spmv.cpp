#include "spmv.hpp"

#include <limits>
#include <memory>
#include <quintet/quintet.hpp>
#include <variant>

#include "reference/inputs.hpp"
#include "reference/spmv.hpp"

namespace quintet::perf {
namespace {

using Complex = Kokkos::complex<double>;

/// Benchmarks run input by input, so only one input and one implementation are kept at a time.
struct Loaded {
  std::string input;
  HostMatrix A;
  reference::Expected expected;
  std::variant<SpmvProblem<double>, SpmvProblem<Complex>> problem;
  std::string implementation;
  Call call;
};

std::unique_ptr<Loaded> loaded;
std::map<std::string, std::int64_t> entries;
std::map<std::string, std::map<std::string, Report>> reports;

template <class Scalar>
SpmvProblem<Scalar> make_problem(const HostMatrix& A, const HostArray& x) {
  const Exec exec;
  return {&A, to_device<Scalar>(exec, A),
          Kokkos::subview(to_device<Scalar>(exec, x), Kokkos::ALL, 0),
          Kokkos::View<Scalar*>("y", A.rows)};
}

Loaded& load(const Input& input) {
  if (loaded && loaded->input == input.name) return *loaded;
  loaded.reset();
  auto next = std::make_unique<Loaded>();
  next->input = input.name;
  next->A = input.load();
  const HostMatrix& A = next->A;
  const HostArray x = reference::random_array(A.cols, 1, A.values.is_complex, 1);
  next->expected = reference::spmv(Op::none, 1, A, x);
  if (A.values.is_complex) {
    next->problem = make_problem<Complex>(A, x);
  } else {
    next->problem = make_problem<double>(A, x);
  }
  entries[input.name] = A.nnz();
  loaded = std::move(next);
  return *loaded;
}

Call prepare(const SpmvImplementation& implementation, const Loaded& input) {
  if (input.problem.index() == 0) return implementation.real(std::get<0>(input.problem));
  if (!implementation.complex) throw NotApplicable("needs QUINTET_ENABLE_COMPLEX_DOUBLE");
  return implementation.complex(std::get<1>(input.problem));
}

/// The second of two products is checked, so that state left by the first is covered too.
void check(const Loaded& input) {
  std::visit(
      [&](const auto& problem) {
        for (int repeat = 0; repeat < 2; ++repeat) {
          Kokkos::deep_copy(problem.y, std::numeric_limits<double>::max());
          input.call();
        }
        const std::string difference = input.expected.first_difference(to_host(Exec(), problem.y));
        if (!difference.empty()) throw Error("wrong result: ", difference);
      },
      input.problem);
}

double time_product(benchmark::State& state, const Input& input,
                    const SpmvImplementation& implementation) {
  Loaded& current = load(input);
  if (current.implementation != implementation.name) {
    current.implementation.clear();
    current.call = prepare(implementation, current);
    check(current);
    current.implementation = implementation.name;
  }
  if (const auto& own = reports[input.name]; own.contains(implementation.name)) {
    const Prediction& choice = own.at(implementation.name).ranking.front();
    state.SetLabel(detail::concat(choice.candidate, ", predicted ", choice.seconds * 1e6, " us"));
  }
  return time_calls(state, current.call);
}

SpmvImplementation planned(const std::string& name, SpmvOptions options) {
  options.expected_calls = 1'000'000;
  return {name, [name, options](const auto& problem) -> Call {
            const Exec exec;
            SpmvPlan plan(exec, problem.A, options);
            reports[loaded->input][name] = plan.report();
            const auto kept = std::make_shared<decltype(plan)>(std::move(plan));
            return [=] { kept->apply(exec, 1, problem.x, 0, problem.y); };
          }};
}

SpmvImplementation one_shot() {
  return {"quintet_one_shot", [](const auto& problem) -> Call {
            return [problem, exec = Exec(), options = SpmvOptions{.workspace = Workspace()}] {
              spmv(exec, 1, problem.A, problem.x, 0, problem.y, options);
            };
          }};
}

/// Every candidate with all its parameters forced, against which the model's choice is judged.
void add_forced_candidates(std::vector<SpmvImplementation>& all, bool is_gpu) {
  using enum SpmvAlgorithm;
  for (const int block : is_gpu ? std::vector{128, 256, 512} : std::vector{0}) {
    const auto add = [&](const std::string& variant, SpmvOptions options) {
      options.block_threads = block;
      all.push_back(planned(detail::concat("quintet_", to_string(options.algorithm), variant,
                                           is_gpu ? "_b" + std::to_string(block) : ""),
                            options));
    };
    for (const bool one_launch : {true, false}) {
      const char* variant = one_launch ? "_joined" : "_apart";
      add(variant, {.algorithm = merge_path, .one_launch = one_launch});
      add(variant, {.algorithm = partitioned, .one_launch = one_launch});
    }
    add("_unsorted", {.algorithm = sliced_ell, .sort_window = 1});
    add("_sorted", {.algorithm = sliced_ell, .sort_window = 512});
    for (const int panels : {2, 4})
      add(detail::concat('_', panels), {.algorithm = column_panels, .panels = panels});
    if (!is_gpu) continue;
    for (int lanes = 1; lanes <= 32; lanes *= 2) {
      add(detail::concat('_', lanes), {.algorithm = csr_vector, .lanes_per_row = lanes});
    }
    for (const SpmvAlgorithm padded : {ell, hyb}) add("", {padded});
  }
}

std::vector<SpmvImplementation> implementations() {
  constexpr bool is_gpu = !std::is_same_v<Exec::memory_space, Kokkos::HostSpace>;
  std::vector all = {planned("quintet", {}),
                     planned("quintet_generic", {.backend = Backend::generic}),
                     planned("quintet_autotuned", {.autotune = true}), one_shot()};
  for (const SpmvAlgorithm algorithm : spmv_algorithms) {
    const std::string name(to_string(algorithm));
    all.push_back(planned("quintet_" + name, {.algorithm = algorithm}));
    if (is_gpu) {
      all.push_back(planned("quintet_generic_" + name,
                            {.algorithm = algorithm, .backend = Backend::generic}));
    }
  }
  add_forced_candidates(all, is_gpu);
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse(all);
#endif
#ifdef QUINTET_HAS_KOKKOS_KERNELS
  add_kokkos_kernels(all);
#endif
  return all;
}

}  // namespace

void add_spmv_benchmarks(const std::vector<Input>& inputs) {
  const std::vector<SpmvImplementation> all = implementations();
  for (const Input& input : inputs) {
    for (const SpmvImplementation& implementation : all) {
      add_benchmark("spmv/" + input.name + "/" + implementation.name, [=](benchmark::State& state) {
        return time_product(state, input, implementation);
      });
    }
    for (const SpmvImplementation& implementation : all) {
      if (implementation.name != "quintet" && !implementation.name.starts_with("cusparse_csr")) {
        continue;
      }
      add_benchmark("spmv_plan/" + input.name + "/" + implementation.name,
                    [=](benchmark::State& state) {
                      const Loaded& current = load(input);
                      return time_builds(state, [&] { return prepare(implementation, current); });
                    });
    }
  }
}

void release_spmv_input() { loaded.reset(); }

const std::map<std::string, std::int64_t>& spmv_entries() { return entries; }

const std::map<std::string, std::map<std::string, Report>>& spmv_reports() { return reports; }

}  // namespace quintet::perf
