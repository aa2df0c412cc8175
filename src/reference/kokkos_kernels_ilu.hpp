// Kokkos Kernels' ILU(0), for the tests and benchmarks that are built with that library.
#pragma once

#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_spiluk.hpp>
#include <quintet/matrix.hpp>

// Older versions have the factorisation only there.
namespace KokkosSparse {  // NOLINT(readability-identifier-naming)
using namespace Experimental;
}

namespace quintet::reference {

template <class Exec>
class KokkosKernelsIlu {
  using Memory = typename Exec::memory_space;
  using Matrix = CsrMatrix<double, Memory>;
  using Indices = Kokkos::View<int*, Memory>;
  using Values = Kokkos::View<double*, Memory>;
  static constexpr int fill_level = 0;

 public:
  /// Analyses and factors a matrix that has sorted rows, no repeats and a whole diagonal.
  explicit KokkosKernelsIlu(const Matrix& A) : A_(A) {
    const auto rows = static_cast<int>(A.rows());
    const auto room = static_cast<int>(A.nnz()) + rows;
    handle_.create_spiluk_handle(KokkosSparse::SPILUKAlgorithm::SEQLVLSCHD_TP1, rows, room, room);
    Indices l_offsets("L offsets", rows + 1);
    Indices u_offsets("U offsets", rows + 1);
    Indices l_columns("L columns", room);
    Indices u_columns("U columns", room);
    KokkosSparse::spiluk_symbolic(&handle_, fill_level, A.row_offsets(), A.columns(), l_offsets,
                                  l_columns, u_offsets, u_columns);
    Kokkos::resize(l_columns, handle_.get_spiluk_handle()->get_nnzL());
    Kokkos::resize(u_columns, handle_.get_spiluk_handle()->get_nnzU());
    L_ = Matrix(rows, l_offsets, l_columns, Values("L values", l_columns.size()));
    U_ = Matrix(rows, u_offsets, u_columns, Values("U values", u_columns.size()));
    factor();
  }

  void factor() {
    // It takes these by references that are not const.
    Indices l_offsets = L_.row_offsets();
    Indices u_offsets = U_.row_offsets();
    Indices l_columns = L_.columns();
    Indices u_columns = U_.columns();
    Values l_values = L_.values();
    Values u_values = U_.values();
    KokkosSparse::spiluk_numeric(&handle_, fill_level, A_.row_offsets(), A_.columns(), A_.values(),
                                 l_offsets, l_columns, l_values, u_offsets, u_columns, u_values);
  }

  /// With ones on its diagonal.
  const Matrix& lower() const { return L_; }
  const Matrix& upper() const { return U_; }

 private:
  KokkosKernels::Experimental::KokkosKernelsHandle<int, int, double, Exec, Memory, Memory> handle_;
  Matrix A_;
  Matrix L_;
  Matrix U_;
};

}  // namespace quintet::reference
