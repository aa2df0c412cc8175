#include "vector_command.hpp"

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
  result.facts.push_back({"vectors", vectors});
  result.facts.push_back({"plan_seconds", timings.plan_seconds});
  add_run_time(result, timings.run_seconds, entries * vectors, is_complex);
}

}  // namespace quintet::cli
