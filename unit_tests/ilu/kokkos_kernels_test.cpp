#include <map>

#include "reference/ilu.hpp"
#include "reference/inputs.hpp"
#include "reference/kokkos_kernels_ilu.hpp"
#include "support/crs_matrix.hpp"

namespace quintet::test {
namespace {

TEST(IluKokkosKernels, ItsMatrixGivesItsFactors) {
  const Kokkos::DefaultExecutionSpace exec;
  for (const char* recipe : {"grid2d5:12", "fem3dof:3", "rmat:7:8"}) {
    const HostMatrix host = reference::with_dominant_diagonal(generate_matrix(recipe), true);
    const reference::KokkosKernelsIlu<Kokkos::DefaultExecutionSpace> theirs(
        to_device<double>(exec, host));
    std::vector<std::map<std::int64_t, double>> rows(host.rows);
    // U's diagonal replaces L's ones.
    for (const HostMatrix& factor :
         {to_host(exec, theirs.lower()), to_host(exec, theirs.upper())}) {
      for (std::int64_t row = 0; row < host.rows; ++row) {
        for (std::int64_t k = factor.row_offsets[row]; k < factor.row_offsets[row + 1]; ++k)
          rows[row][factor.columns[k]] = factor.values.parts[k];
      }
    }
    reference::ExpectedFactors expected = {{host.rows, host.cols}, reference::ilu(host).slack};
    for (const auto& row : rows) {
      for (const auto& [col, value] : row) {
        expected.LU.columns.push_back(col);
        expected.LU.values.push_back(value);
      }
      expected.LU.row_offsets.push_back(expected.LU.nnz());
    }
    const IluPlan plan(exec, crs_of(exec, host));
    EXPECT_EQ(expected.first_difference(to_host(exec, plan.factors())), "") << recipe;
  }
}

}  // namespace
}  // namespace quintet::test
