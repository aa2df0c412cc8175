#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <ostream>

#include "spmv.hpp"

namespace quintet::perf {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr std::int64_t real_set_entries = 100'000;

/// In microseconds.
double fastest(const std::string& prefix, std::initializer_list<const char*> implementations) {
  double best = missing;
  for (const char* name : implementations) {
    best = std::fmin(best, median_of(prefix + "/" + name).value_or(missing) * 1e6);
  }
  return best;
}

void print_cell(std::ostream& out, double value, int decimals) {
  out << ' ' << std::setw(9) << std::setprecision(decimals);
  (std::isnan(value) ? out << '-' : out << value) << " |";
}

void print_set(std::ostream& out, const char* title, const std::vector<std::string>& names) {
  if (names.empty()) return;
  out << "\n| " << title
      << " | Quintet | cuSPARSE CSR | speed-up | cuSPARSE SELL | Quintet generic "
         "| Kokkos Kernels | plan | calls to repay |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n"
      << std::fixed;
  double log_sum = 0;
  for (const std::string& name : names) {
    const std::string product = "spmv/" + name;
    const double ours = fastest(product, {"quintet"});
    const double peer = fastest(product, {"cusparse_csr_alg1", "cusparse_csr_alg2"});
    const double plan = fastest("spmv_plan/" + name, {"quintet"});
    log_sum += std::log(peer / ours);
    out << "| " << std::left << std::setw(15) << name << std::right << " |";
    print_cell(out, ours, 1);
    print_cell(out, peer, 1);
    print_cell(out, peer / ours, 2);
    print_cell(out, fastest(product, {"cusparse_sell"}), 1);
    print_cell(out, fastest(product, {"quintet_generic"}), 1);
    print_cell(out, fastest(product, {"kokkos_kernels", "kokkos_kernels_merge_path"}), 1);
    print_cell(out, plan, 0);
    print_cell(out, peer > ours ? std::ceil(plan / (peer - ours)) : missing, 0);
    out << '\n';
  }
  if (std::isnan(log_sum)) return;
  out << "\nGeometric mean speed-up over the faster cuSPARSE CSR algorithm: "
      << std::setprecision(2) << std::exp(log_sum / static_cast<double>(names.size())) << '\n';
}

}  // namespace

void print_spmv_summary(std::ostream& out, const std::vector<Input>& inputs) {
  std::vector<std::string> generated;
  std::vector<std::string> real;
  std::vector<std::string> small;
  for (const Input& input : inputs) {
    if (!median_of("spmv/" + input.name + "/quintet")) continue;
    const bool is_small = spmv_entries().at(input.name) <= real_set_entries;
    (input.file.empty() ? generated : is_small ? small : real).push_back(input.name);
  }
  print_set(out, "Generated (us)", generated);
  print_set(out, "Real set (us)", real);
  print_set(out, "Smaller files (us)", small);
}

}  // namespace quintet::perf
