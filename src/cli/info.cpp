#include <iostream>
#include <quintet/quintet.hpp>

#include "arguments.hpp"
#include "input.hpp"
#include "output.hpp"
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

std::vector<Fact> build_and_device(const Exec& exec) {
  const DeviceProfile profile = device_profile(exec);
  const std::string kokkos = detail::concat(KOKKOS_VERSION / 10000, '.', KOKKOS_VERSION / 100 % 100,
                                            '.', KOKKOS_VERSION % 100);
  return {{"version", QUINTET_VERSION},
          {"kokkos", kokkos},
          {"scalars", compiled_scalars()},
          {"column_bits", QUINTET_ENABLE_ORDINAL_INT64 ? "32, 64" : "32"},
          {"offset_bits", QUINTET_ENABLE_OFFSET_INT64 ? "32, 64" : "32"},
          {"execution_space", Exec::name()},
          {"concurrency", std::int64_t{exec.concurrency()}},
          {"profile", profile.name},
          {"profile_bytes_per_second", profile.bytes_per_second},
          {"profile_launch_seconds", profile.launch_seconds}};
}

}  // namespace

void run(const InfoArguments& arguments) {
  const Exec exec;
  Result result{build_and_device(exec)};
  if (!arguments.matrix.empty()) {
    const HostMatrix A = matrix_from(arguments.matrix, arguments.reading);
    describe(result, arguments.matrix, A);
    const Progress progress("analysing");
    with_scalar(A.values.is_complex, [&](auto scalar) {
      result.report = SpmvPlan(exec, to_device<decltype(scalar)>(exec, A)).report();
    });
  }
  print(std::cout, result, arguments.json);
}

}  // namespace quintet::cli
