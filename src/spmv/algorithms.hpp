// SpMV's table of algorithms. A new format needs its layout in backends/common/spmv, its tuned
// kernel in backends/cuda/spmv, and a header here with its generic kernel, its Format and its row.
#pragma once

#include <quintet/spmv_options.hpp>

#include "model/algorithm_table.hpp"
#include "spmv/column_panels.hpp"
#include "spmv/coo.hpp"
#include "spmv/csr_vector.hpp"
#include "spmv/ell.hpp"
#include "spmv/expanded.hpp"
#include "spmv/format.hpp"
#include "spmv/merge_path.hpp"
#include "spmv/partitioned.hpp"
#include "spmv/sliced_ell.hpp"

namespace quintet::detail::spmv {

using Algorithms = model::AlgorithmTable<spmv_algorithms, CsrVector, MergePath, SlicedEll, Ell, Coo,
                                         Hyb, ColumnPanels, Partitioned>;

/// A in the chosen format. `Scalar` is its type in double precision. A has at least one entry.
/// `analysed` is the pattern of its single entries, if the features are from analysis.
template <class Scalar, class Exec, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> convert(Context<Exec>& context,
                                                 const StoredCsr<Ordinal, Offset>& A,
                                                 const CsrPattern<Ordinal, Offset>& analysed,
                                                 const Features& features, const Choice& choice,
                                                 const Slicings<Ordinal>& slicings = {}) {
  const auto make = [&](const CsrPattern<Ordinal, Offset>& pattern) {
    return make_format<Algorithms, Scalar>(
        context, Conversion<Ordinal, Offset>{pattern, features, choice,
                                             features.whole().longest_row, slicings});
  };
  FormatPtr<Exec, Scalar, Ordinal, Offset> format =
      expands_blocks(features, choice.setting.algorithm)
          ? std::make_unique<ExpandedFormat<Exec, Scalar, Ordinal, Offset>>(context, A, features,
                                                                            make)
          : make(analysed);
  format->load_values(context.exec, A);
  return format;
}

}  // namespace quintet::detail::spmv
