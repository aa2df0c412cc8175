#include "model_summary.hpp"
#include "sptrsv.hpp"
#include "table.hpp"

namespace quintet::perf {
namespace {

double feature(const Report& report, const std::string& name) {
  for (const Feature& one : report.features) {
    if (one.name == name) return one.value;
  }
  return missing;
}

void print_peers(std::ostream& out, const InputSet& set) {
  if (set.names.empty()) return;
  print_header(out,
               {set.title, "Choice", "Levels", "Quintet", "cuSPARSE", "Kokkos Kernels", "Speed-up",
                "Generic", "Speed-up", "Plan", "cuSPARSE's", "Ratio", "Bytes held"});
  Means tuned;
  Means generic;
  Means planning;
  for (const std::string& input : set.names) {
    const std::string solve = "sptrsv/" + input;
    const Record& record = record_of("sptrsv", input);
    const Report& report = record.reports.at("quintet");
    const double ours = fastest(solve, {"quintet"});
    const double ours_generic = fastest(solve, {"quintet_generic"});
    const double cusparse = fastest(solve, {"cusparse_spsv"});
    const double kokkos = fastest(solve, {"kokkos_kernels_rows", "kokkos_kernels_teams",
                                          "kokkos_kernels_teams_32", "kokkos_kernels_chains"});
    const double plan = fastest("sptrsv_plan/" + input, {"quintet"});
    const double analysis = fastest("sptrsv_plan/" + input, {"cusparse_spsv"});
    out << "| " << input << " | " << report.algorithm << " |";
    print_cell(out, feature(report, "levels"), 0);
    for (const double time : {ours, cusparse, kokkos}) print_cell(out, time, time < 100 ? 1 : 0);
    print_cell(out, tuned.add(std::fmin(cusparse, kokkos) / ours), 2);
    print_cell(out, ours_generic, ours_generic < 100 ? 1 : 0);
    print_cell(out, generic.add(kokkos / ours_generic), 2);
    for (const double time : {plan, analysis}) print_cell(out, time, 0);
    print_cell(out, planning.add(plan / analysis), 2);
    print_cell(out, record.held_share(), 2);
    out << '\n';
  }
  out << "| **Geometric mean** | | | | | |";
  print_cell(out, tuned.geometric(), 2);
  out << " |";
  print_cell(out, generic.geometric(), 2);
  out << " | |";
  print_cell(out, planning.geometric(), 2);
  out << " |\n";
}

}  // namespace

void print_sptrsv_summary(std::ostream& out, const std::vector<Input>& inputs) {
  const std::vector<InputSet> sets = sets_of("sptrsv", inputs);
  for (const InputSet& set : sets) print_peers(out, set);
  print_model(out, "sptrsv", judged_inputs(sets));
}

}  // namespace quintet::perf
