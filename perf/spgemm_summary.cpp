#include <quintet/spgemm_options.hpp>

#include "model_summary.hpp"
#include "spgemm.hpp"
#include "table.hpp"

namespace quintet::perf {
namespace {

const Names cusparse_names = {"cusparse_alg1", "cusparse_alg2", "cusparse_alg3"};
const Names kokkos_names = {"kokkos_kernels", "kokkos_kernels_memory", "kokkos_kernels_dense"};

void print_peers(std::ostream& out, const InputSet& set) {
  print_header(out, {set.title, "Busiest", "Quintet", "cuSPARSE", "Own workspace", "Kokkos Kernels",
                     "Speed-up", "Generic", "Speed-up", "Allocating", "Deterministic"});
  Means tuned;
  Means generic;
  for (const std::string& input : set.names) {
    const std::string prefix = "spgemm/" + input;
    const double ours = fastest(prefix, {"quintet"});
    const double cusparse = fastest(prefix, cusparse_names);
    const double own_workspace = fastest(prefix, {"quintet_own_workspace"});
    const double kokkos = fastest(prefix, kokkos_names);
    const double ours_generic = is_gpu ? fastest(prefix, {"quintet_generic"}) : own_workspace;
    out << "| " << input << " | " << record_of("spgemm", input).reports.at("quintet").algorithm
        << " |";
    for (const double time : {ours, cusparse, own_workspace, kokkos}) print_cell(out, time, 0);
    // Against each peer, Quintet allocates as that peer does.
    print_cell(out, tuned.add(std::fmin(cusparse / ours, kokkos / own_workspace)), 2);
    print_cell(out, ours_generic, 0);
    print_cell(out, generic.add(kokkos / ours_generic), 2);
    print_cell(out, fastest(prefix, {"quintet_allocating"}), 0);
    print_cell(out, fastest(prefix, {"quintet_deterministic"}), 0);
    out << '\n';
  }
  out << "| **Geometric mean** | | | | | |";
  print_cell(out, tuned.geometric(), 2);
  out << " |";
  print_cell(out, generic.geometric(), 2);
  out << " | |\n";
}

void print_reuse_and_memory(std::ostream& out, const InputSet& set) {
  constexpr double megabyte = 1e6;
  print_header(out, {set.title, "Values only", "Gain", "cuSPARSE reuse", "Speed-up", "C, MB",
                     "Workspace, MB", "cuSPARSE's, MB"});
  Means gain;
  Means speed_up;
  for (const std::string& input : set.names) {
    const std::string prefix = "spgemm_reuse/" + input;
    const Record& record = record_of("spgemm", input);
    const double ours = fastest(prefix, {"quintet"});
    const double cusparse = fastest(prefix, {"cusparse_reuse", "cusparse_reuse_deterministic"});
    out << "| " << input << " |";
    print_cell(out, ours, 0);
    print_cell(out, gain.add(fastest("spgemm/" + input, {"quintet"}) / ours), 2);
    print_cell(out, cusparse, 0);
    print_cell(out, speed_up.add(cusparse / ours), 2);
    print_cell(out, static_cast<double>(record.result_bytes) / megabyte, 1);
    // That of the fastest variant.
    for (const Names& names : {Names{"quintet"}, cusparse_names}) {
      double bytes = missing;
      for (const std::string& name : names) {
        if (fastest("spgemm/" + input, {name}) != fastest("spgemm/" + input, names)) continue;
        bytes = static_cast<double>(record.workspace_bytes.at(name));
      }
      print_cell(out, bytes / megabyte, 1);
    }
    out << '\n';
  }
  out << "| **Geometric mean** | |";
  print_cell(out, gain.geometric(), 2);
  out << " |";
  print_cell(out, speed_up.geometric(), 2);
  out << " | | |\n";
}

void print_forced(std::ostream& out, const Names& inputs) {
  Names titles = {"Forced (us)", "automatic"};
  for (const SpgemmAlgorithm algorithm : spgemm_algorithms)
    titles.emplace_back(to_string(algorithm));
  bool has_header = false;
  for (const std::string& input : inputs) {
    const auto& reports = record_of("spgemm", input).reports;
    if (!reports.contains("quintet_" + titles.back())) continue;
    if (!std::exchange(has_header, true)) print_header(out, titles);
    out << "| " << input << " |";
    print_cell(out, fastest("spgemm/" + input, {"quintet"}), 0);
    for (auto title = titles.begin() + 2; title != titles.end(); ++title) {
      const auto forced = reports.find("quintet_" + *title);
      const bool is_busiest = forced != reports.end() && forced->second.algorithm == *title;
      print_cell(out, is_busiest ? fastest("spgemm/" + input, {forced->first}) : missing, 0);
    }
    out << '\n';
  }
}

}  // namespace

void print_spgemm_summary(std::ostream& out, const std::vector<Input>& inputs) {
  const std::vector<InputSet> sets = sets_of("spgemm", inputs);
  for (const InputSet& set : sets) {
    if (set.names.empty()) continue;
    print_peers(out, set);
    print_reuse_and_memory(out, set);
  }
  print_forced(out, judged_inputs(sets));
}

}  // namespace quintet::perf
