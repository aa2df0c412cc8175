// The solver of examples/amg, on each library's sparse kernels: amg_setup, amg_refresh and
// amg_solve. All have the same aggregates, which are found beforehand, and do as many iterations.
#pragma once

#include "examples/amg/solver.hpp"
#include "operation.hpp"

namespace quintet::perf {

/// On the input's own values, which must be positive definite, or else on its graph's Laplacian.
Operation amg_operation(bool keeps_values);

/// Those of each level, by its rows.
std::function<amg::Aggregates(const Matrix<double>&)> kept_aggregates(
    const Problem<double>& problem);

/// Times solve(tolerance, most_iterations), for the iterations that the first library needed.
Call prepare_amg_solve(const Problem<double>& problem,
                       const std::function<int(double, int)>& solve);

/// Makes the implementation's check a solve.
void keep_amg_check(const Problem<double>& problem, const std::function<int(double, int)>& solve);

/// Adds the named ones of "_setup", "_refresh" and "_solve". make_options() is called once an
/// input.
template <class Level, class MakeOptions>
void add_amg(std::vector<Implementation>& all, const std::string& name,
             std::initializer_list<std::string> variants, const MakeOptions& make_options) {
  for (const std::string& variant : variants) {
    Implementation& added = all.emplace_back(name, [=](const Problem<double>& problem) -> Call {
      const auto solver = std::make_shared<amg::Solver<Level>>(
          problem.A, problem.once(name, make_options), kept_aggregates(problem));
      facts().levels = solver->levels();
      const auto solve = [=](double tolerance, int most) {
        return solver->solve(problem.in, problem.out, tolerance, most);
      };
      if (variant == "_solve") return prepare_amg_solve(problem, solve);
      keep_amg_check(problem, solve);
      return [solver] { solver->update_values(); };
    });
    added.variant = variant;
    added.times_plan = variant == "_setup";
    added.times_call = !added.times_plan;
  }
}

void add_cusparse_amg(std::vector<Implementation>& all);

}  // namespace quintet::perf
