#include "ending.hpp"

#include <quintet/error.hpp>

namespace quintet::cli {

void add_run_time(Result& result, double seconds, std::int64_t products, bool is_complex) {
  const double flops = (is_complex ? 8 : 2) * static_cast<double>(products);
  result.facts.push_back({"run_seconds", seconds});
  result.facts.push_back({"gflops", flops / seconds * 1e-9});
}

void print_checked(const OutputArguments& arguments, bool as_json, Result& result,
                   const std::function<std::string()>& difference) {
  if (arguments.check) {
    const Progress progress("checking");
    if (const std::string wrong = difference(); !wrong.empty()) {
      throw Error("the check failed: ", wrong);
    }
    result.facts.push_back({"check", "passed"});
  }
  print(arguments.output == "-" ? std::cerr : std::cout, result, as_json);
}

}  // namespace quintet::cli
