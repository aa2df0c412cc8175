#include <iostream>
#include <quintet/model.hpp>
#include <string>
#include <vector>

#include "bfs.hpp"
#include "conv.hpp"
#include "pcg.hpp"
#include "spgemm.hpp"
#include "spmspv.hpp"
#include "spmv.hpp"
#include "sptrsv.hpp"

int main(int argc, char** argv) {
  namespace perf = quintet::perf;
  const Kokkos::ScopeGuard kokkos(argc, argv);

  // Defaults go first, so that the caller's own flags win. Forced algorithms, PCG, BFS, sparse
  // vectors and convolution run on request.
  std::string filter =
      "--benchmark_filter=^(copy|spmv|sptrsv|spgemm).*/"
      "(quintet|quintet_generic|quintet_own_workspace|cusparse_(csr.*|sell|spsv|alg1|reuse)|kokkos_"
      "kernels.*|device)$";
  std::string min_time = "--benchmark_min_time=0.03";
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
  const perf::Operation spmv = perf::spmv_operation();
  const perf::Operation sptrsv = perf::sptrsv_operation();
  const perf::Operation spgemm = perf::spgemm_operation();
  const perf::Operation spmspv = perf::spmspv_operation();
  const perf::Operation bfs = perf::bfs_operation();
  const perf::Operation pcg = perf::pcg_operation();
  for (const perf::Input& input : inputs) {
    if (input.is_for_spgemm) perf::add_benchmarks(spgemm, input);
    if (!input.is_for_vectors) continue;
    perf::add_benchmarks(spmv, input);
    perf::add_benchmarks(sptrsv, input);
    perf::add_benchmarks(spmspv, input);
    perf::add_benchmarks(bfs, input);
    if (input.is_stencil()) perf::add_benchmarks(pcg, input);
  }
  perf::add_conv_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();

  perf::print_spmv_summary(std::cerr, inputs);
  perf::print_sptrsv_summary(std::cerr, inputs);
  perf::print_spgemm_summary(std::cerr, inputs);
  perf::print_spmspv_summary(std::cerr, inputs);
  perf::print_bfs_summary(std::cerr, inputs);
  perf::print_conv_summary(std::cerr);
  perf::print_pcg_summary(std::cerr, inputs);
  perf::release_input();
  return perf::any_failed() ? 1 : 0;
}
