#include "reference/spmv.hpp"

#include <quintet/detail/timing.hpp>
#include <quintet/quintet.hpp>

#include "arguments.hpp"
#include "input.hpp"
#include "planning.hpp"
#include "scalar_choice.hpp"
#include "vector_command.hpp"

namespace quintet::cli {
namespace {

/// Adds the report and the timings to `result`, and returns y.
template <class Scalar>
HostArray multiply(Op op, const SpmvOptions& options, const HostMatrix& host_A,
                   const HostArray& host_x, Result& result) {
  const Progress progress("planning and timing");
  const Exec exec;
  const auto A = to_device<Scalar>(exec, host_A);
  const auto x = to_device<Scalar>(exec, host_x);
  const Kokkos::View<Scalar**, Kokkos::LayoutLeft> y(
      "quintet::cli::y", op == Op::none ? A.rows() : A.cols(), x.extent(1));

  if (loads_kernels_lazily) SpmvPlan(exec, A, untimed(options)).prepare(exec, op);
  const Kokkos::Timer timer;
  SpmvPlan plan(exec, A, options);
  plan.prepare(exec, op);
  const double plan_seconds = timer.seconds();
  const double run_seconds =
      detail::seconds_per_call(exec, batch_seconds, [&] { plan.apply(exec, op, 1, x, 0, y); });

  result.report = plan.report(op);
  add_timings(result, {plan_seconds, run_seconds}, A.nnz(), host_x.cols,
              detail::is_complex<Scalar>);
  return to_host(exec, y);
}

}  // namespace

void run(const SpmvArguments& arguments) {
  const SpmvOptions options = plan_options(Exec(), arguments);
  const HostMatrix A = matrix_from(arguments.matrix, arguments.reading);
  const HostArray x = vectors_for(arguments, A, arguments.reading);

  Result result;
  describe(result, arguments.matrix, A);
  HostArray y;
  with_scalar(A.values.is_complex || x.values.is_complex, [&](auto scalar) {
    y = multiply<decltype(scalar)>(arguments.op, options, A, x, result);
  });

  print_checked(arguments, arguments.json, result, [&] {
    const auto difference = [&](const HostMatrix& used) {
      return reference::spmv(arguments.op, 1, used, x).first_difference(y);
    };
    return options.storage == Storage::exact ? difference(A)
                                             : difference(reference::rounded_to_float(A));
  });
  save_tuning(arguments, options);
  save_output(arguments, y);
}

}  // namespace quintet::cli
