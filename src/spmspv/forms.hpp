// The copies of a matrix that the algorithms read.
#pragma once

#include "backends/common/spmspv/layout.hpp"
#include "matrix/transpose.hpp"
#include "spmspv/model/work.hpp"

namespace quintet::detail::spmspv {

template <class Scalar, class Ordinal, class Offset>
struct KeptForm {
  /// Values that follow the caller's.
  struct Copy {
    Index count = 0;
    const Offset* sources = nullptr;
    Scalar* values = nullptr;
  };

  MatrixLayout<Scalar, Ordinal, Offset> form;
  bool is_native = false;
  Copy of_lines = {};
  Copy of_tiles = {};

  template <class Exec>
  void take_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) {
    if (is_native) form.csr = A;
    for (const Copy& copy : {of_lines, of_tiles}) {
      gather_values(exec, copy.count, copy.sources, A.values, copy.values);
    }
  }
};

/// Whether no row is empty, and each lies in one segment of a pull.
template <class Exec, class Ordinal, class Offset>
bool has_whole_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  const Index others = reduce<Kokkos::Sum>(
      exec, "quintet::spmspv::whole_rows", A.rows, KOKKOS_LAMBDA(Index row, Index & count) {
        const Index word = row / word_bits;
        const bool is_cut = word_start(A, word + 1) - word_start(A, word) > pull_segment;
        count += is_cut || row_length(A, row) == 0 ? 1 : 0;
      });
  return others == 0;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
KeptForm<Scalar, Ordinal, Offset> make_form(Context<Exec>& context,
                                            const CsrArrays<Scalar, Ordinal, Offset>& A,
                                            const Features& features, const Choice& choice);

}  // namespace quintet::detail::spmspv
