#include <algorithm>
#include <utility>

#include "spmv.hpp"
#include "table.hpp"

namespace quintet::perf {
namespace {

using Names = std::vector<std::string>;

constexpr std::int64_t real_set_entries = 100'000;

const Report& report_of(const std::string& input, const std::string& implementation = "quintet") {
  return spmv_reports().at(input).at(implementation);
}

void print_peers(std::ostream& out, const char* title, const Names& inputs) {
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

/// The implementations that force an algorithm on the automatic choice's backend.
Names forced_on(const std::string& input, const std::string& prefix = "quintet_") {
  Names names;
  for (const auto& [name, report] : spmv_reports().at(input)) {
    if (name.starts_with(prefix) && !name.starts_with("quintet_generic") &&
        name != "quintet_autotuned") {
      names.push_back(name);
    }
  }
  return names;
}

void print_model(std::ostream& out, const Names& inputs) {
  constexpr double close_enough = 1.1;
  print_header(out, {"Model (us)", "Choice", "Predicted", "Measured", "Error, %", "Best forced",
                     "Ratio", "Autotuned"});
  std::vector<double> errors;
  int judged = 0;
  int close = 0;
  for (const std::string& input : inputs) {
    const Prediction& choice = report_of(input).ranking.front();
    const double measured = fastest("spmv/" + input, {"quintet"});
    const double best = fastest("spmv/" + input, forced_on(input));
    const double error = 100 * (choice.seconds * 1e6 / measured - 1);
    errors.push_back(std::abs(error));
    judged += std::isnan(best) ? 0 : 1;
    close += measured <= close_enough * best ? 1 : 0;
    out << "| " << input << " | " << choice.candidate << " |";
    print_cell(out, choice.seconds * 1e6, 1);
    print_cell(out, measured, 1);
    print_cell(out, error, 0);
    print_cell(out, best, 1);
    print_cell(out, measured / best, 2);
    print_cell(out, fastest("spmv/" + input, {"quintet_autotuned"}), 1);
    out << '\n';
  }
  std::sort(errors.begin(), errors.end());
  out << "\nMedian error: " << std::setprecision(1) << errors[errors.size() / 2] << "%\n";
  if (judged > 0)
    out << "Within 10% of the best forced candidate: " << close << " of " << judged << '\n';
}

/// Each classic format at its best block size. ELL counts only where one width holds the matrix.
void print_classics(std::ostream& out, const Names& inputs) {
  bool is_first = true;
  for (const char* format : {"csr_vector_32", "ell", "hyb"}) {
    Means gain;
    for (const std::string& input : inputs) {
      const Names names = forced_on(input, std::string("quintet_") + format);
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
  Names generated;
  Names real;
  Names small;
  for (const Input& input : inputs) {
    if (!median_of("spmv/" + input.name + "/quintet")) continue;
    const bool is_small = spmv_entries().at(input.name) <= real_set_entries;
    (input.file.empty() ? generated : is_small ? small : real).push_back(input.name);
  }
  print_peers(out, "Generated (us)", generated);
  print_peers(out, "Real set (us)", real);
  print_peers(out, "Smaller files (us)", small);
  Names both = generated;
  both.insert(both.end(), real.begin(), real.end());
  if (both.empty()) return;
  print_model(out, both);
  print_classics(out, both);
}

}  // namespace quintet::perf
