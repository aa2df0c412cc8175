#include <utility>

#include "model_summary.hpp"
#include "spmv.hpp"
#include "table.hpp"

namespace quintet::perf {
namespace {

const Report& report_of(const std::string& input, const std::string& implementation = "quintet") {
  return record_of("spmv", input).reports.at(implementation);
}

void print_peers(std::ostream& out, const std::string& title, const Names& inputs) {
  if (inputs.empty()) return;
  print_header(out,
               {title, "Choice", "Quintet", "cuSPARSE CSR", "Speed-up", "cuSPARSE SELL", "Generic",
                "Kokkos Kernels", "Speed-up", "Plan, in products", "Calls to repay"});
  Means tuned;
  Means generic;
  for (const std::string& input : inputs) {
    const std::string product = "spmv/" + input;
    const double ours = fastest(product, {"quintet"});
    const double peer = fastest(product, {"cusparse_csr_alg1", "cusparse_csr_alg2"});
    const double ours_generic = fastest(product, {"quintet_generic"});
    const double kokkos = fastest(product, {"kokkos_kernels", "kokkos_kernels_merge_path"});
    const double plan = fastest("spmv_plan/" + input, {"quintet"});
    tuned.add(peer / ours);
    generic.add(kokkos / ours_generic);
    out << "| " << input << " | " << report_of(input).algorithm << " |";
    print_cell(out, ours, 1);
    print_cell(out, peer, 1);
    print_cell(out, peer / ours, 2);
    print_cell(out, fastest(product, {"cusparse_sell"}), 1);
    print_cell(out, ours_generic, 1);
    print_cell(out, kokkos, 1);
    print_cell(out, kokkos / ours_generic, 2);
    print_cell(out, plan / ours, 0);
    print_cell(out, peer > ours ? std::ceil(plan / (peer - ours)) : missing, 0);
    out << '\n';
  }
  out << "| **Geometric mean** | | | |";
  print_cell(out, tuned.geometric(), 2);
  out << " | | |";
  print_cell(out, generic.geometric(), 2);
  out << " | |\n";
}

/// Each classic format at its best block size. ELL counts only where one width holds the matrix.
void print_classics(std::ostream& out, const Names& inputs) {
  bool is_first = true;
  for (const char* format : {"csr_vector_32", "ell", "hyb"}) {
    Means gain;
    for (const std::string& input : inputs) {
      const Names names = forced_on(record_of("spmv", input), std::string("quintet_") + format);
      if (names.empty() || report_of(input, names.front()).layout.starts_with("widths")) continue;
      gain.add(fastest("spmv/" + input, names) / fastest("spmv/" + input, {"quintet"}));
    }
    if (gain.count() == 0) continue;
    if (std::exchange(is_first, false))
      print_header(out, {"Gain over", "Inputs", "Mean, %", "Geometric mean, %"});
    out << "| " << format << " | " << gain.count() << " |";
    print_cell(out, 100 * (gain.arithmetic() - 1), 0);
    print_cell(out, 100 * (gain.geometric() - 1), 0);
    out << '\n';
  }
}

}  // namespace

void print_spmv_summary(std::ostream& out, const std::vector<Input>& inputs) {
  const std::vector<InputSet> sets = sets_of("spmv", inputs);
  for (const InputSet& set : sets) print_peers(out, set.title, set.names);
  print_model(out, "spmv", judged_inputs(sets));
  print_classics(out, judged_inputs(sets));
}

}  // namespace quintet::perf
