#include <iostream>
#include <quintet/model.hpp>
#include <string>
#include <vector>

#include "spmv.hpp"

int main(int argc, char** argv) {
  namespace perf = quintet::perf;
  const Kokkos::ScopeGuard kokkos(argc, argv);

  // Defaults go first, so that the caller's own flags win. Forced algorithms run only on request.
  std::string filter =
      "--benchmark_filter=/(quintet|quintet_generic|cusparse_.*|kokkos_kernels.*|device)$";
  std::string min_time = "--benchmark_min_time=0.1";
  std::vector<char*> words = {argv[0], filter.data(), min_time.data()};
  words.insert(words.end(), argv + 1, argv + argc);
  int count = static_cast<int>(words.size());
  benchmark::Initialize(&count, words.data());
  if (benchmark::ReportUnrecognizedArguments(count, words.data())) return 2;

  const perf::Exec exec;
  benchmark::AddCustomContext("device", quintet::device_profile(exec).name());
  benchmark::AddCustomContext("concurrency", std::to_string(exec.concurrency()));
  const std::vector<perf::Input> inputs = perf::selected_inputs();
  perf::add_copy_benchmark();
  perf::add_spmv_benchmarks(inputs);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();

  perf::print_spmv_summary(std::cerr, inputs);
  perf::release_spmv_input();
  return perf::any_failed() ? 1 : 0;
}
