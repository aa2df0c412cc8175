#include <algorithm>
#include <string>
#include <vector>

#include "amg.hpp"
#include "bfs.hpp"
#include "context.hpp"
#include "conv.hpp"
#include "conv_cloud.hpp"
#include "network.hpp"
#include "pcg.hpp"
#include "preconditioners.hpp"
#include "read.hpp"
#include "setup.hpp"
#include "spgemm.hpp"
#include "spmspv.hpp"
#include "spmv.hpp"
#include "sptrsv.hpp"
#include "triangles.hpp"

int main(int argc, char** argv) {
  namespace perf = quintet::perf;
  const std::string command = perf::command_line(argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);

  // Defaults go first, so that the caller's own flags win. Forced algorithms, the peers' slower
  // variants, whole solvers and reading run on request.
  std::string filter =
      "--benchmark_filter=^(copy|sp|ilu|gauss|bfs|conv|voxel|transpose|add|assembly|galerkin).*/("
      "quintet|quintet_generic|"
      "quintet_own_workspace|cusparse|cusparse_(csr.*|coo.*|bsr.*|sell.*|sp.*|alg1|reuse)|"
      "kokkos_kernels.*|graphblas.*|mkl.*|device)$";
  std::string min_time = "--benchmark_min_time=0.01";
  std::vector<char*> words = {argv[0], filter.data(), min_time.data()};
  words.insert(words.end(), argv + 1, argv + argc);
  int count = static_cast<int>(words.size());
  benchmark::Initialize(&count, words.data());
  if (benchmark::ReportUnrecognizedArguments(count, words.data())) return 2;

  perf::add_context(command);
  perf::add_copy_benchmark();
  std::vector<perf::Operation> products = perf::spmv_operations();
  for (const int columns : {2, 8, 32, 128}) {
    for (const bool is_row_major : {false, true})
      products.push_back(perf::spmm_operation({columns, is_row_major}));
  }

  const perf::Operation sptrsv = perf::sptrsv_operation();
  const perf::Operation ilu0 = perf::ilu0_operation();
  const std::vector<perf::Operation> in_solvers = {perf::sptrsm_operation({4, false}),
                                                   perf::sptrsm_operation({4, true}),
                                                   perf::sptrsm_operation({32, false}),
                                                   perf::sptrsm_operation({32, true}),
                                                   perf::ilu_apply_operation(),
                                                   perf::gauss_seidel_operation(),
                                                   perf::pcg_operation(),
                                                   perf::pcg_solve_operation()};
  const perf::Operation spgemm = perf::spgemm_operation();
  const std::vector<perf::Operation> on_matrices = perf::matrix_operations();
  const std::vector<perf::Operation> galerkin = perf::galerkin_operations();
  const perf::Operation spmspv = perf::spmspv_operation();
  const perf::Operation triangles = perf::triangles_operation();
  const perf::Operation bfs = perf::bfs_operation();
  for (const perf::Input& input : perf::selected_inputs()) {
    perf::add_read_benchmark(input);
    if (input.set != perf::Set::large && input.set != perf::Set::mesh)
      perf::add_benchmarks(spgemm, input);
    if (input.set != perf::Set::large && input.set != perf::Set::mesh)
      perf::add_benchmarks(triangles, input);
    if (input.set == perf::Set::product) continue;
    for (const perf::Operation& product : products) perf::add_benchmarks(product, input);
    perf::add_benchmarks(sptrsv, input);
    perf::add_benchmarks(ilu0, input);
    if (input.set != perf::Set::real) {
      for (const perf::Operation& operation : in_solvers) perf::add_benchmarks(operation, input);
    }
    const bool is_listed = input.set == perf::Set::listed;
    if (is_listed || input.set == perf::Set::mesh) {
      for (const perf::Operation& operation : on_matrices) perf::add_benchmarks(operation, input);
    }
    if (is_listed || !input.prolongator().empty()) {
      for (const perf::Operation& operation : galerkin) perf::add_benchmarks(operation, input);
    }
    if (is_listed || std::ranges::count(perf::multigrid_set, input.name) > 0) {
      perf::add_benchmarks(perf::amg_operation(input.name == "G3_circuit"), input);
    }
    if (input.set == perf::Set::mesh) continue;
    perf::add_benchmarks(spmspv, input);
    perf::add_benchmarks(bfs, input);
  }
  perf::add_conv_benchmarks();
  perf::add_network_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();  // whose instances must end before Kokkos does
  benchmark::Shutdown();

  perf::release_benchmark();
  perf::release_input();
  perf::release_cloud();
  return perf::any_failed() ? 1 : 0;
}
