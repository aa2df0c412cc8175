#include "reference/spgemm.hpp"

#include <quintet/detail/timing.hpp>
#include <quintet/quintet.hpp>

#include "arguments.hpp"
#include "ending.hpp"
#include "input.hpp"
#include "planning.hpp"
#include "scalar_choice.hpp"

namespace quintet::cli {
namespace {

/// Adds the report and the timings to `result`. Returns C if it is to be checked or written.
template <class Scalar>
HostMatrix multiply(const SpgemmArguments& arguments, SpgemmOptions options,
                    const HostMatrix& host_A, const HostMatrix& host_B, Result& result) {
  const Progress progress("multiplying and timing");
  const Exec exec;
  const auto A = to_device<Scalar>(exec, host_A);
  const auto B = &host_B == &host_A ? A : to_device<Scalar>(exec, host_B);

  const Workspace workspace = options.workspace.emplace();
  auto C = spgemm<std::int64_t>(exec, A, B, options);
  const SpgemmPlan plan(exec, A, B, options);
  const double values_seconds =
      detail::seconds_per_call(exec, batch_seconds, [&] { plan.multiply(exec, A, B, C); });
  const double run_seconds = detail::seconds_per_call(exec, batch_seconds, [&] {
    spgemm(
        exec, A, B, [&](std::int64_t /*entries*/) { return C; }, options);
  });

  const Report& report = result.report.emplace(plan.report());
  std::int64_t products = 0;
  for (const RowBin& bin : report.bins) products += bin.products;
  result.facts.insert(result.facts.end(),
                      {{"result_cols", C.cols()},
                       {"result_entries", C.nnz()},
                       {"products", products},
                       {"workspace_bytes", static_cast<std::int64_t>(workspace.bytes())},
                       {"values_seconds", values_seconds}});
  add_run_time(result, run_seconds, products, detail::is_complex<Scalar>);
  return arguments.check || !arguments.output.empty() ? to_host(exec, C) : HostMatrix();
}

}  // namespace

void run(const SpgemmArguments& arguments) {
  const SpgemmOptions options = plan_options(Exec(), arguments);
  if (!arguments.output.empty() && arguments.output != "-") require_place_for(arguments.output);
  const HostMatrix A = matrix_from(arguments.matrix, arguments.reading);
  const bool is_square = arguments.right_factor.empty();
  if (is_square && A.rows != A.cols) {
    throw ShapeError("with no B the product is A * A, but A is ", A.rows, " x ", A.cols);
  }
  const HostMatrix other =
      is_square ? HostMatrix() : matrix_from(arguments.right_factor, arguments.reading);
  const HostMatrix& B = is_square ? A : other;

  Result result;
  describe(result, arguments.matrix, A);
  result.facts.push_back({"right_matrix", is_square ? arguments.matrix : arguments.right_factor});
  HostMatrix C;
  with_scalar(A.values.is_complex || B.values.is_complex, [&](auto scalar) {
    C = multiply<decltype(scalar)>(arguments, options, A, B, result);
  });

  print_checked(arguments, arguments.json, result,
                [&] { return reference::spgemm(A, B).first_difference(C); });
  save_output(arguments, C);
  save_tuning(arguments, options);
}

}  // namespace quintet::cli
