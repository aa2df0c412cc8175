// Kokkos Kernels' level-scheduled solves, with their symbolic phase done.
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_sptrsv.hpp>
#include <memory>

#include "sptrsv.hpp"

// Older versions have the functions only there.
namespace KokkosSparse {  // NOLINT(readability-identifier-naming)
using namespace Experimental;
}

namespace quintet::perf {
namespace {

using Algorithm = KokkosSparse::Experimental::SPTRSVAlgorithm;

/// With no `team_size` the library picks one.
template <class Scalar>
Call solve(const Problem<Scalar>& problem, Algorithm algorithm, int team_size) {
  using Handle =
      KokkosKernels::Experimental::KokkosKernelsHandle<int, int, Scalar, Exec, Exec::memory_space,
                                                       Exec::memory_space>;
  const auto handle = std::make_shared<Handle>();
  handle->create_sptrsv_handle(algorithm, static_cast<int>(problem.A.rows()), true);
  if (team_size > 0) handle->get_sptrsv_handle()->set_team_size(team_size);
  if (algorithm == Algorithm::SEQLVLSCHD_TP1CHAIN) {
    handle->get_sptrsv_handle()->reset_chain_threshold(team_size);
  }
  KokkosSparse::sptrsv_symbolic(handle.get(), problem.A.row_offsets(), problem.A.columns());
  return [problem, handle, algorithm, exec = Exec()] {
    const auto& A = problem.A;
    // In 4.7 this one starts its sums from what x holds.
    if (algorithm == Algorithm::SEQLVLSCHD_RP) Kokkos::deep_copy(exec, problem.out, Scalar(0));
    KokkosSparse::sptrsv_solve(handle.get(), A.row_offsets(), A.columns(), A.values(), problem.in,
                               problem.out);
  };
}

}  // namespace

void add_kokkos_kernels_solves(std::vector<Implementation>& all) {
  const auto add = [&](const char* name, Algorithm algorithm, int team_size) {
    all.emplace_back(name,
                     [=](const auto& problem) { return solve(problem, algorithm, team_size); });
  };
  add("kokkos_kernels_rows", Algorithm::SEQLVLSCHD_RP, 0);
  add("kokkos_kernels_teams", Algorithm::SEQLVLSCHD_TP1, is_gpu ? 0 : 1);
  if (!is_gpu) return;
  add("kokkos_kernels_teams_32", Algorithm::SEQLVLSCHD_TP1, 32);
  add("kokkos_kernels_chains", Algorithm::SEQLVLSCHD_TP1CHAIN, 128);
}

}  // namespace quintet::perf
