// The copies of a matrix that the algorithms read.
#pragma once

#include "backends/common/spmspv/form.hpp"
#include "core/transpose.hpp"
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

  Form<Scalar, Ordinal, Offset> form;
  bool is_native = false;
  Copy of_lines = {};
  Copy of_tiles = {};

  template <class Exec>
  void take_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) {
    if (is_native) form.lines = A;
    for (const Copy& copy : {of_lines, of_tiles}) {
      gather_values(exec, copy.count, copy.sources, A.values, copy.values);
    }
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
KeptForm<Scalar, Ordinal, Offset> make_form(Context<Exec>& context,
                                            const CsrArrays<Scalar, Ordinal, Offset>& A,
                                            bool is_transposed, const Choice& choice);

}  // namespace quintet::detail::spmspv
