#include "reference/sptrsv.hpp"

#include <quintet/detail/timing.hpp>
#include <quintet/quintet.hpp>

#include "input.hpp"
#include "scalar_choice.hpp"
#include "sptrsv/model.hpp"
#include "vector_command.hpp"

namespace quintet::cli {
namespace {

std::int64_t entries_in(Triangle triangle, const HostMatrix& A) {
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      if (triangle == Triangle::lower ? A.columns[k] <= row : A.columns[k] >= row) ++count;
    }
  }
  return count;
}

/// Adds the report and the timings to `result`, and returns x.
template <class Scalar>
HostArray solve(Op op, const SptrsvOptions& options, const HostMatrix& host_A,
                const HostArray& host_b, Result& result) {
  const Progress progress("planning and timing");
  const Exec exec;
  const auto A = to_device<Scalar>(exec, host_A);
  const auto b = to_device<Scalar>(exec, host_b);
  const auto x = to_device<Scalar>(exec, host_b);

  if (loads_kernels_lazily) SptrsvPlan(exec, A, options).prepare(exec, op);
  const Kokkos::Timer timer;
  SptrsvPlan plan(exec, A, options);
  plan.prepare(exec, op);
  const double plan_seconds = timer.seconds();
  const double run_seconds =
      detail::seconds_per_call(exec, batch_seconds, [&] { plan.solve(exec, op, b, x); });

  result.report = plan.report(op);
  add_timings(result, {plan_seconds, run_seconds}, entries_in(options.triangle, host_A),
              host_b.cols, detail::is_complex<Scalar>);
  return to_host(exec, x);
}

}  // namespace

void run(const SptrsvArguments& arguments) {
  SptrsvOptions options = arguments.options;
  if (!arguments.profile.empty()) options.profile = load_profile(Exec(), arguments.profile);
  const HostMatrix A = matrix_from(arguments.matrix, arguments.reading);
  detail::sptrsv::require_valid(options, A.rows, A.cols);
  const HostArray b = vectors_for(arguments, A, arguments.reading);

  Result result;
  describe(result, arguments.matrix, A);
  HostArray x;
  try {
    with_scalar(A.values.is_complex || b.values.is_complex, [&](auto scalar) {
      x = solve<decltype(scalar)>(arguments.op, options, A, b, result);
    });
  } catch (const SingularError& error) {
    throw StructureError("row ", error.row() + 1, " of ", arguments.matrix, " has ",
                         error.is_missing() ? "no diagonal entry" : "a zero on the diagonal",
                         " (rows count from 1; --unit takes the diagonal as ones)");
  }

  print_checked(arguments, arguments.json, result, [&] {
    return reference::sptrsv_given({A, b, options.triangle, options.diagonal, arguments.op}, x)
        .first_difference(x);
  });
  save_output(arguments, x);
}

}  // namespace quintet::cli
