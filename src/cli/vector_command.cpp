#include "vector_command.hpp"

#include <iostream>
#include <quintet/error.hpp>

#include "input.hpp"

namespace quintet::cli {

HostArray vectors_for(const VectorArguments& arguments, const HostMatrix& A,
                      const ReadOptions& reading) {
  const std::int64_t rows = arguments.op == Op::none ? A.cols : A.rows;
  HostArray vectors = vectors_from(arguments.vectors, rows, reading);
  if (vectors.rows != rows) {
    throw ShapeError("the vectors in ", arguments.vectors, " have ", vectors.rows,
                     " rows, but this ", A.rows, " x ", A.cols, " matrix needs ", rows);
  }
  return vectors;
}

void add_timings(Result& result, const Timings& timings, std::int64_t entries, std::int64_t vectors,
                 bool is_complex) {
  const double flops = (is_complex ? 8 : 2) * static_cast<double>(entries * vectors);
  result.facts.push_back({"vectors", vectors});
  result.facts.push_back({"plan_seconds", timings.plan_seconds});
  result.facts.push_back({"run_seconds", timings.run_seconds});
  result.facts.push_back({"gflops", flops / timings.run_seconds * 1e-9});
}

void print_checked(const VectorArguments& arguments, bool as_json, Result& result,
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

void save_vectors(const VectorArguments& arguments, const HostArray& vectors) {
  if (arguments.output == "-") return save(std::cout, vectors);
  if (arguments.output.empty()) return;
  const Progress progress("writing");
  save(arguments.output, vectors);
}

}  // namespace quintet::cli
