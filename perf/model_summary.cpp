#include "model_summary.hpp"

#include <algorithm>

#include "table.hpp"

namespace quintet::perf {

Names judged_inputs(const std::vector<InputSet>& sets) {
  Names both = sets[0].names;
  both.insert(both.end(), sets[1].names.begin(), sets[1].names.end());
  return both;
}

Names forced_on(const Record& record, const std::string& prefix) {
  Names names;
  for (const auto& [name, report] : record.reports) {
    if (name.starts_with(prefix) && !name.starts_with("quintet_generic") &&
        name != "quintet_autotuned") {
      names.push_back(name);
    }
  }
  return names;
}

void print_model(std::ostream& out, const std::string& operation, const Names& inputs) {
  if (inputs.empty()) return;
  constexpr double close_enough = 1.1;
  print_header(out, {"Model of " + operation + " (us)", "Choice", "Predicted", "Measured",
                     "Error, %", "Best forced", "Ratio", "Autotuned"});
  std::vector<double> errors;
  int judged = 0;
  int close = 0;
  for (const std::string& input : inputs) {
    const Record& record = record_of(operation, input);
    const std::string prefix = detail::concat(operation, '/', input);
    const Prediction& choice = record.reports.at("quintet").ranking.front();
    const double measured = fastest(prefix, {"quintet"});
    const double best = fastest(prefix, forced_on(record, "quintet_"));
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
    print_cell(out, fastest(prefix, {"quintet_autotuned"}), 1);
    out << '\n';
  }
  std::sort(errors.begin(), errors.end());
  out << "\nMedian error: " << std::setprecision(1) << errors[errors.size() / 2] << "%\n";
  if (judged > 0)
    out << "Within 10% of the best forced candidate: " << close << " of " << judged << '\n';
}

}  // namespace quintet::perf
