// Kokkos Kernels' ILU(0), whose symbolic phase runs on the host.
#include "preconditioners.hpp"
#include "reference/kokkos_kernels_ilu.hpp"

namespace quintet::perf {
namespace {

/// Writes a factor's entries into their places in LU, but with `skips_diagonal` not those.
void merge_factor(const Matrix<double>& factor, bool skips_diagonal, const Matrix<double>& LU) {
  const int* offsets = factor.row_offsets().data();
  const int* columns = factor.columns().data();
  const double* values = factor.values().data();
  const int* merged_offsets = LU.row_offsets().data();
  const int* merged_columns = LU.columns().data();
  double* merged = LU.values().data();
  Kokkos::parallel_for(
      "merge_factor", Range(0, LU.rows()), KOKKOS_LAMBDA(std::int64_t row) {
        for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
          const int place = find_entry(merged_offsets, merged_columns, row, columns[k]);
          if (place >= 0 && (!skips_diagonal || columns[k] != row)) merged[place] = values[k];
        }
      });
}

Call prepare_spiluk(const Problem<double>& problem) {
  constexpr std::int64_t most_host_rows = 1 << 15;
  if (!is_gpu && problem.A.rows() > most_host_rows)
    throw NotApplicable("on a host it takes a dense row of memory for each row of a level");
  const auto ilu = std::make_shared<reference::KokkosKernelsIlu<Exec>>(problem.A);
  keep_check([=] {
    const Matrix<double> LU = scaled(problem.A, 0);
    merge_factor(ilu->lower(), true, LU);
    merge_factor(ilu->upper(), false, LU);
    return factor_difference(problem.A, LU);
  });
  return [=] { ilu->factor(); };
}

}  // namespace

void add_kokkos_kernels_ilu(std::vector<Implementation>& all) {
  all.emplace_back("kokkos_kernels", prepare_spiluk);
  all.back().times_plan = true;
}

}  // namespace quintet::perf
