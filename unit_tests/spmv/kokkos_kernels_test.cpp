#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#if __has_include(<KokkosSparse_BsrMatrix.hpp>)
#include <KokkosSparse_BsrMatrix.hpp>
#endif

#include "reference/inputs.hpp"
#include "reference/spmv.hpp"
#include "support/crs_matrix.hpp"

namespace quintet::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

class SpmvKokkosKernels : public OnSpace<Exec> {};

TEST_F(SpmvKokkosKernels, AgreesWithKokkosKernelsOnItsOwnMatrix) {
  const Crs A = crs_of(instance, generate_matrix("rmat:8:8"));
  const auto x = vector(reference::random_values(256, false, 1).parts);
  const auto ours = vector(Doubles(256));
  const auto theirs = vector(Doubles(256));
  const SpmvPlan plan(instance, A);
  for (const Op op : {Op::none, Op::transpose}) {
    KokkosSparse::spmv(op == Op::none ? "N" : "T", 2.0, A, x, 0.5, theirs);
    plan.apply(instance, op, 2.0, x, 0.5, ours);
    const Doubles expected = elements(theirs);
    const Doubles actual = elements(ours);
    for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_NEAR(actual[i], expected[i], 1e-11);
  }
}

TEST_F(SpmvKokkosKernels, UsesItsArraysWithNoCopy) {
  const HostMatrix host = generate_matrix("grid2d5:3");
  const Crs A = crs_of(instance, host);
  validate(instance, A);
  EXPECT_TRUE(to_host(instance, A) == host);
  const auto arrays = detail::canonical_matrix<Exec>(A);
  EXPECT_EQ(arrays.values, A.values.data());
  EXPECT_EQ(arrays.pattern.columns, A.graph.entries.data());
  EXPECT_EQ(static_cast<const void*>(arrays.pattern.offsets), A.graph.row_map.data());

  Kokkos::deep_copy(instance, A.values, 1.0);
  const auto y = vector(Doubles(9));
  spmv(instance, 1, A, vector(Doubles(9, 1)), 0, y);
  EXPECT_EQ(elements(y), (Doubles{3, 4, 3, 4, 5, 4, 3, 4, 3}));
  EXPECT_EQ(SpmvPlan(instance, Crs()).report().bytes_held, 0U);
}

#if __has_include(<KokkosSparse_BsrMatrix.hpp>)
TEST_F(SpmvKokkosKernels, TakesABsrMatrix) {
  const Exec& exec = instance;
  const HostMatrix host = generate_matrix("fem3dof:3");
  const KokkosSparse::Experimental::BsrMatrix<double, int, Crs::device_type, void, CrsOffset> A(
      crs_of(exec, host), 3);
  EXPECT_TRUE(to_host(exec, to_csr(exec, A)) == host);

  const Kokkos::View<double*> x("x", host.cols);
  const Kokkos::View<double*> y("y", host.rows);
  Kokkos::deep_copy(x, 1.0);
  SpmvPlan(exec, A).apply(exec, 1, x, 0, y);
  EXPECT_EQ(reference::spmv(Op::none, 1, host, to_host(exec, x)).first_difference(to_host(exec, y)),
            "");
}
#endif

}  // namespace
}  // namespace quintet::test
