// Calls that must fail to compile, each with a message that says what to do. One is chosen by
// macro.
#include <quintet/conv.hpp>
#include <quintet/spmv.hpp>

using Exec = Kokkos::DefaultExecutionSpace;

template <class Scalar, class Ordinal = int>
using Matrix = quintet::CsrMatrix<Scalar, Exec::memory_space, Ordinal>;

void call() {
#if defined(MIXED_SCALARS)
  quintet::spmv(Exec(), 1, Matrix<double>(), Kokkos::View<float*>(), 0, Kokkos::View<float*>());
#elif defined(TYPE_NOT_COMPILED)
  const quintet::SpmvPlan plan(Exec(), Matrix<Kokkos::complex<float>>{});
#elif defined(DOUBLE_FEATURES)
  const quintet::ConvLayer layer(Exec(), Kokkos::View<double***>{});
#endif
}
