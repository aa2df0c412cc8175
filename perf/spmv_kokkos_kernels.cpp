#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#include <memory>

#include "spmv.hpp"

namespace quintet::perf {
namespace {

template <class Scalar>
using Crs = KokkosSparse::CrsMatrix<Scalar, int, Exec::device_type, void, int>;

template <class Scalar>
Crs<Scalar> as_crs(const Problem<Scalar>& problem) {
  const auto& A = problem.A;
  return Crs<Scalar>("A", static_cast<int>(A.rows()), static_cast<int>(A.cols()),
                     static_cast<int>(A.nnz()), A.values(), A.row_offsets(), A.columns());
}

}  // namespace

#if __has_include(<KokkosSparse_spmv_handle.hpp>)

template <class Scalar>
Call product_with_handle(const Problem<Scalar>& problem, KokkosSparse::SPMVAlgorithm algorithm) {
  using Vector = Kokkos::View<Scalar*>;
  using Handle = KokkosSparse::SPMVHandle<Exec, Crs<Scalar>, Vector, Vector>;
  return [problem, exec = Exec(), A = as_crs(problem),
          handle = std::make_shared<Handle>(algorithm)] {
    KokkosSparse::spmv(exec, handle.get(), "N", Scalar(1), A, problem.in, Scalar(0), problem.out);
  };
}

void add_kokkos_kernels_products(std::vector<Implementation>& all) {
  all.emplace_back("kokkos_kernels", [](const auto& problem) {
    return product_with_handle(problem, KokkosSparse::SPMV_DEFAULT);
  });
  all.emplace_back("kokkos_kernels_merge_path", [](const auto& problem) {
    return product_with_handle(problem, KokkosSparse::SPMV_MERGE_PATH);
  });
}

#else

void add_kokkos_kernels_products(std::vector<Implementation>& all) {
  all.emplace_back("kokkos_kernels", []<class Scalar>(const Problem<Scalar>& problem) -> Call {
    return [problem, A = as_crs(problem)] {
      KokkosSparse::spmv("N", Scalar(1), A, problem.in, Scalar(0), problem.out);
    };
  });
}

#endif

}  // namespace quintet::perf
