// Kokkos Kernels' native SpGEMM. C is kept warm; the library allocates its own workspace.
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_spgemm.hpp>
#include <memory>

#include "spgemm.hpp"

namespace quintet::perf {
namespace {

// Where the two phases take arrays. Those that take matrices allocate C.
#if KOKKOSKERNELS_VERSION >= 40600
namespace phases = KokkosSparse;
#else
namespace phases = KokkosSparse::Experimental;
#endif

template <class Scalar>
class KokkosKernelsProduct {
 public:
  KokkosKernelsProduct(const Problem<Scalar>& problem, KokkosSparse::SPGEMMAlgorithm algorithm)
      : problem_(problem), algorithm_(algorithm) {}

  void multiply() {
    const auto& A = problem_.A;
    const auto& B = problem_.B;
    handle_.create_spgemm_handle(algorithm_);
    phases::spgemm_symbolic(&handle_, rows_, inner_, cols_, A.row_offsets(), A.columns(), false,
                            B.row_offsets(), B.columns(), false, offsets_);
    const auto& C = pooled_result(problem_, handle_.get_spgemm_handle()->get_c_nnz());
    *problem_.C = {C.cols(), offsets_, C.columns(), C.values()};

    auto columns = problem_.C->columns();
    auto values = problem_.C->values();
    phases::spgemm_numeric(&handle_, rows_, inner_, cols_, A.row_offsets(), A.columns(), A.values(),
                           false, B.row_offsets(), B.columns(), B.values(), false, offsets_,
                           columns, values);
  }

 private:
  using Memory = Exec::memory_space;

  Problem<Scalar> problem_;
  KokkosSparse::SPGEMMAlgorithm algorithm_;
  int rows_ = static_cast<int>(problem_.A.rows());
  int inner_ = static_cast<int>(problem_.A.cols());
  int cols_ = static_cast<int>(problem_.B.cols());
  Kokkos::View<int*, Memory> offsets_{"offsets", problem_.A.row_offsets().size()};
  KokkosKernels::Experimental::KokkosKernelsHandle<int, int, Scalar, Exec, Memory, Memory> handle_;
};

}  // namespace

void add_kokkos_kernels_spgemm(std::vector<Implementation>& all) {
  // SPGEMM_KK_LP is left out: in 4.7 it faults on some inputs, and is no faster on the others.
  using KokkosSparse::SPGEMMAlgorithm;
  const auto add = [&](const char* name, SPGEMMAlgorithm algorithm) {
    all.emplace_back(name, [=]<class Scalar>(const Problem<Scalar>& problem) -> Call {
      const auto product = std::make_shared<KokkosKernelsProduct<Scalar>>(problem, algorithm);
      return [product] { product->multiply(); };
    });
  };
  add("kokkos_kernels", SPGEMMAlgorithm::SPGEMM_KK);
  add("kokkos_kernels_memory", SPGEMMAlgorithm::SPGEMM_KK_MEMORY);

  if (!is_gpu) add("kokkos_kernels_dense", SPGEMMAlgorithm::SPGEMM_KK_DENSE);
}

}  // namespace quintet::perf
