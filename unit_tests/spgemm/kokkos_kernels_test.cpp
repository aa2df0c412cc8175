#include <KokkosSparse_CrsMatrix.hpp>

#include "reference/spgemm.hpp"
#include "support/crs_matrix.hpp"

namespace quintet::test {
namespace {

TEST(SpgemmKokkosKernels, ItsMatricesGiveOneOfItsMatrices) {
  const Kokkos::DefaultExecutionSpace exec;
  const HostMatrix host = generate_matrix("rmat:7:4");
  const Crs A = crs_of(exec, host);
  const Crs T = transpose(exec, A);
  const Crs C = spgemm(exec, A, T);
  const auto expected = reference::spgemm(host, reference::transposed(host));
  EXPECT_EQ(expected.first_difference(to_host(exec, C)), "");

  Kokkos::deep_copy(exec, C.values, 0.0);
  const SpgemmPlan plan(exec, A, T);
  plan.multiply(exec, A, T, C);
  EXPECT_EQ(expected.first_difference(to_host(exec, C)), "");
  EXPECT_EQ(expected.first_difference(to_host(exec, plan.multiply(exec, A, T))), "");
}

}  // namespace
}  // namespace quintet::test
