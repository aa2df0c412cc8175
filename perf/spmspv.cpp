#include "spmspv.hpp"

#include <quintet/io.hpp>
#include <quintet/spmspv.hpp>

#include "table.hpp"

namespace quintet::perf {
namespace {

template <class Scalar>
Call prepare(const Problem<Scalar>& problem, const SpmspvOptions& options, const Density& density) {
  const Exec exec;
  const SparseProblem& own = sparse_problem(problem, density);
  const auto x = to_device<Scalar>(exec, own.x);
  const auto y = std::make_shared<SparseVector<Scalar, Exec::memory_space>>(exec, problem.A.rows());
  SpmspvPlan plan(exec, problem.A, options);
  plan.apply(exec, x, *y);
  keep_report(plan.report(), density.variant);
  keep_check([=, &own] { return own.expected.first_difference(to_host(exec, *y)); });
  return call_with(std::move(plan), [=](const auto& kept) { kept.apply(exec, x, *y); });
}

void print_set(std::ostream& out, const InputSet& set) {
  if (set.names.empty()) return;
  std::vector<std::string> titles = {set.title, "Choices"};
  for (const Density& density : densities) {
    titles.insert(titles.end(), {detail::concat(density.share), "Speed-up"});
  }
  titles.insert(titles.end(), {"Plan", "Bytes held"});
  print_header(out, titles);
  std::array<Means, densities.size()> means;
  for (const std::string& input : set.names) {
    const Record& record = record_of("spmspv", input);
    const double dense =
        fastest("spmv/" + input, {"cusparse_csr_alg1", "cusparse_csr_alg2", "cusparse_sell"});
    out << "| " << input << " |";
    for (const Density& density : densities) {
      const auto found = record.reports.find(detail::concat("quintet", density.variant));
      out << ' ' << (found == record.reports.end() ? "-" : found->second.algorithm);
    }
    out << " |";
    for (std::size_t i = 0; i < densities.size(); ++i) {
      const std::string name = detail::concat("spmspv", densities.at(i).variant, '/', input);
      const double ours = fastest(name, {"quintet"});
      const double peer = is_gpu ? dense : fastest(name, {"graphblas_push", "graphblas_pull"});
      print_cell(out, ours, ours < 100 ? 1 : 0);
      print_cell(out, means.at(i).add(peer / ours), 2);
    }
    print_cell(out, record.reports.at("quintet").plan_seconds * 1e6, 0);
    print_cell(out, record.held_share(), 2);
    out << '\n';
  }
  out << "| **Geometric mean** | |";
  for (const Means& mean : means) print_cell(out << " |", mean.geometric(), 2);
  out << " | |\n";
}

}  // namespace

Operation spmspv_operation() {
  std::vector<Implementation> all;
  for (const Density& density : densities) {
    const std::size_t first = all.size();
    const auto add = [&](const std::string& name, SpmspvOptions options) {
      options.expected_calls = many_calls;
      all.emplace_back(name,
                       [=](const auto& problem) { return prepare(problem, options, density); });
    };
    add("quintet", {});
    add("quintet_deterministic", {.deterministic = true});
    if (is_gpu) add("quintet_generic", {.backend = Backend::generic});
    for (const SpmspvAlgorithm algorithm : spmspv_algorithms) {
      const std::string name(to_string(algorithm));
      add("quintet_" + name, {.algorithm = algorithm});
      if (is_gpu)
        add("quintet_generic_" + name, {.algorithm = algorithm, .backend = Backend::generic});
    }
#ifdef QUINTET_HAS_GRAPHBLAS
    add_graphblas_products(all, density);
#endif
    for (std::size_t i = first; i < all.size(); ++i) all[i].variant = density.variant;
  }
  return {"spmspv", [](HostMatrix A) { return A; }, nullptr, all};
}

void print_spmspv_summary(std::ostream& out, const std::vector<Input>& inputs) {
  for (const InputSet& set : sets_of("spmspv", inputs)) print_set(out, set);
}

}  // namespace quintet::perf
