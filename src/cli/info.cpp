#include <iostream>
#include <quintet/quintet.hpp>

#include "arguments.hpp"
#include "input.hpp"
#include "output.hpp"
#include "planning.hpp"
#include "plot.hpp"
#include "scalar_choice.hpp"

namespace quintet::cli {
namespace {

std::string compiled_scalars() {
  const std::string list =
      detail::concat(QUINTET_ENABLE_FLOAT ? ", float" : "", QUINTET_ENABLE_DOUBLE ? ", double" : "",
                     QUINTET_ENABLE_COMPLEX_FLOAT ? ", complex<float>" : "",
                     QUINTET_ENABLE_COMPLEX_DOUBLE ? ", complex<double>" : "");
  return list.substr(2);
}

std::vector<Fact> build_and_device(const Exec& exec, const DeviceProfile& profile) {
  const std::string kokkos = detail::concat(KOKKOS_VERSION / 10000, '.', KOKKOS_VERSION / 100 % 100,
                                            '.', KOKKOS_VERSION % 100);
  return {{"version", QUINTET_VERSION},
          {"kokkos", kokkos},
          {"scalars", compiled_scalars()},
          {"column_bits", QUINTET_ENABLE_ORDINAL_INT64 ? "32, 64" : "32"},
          {"offset_bits", QUINTET_ENABLE_OFFSET_INT64 ? "32, 64" : "32"},
          {"execution_space", Exec::name()},
          {"concurrency", std::int64_t{exec.concurrency()}},
          {"profile", profile.name()}};
}

}  // namespace

void run(const InfoArguments& arguments) {
  const Exec exec;
  const SpmvOptions options = plan_options(exec, arguments);
  Result result{build_and_device(exec, options.profile ? *options.profile : device_profile(exec))};
  if (arguments.matrix.empty()) return print(std::cout, result, arguments.json);

  const HostMatrix A = matrix_from(arguments.matrix, arguments.reading);
  describe(result, arguments.matrix, A);
  Report report;
  with_scalar(A.values.is_complex, [&](auto scalar) {
    const Progress progress("analysing");
    const auto on_device = to_device<decltype(scalar)>(exec, A);
    if (loads_kernels_lazily) const SpmvPlan warming(exec, on_device, untimed(options));
    report = SpmvPlan(exec, on_device, options).report();
  });
  result.report = report;
  const bool plot_to_stdout = arguments.plot == "-";
  print(plot_to_stdout ? std::cerr : std::cout, result, arguments.json);
  save_tuning(arguments, options);
  if (!arguments.plot.empty()) save_plot(arguments.plot, arguments.matrix, A, report);
}

}  // namespace quintet::cli
