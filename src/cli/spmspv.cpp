#include "reference/spmspv.hpp"

#include <numeric>
#include <quintet/detail/timing.hpp>
#include <quintet/quintet.hpp>

#include "ending.hpp"
#include "input.hpp"
#include "planning.hpp"
#include "scalar_choice.hpp"

namespace quintet::cli {
namespace {

HostMatrix as_column(const HostSparseVector& y) {
  HostMatrix column = {y.length, 1, std::vector<std::int64_t>(y.length + 1),
                       std::vector<std::int64_t>(y.indices.size()), y.values};
  auto& offsets = column.row_offsets;
  for (const std::int64_t row : y.indices) ++offsets[row + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return column;
}

/// Adds the report and the timings to `result`, and returns y.
template <class Scalar>
HostSparseVector multiply(Op op, const SpmspvOptions& options, const HostMatrix& host_A,
                          const HostSparseVector& host_x, Result& result) {
  const Progress progress("planning and timing");
  const Exec exec;
  const auto A = to_device<Scalar>(exec, host_A);
  const auto x = to_device<Scalar>(exec, host_x);
  SparseVector<Scalar, Exec::memory_space> y(exec, op == Op::none ? host_A.rows : host_A.cols);

  if (loads_kernels_lazily) SpmspvPlan(exec, A, untimed(options)).prepare(exec, op);
  const Kokkos::Timer timer;
  SpmspvPlan plan(exec, A, options);
  plan.prepare(exec, op);
  const double plan_seconds = timer.seconds();
  const double run_seconds =
      detail::seconds_per_call(exec, batch_seconds, [&] { plan.apply(exec, op, x, y); });

  result.report = plan.report(op);
  result.facts.insert(result.facts.end(), {{"x_entries", x.size()},
                                           {"y_entries", y.size()},
                                           {"plan_seconds", plan_seconds},
                                           {"run_seconds", run_seconds}});
  return to_host(exec, y);
}

}  // namespace

void run(const SpmspvArguments& arguments) {
  const SpmspvOptions options = plan_options(Exec(), arguments);
  const HostMatrix A = matrix_from(arguments.matrix, arguments.reading);
  const std::int64_t length = arguments.op == Op::none ? A.cols : A.rows;
  const HostSparseVector x = sparse_vector_from(arguments.vectors);
  if (x.length != length) {
    throw ShapeError("the vector in ", arguments.vectors, " has a length of ", x.length,
                     ", but this ", A.rows, " x ", A.cols, " matrix needs ", length);
  }

  Result result;
  describe(result, arguments.matrix, A);
  HostSparseVector y;
  with_scalar(A.values.is_complex || x.values.is_complex, [&](auto scalar) {
    y = multiply<decltype(scalar)>(arguments.op, options, A, x, result);
  });
  print_checked(arguments, arguments.json, result, [&] {
    return reference::spmspv(arguments.op, options.semiring, A, x).first_difference(y);
  });
  save_output(arguments, as_column(y));
  save_tuning(arguments, options);
}

}  // namespace quintet::cli
