#include "reference/spmv.hpp"

#include <iostream>
#include <quintet/detail/timing.hpp>
#include <quintet/quintet.hpp>

#include "arguments.hpp"
#include "input.hpp"
#include "output.hpp"
#include "planning.hpp"
#include "scalar_choice.hpp"

namespace quintet::cli {
namespace {

/// Adds the report and the timings to `result`, and returns y.
template <class Scalar>
HostArray multiply(Op op, const SpmvOptions& options, const HostMatrix& host_A,
                   const HostArray& host_x, Result& result) {
  const Progress progress("planning and timing");
  const Exec exec;
  constexpr double batch_seconds = 0.02;
  const auto A = to_device<Scalar>(exec, host_A);
  const auto x = to_device<Scalar>(exec, host_x);
  const Kokkos::View<Scalar**, Kokkos::LayoutLeft> y(
      "quintet::cli::y", op == Op::none ? A.rows() : A.cols(), x.extent(1));

  load_planning_kernels(exec, A, options, op);
  const Kokkos::Timer timer;
  SpmvPlan plan(exec, A, options);
  plan.prepare(exec, op);
  const double plan_seconds = timer.seconds();
  const double run_seconds =
      detail::seconds_per_call(exec, batch_seconds, [&] { plan.apply(exec, op, 1, x, 0, y); });

  const double flops_per_entry = std::is_same_v<Scalar, double> ? 2 : 8;
  const double flops = flops_per_entry * static_cast<double>(A.nnz() * host_x.cols);
  result.report = plan.report(op);
  result.facts.push_back({"vectors", host_x.cols});
  result.facts.push_back({"plan_seconds", plan_seconds});
  result.facts.push_back({"run_seconds", run_seconds});
  result.facts.push_back({"gflops", flops / run_seconds * 1e-9});
  return to_host(exec, y);
}

}  // namespace

void run(const SpmvArguments& arguments) {
  const SpmvOptions options = plan_options(Exec(), arguments);
  const HostMatrix A = matrix_from(arguments.matrix, arguments.reading);
  const std::int64_t inputs = arguments.op == Op::none ? A.cols : A.rows;
  const HostArray x = vectors_from(arguments.x, inputs, arguments.reading);
  if (x.rows != inputs) {
    throw ShapeError("the vectors in ", arguments.x, " have ", x.rows,
                     " rows, but the product with this ", A.rows, " x ", A.cols, " matrix needs ",
                     inputs);
  }

  Result result;
  describe(result, arguments.matrix, A);
  HostArray y;
  with_scalar(A.values.is_complex || x.values.is_complex, [&](auto scalar) {
    y = multiply<decltype(scalar)>(arguments.op, options, A, x, result);
  });

  if (arguments.check) {
    const Progress progress("checking");
    const std::string difference = reference::spmv(arguments.op, 1, A, x).first_difference(y);
    if (!difference.empty()) throw Error("the check failed: ", difference);
    result.facts.push_back({"check", "passed"});
  }
  const bool y_to_stdout = arguments.output == "-";
  // The file comes last, so that no error can follow its replacement.
  print(y_to_stdout ? std::cerr : std::cout, result, arguments.json);
  save_tuning(arguments, options);
  if (y_to_stdout) {
    save(std::cout, y);
  } else if (!arguments.output.empty()) {
    const Progress progress("writing");
    save(arguments.output, y);
  }
}

}  // namespace quintet::cli
