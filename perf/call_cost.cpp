// What a call costs through each interface: a product of one entry, in the default execution space.
#include <benchmark/benchmark.h>
#include <quintet/quintet.h>

#include <quintet/spmv.hpp>

/// In call_cost.f90.
extern "C" void apply_from_fortran(quintet_context context, quintet_spmv_plan plan, const double* x,
                                   double* y, int calls);

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
constexpr int calls = 1000;

void require_success(quintet_status status) {
  if (status != QUINTET_SUCCESS) throw quintet::Error(quintet_last_error());
}

/// Its `a_call` is in seconds.
template <class Calls>
void add(const char* name, const Calls& make_calls) {
  benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    while (state.KeepRunning()) {
      make_calls();
      Kokkos::fence();
    }
    state.counters["a_call"] = {
        calls, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
  })->UseRealTime();
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  benchmark::Initialize(&argc, argv);
  const Exec exec;
  const Kokkos::View<int*> offsets("offsets", 2);
  const Kokkos::View<int*> columns("columns", 1);
  const Kokkos::View<double*> values("values", 1);
  const Kokkos::View<double*> x("x", 1);
  const Kokkos::View<double*> y("y", 1);
  Kokkos::deep_copy(Kokkos::subview(offsets, 1), 1);
  const quintet::SpmvPlan product(exec, quintet::CsrMatrix(1, offsets, columns, values));

  quintet_context context = nullptr;
  quintet_matrix A = nullptr;
  quintet_spmv_plan plan = nullptr;
  const bool is_host = std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace>;
  require_success(
      quintet_context_create(&context, is_host ? QUINTET_HOST : QUINTET_DEVICE, nullptr));
  require_success(quintet_matrix_wrap_csr(context, &A, 1, 1, 1, offsets.data(), columns.data(),
                                          values.data(), QUINTET_INT32, QUINTET_INT32,
                                          QUINTET_FLOAT64, 0));
  require_success(quintet_spmv_plan_create(context, &plan, A, nullptr));

  add("cpp", [&] {
    for (int k = 0; k < calls; ++k) product.apply(exec, 1, x, 0, y);
  });
  add("c", [&] {
    const double one = 1;
    const double zero = 0;
    for (int k = 0; k < calls; ++k) {
      require_success(
          quintet_spmv_apply(context, plan, QUINTET_OP_NONE, &one, x.data(), &zero, y.data()));
    }
  });
#ifdef QUINTET_HAS_FORTRAN
  add("fortran", [&] { apply_from_fortran(context, plan, x.data(), y.data(), calls); });
#endif
  benchmark::RunSpecifiedBenchmarks();
  require_success(quintet_spmv_plan_destroy(plan));
  require_success(quintet_matrix_destroy(A));
  require_success(quintet_context_destroy(context));
}
