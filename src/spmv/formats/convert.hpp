// From a choice to its format.
#pragma once

#include "spmv/analysis.hpp"
#include "spmv/formats/hyb.hpp"
#include "spmv/model/work.hpp"

namespace quintet::detail::spmv {

/// A is the whole matrix or a RowRange of it, as `rows` describes. `slicings` are of A.
template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> convert_rows(Context<Exec>& context,
                                                      const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                      const Features& features,
                                                      const RowStats& rows, const Setting& setting,
                                                      CacheHints hints,
                                                      const Slicings<Ordinal>& slicings) {
  const LaunchShape shape = shape_of(setting, hints);
  switch (setting.algorithm) {
    case SpmvAlgorithm::merge_path:
      return make_merge_path(context, A, rows.longest_row, setting.one_launch, shape);
    case SpmvAlgorithm::sliced_ell: {
      const auto& slicing = slicings[setting.sorted];
      return make_sliced_ell(
          context, A,
          slicing ? *slicing
                  : lay_out_slices(context, A.pattern, rows.longest_row, features.block,
                                   setting.sorted ? features.window : 1),
          shape);
    }
    case SpmvAlgorithm::ell:
      return make_ell(context, A, rows.longest_row, shape);
    case SpmvAlgorithm::coo:
      return make_coo(context, A, 0);
    case SpmvAlgorithm::hyb:
      return std::make_unique<Hyb<Exec, Scalar, Ordinal, Offset>>(context, A, features.hyb_width,
                                                                  shape);
    case SpmvAlgorithm::column_panels:
      return make_column_panels(context, A, panel_width(features.cols, setting.panels),
                                rows.longest_row, shape);
    default:
      return make_csr_vector(context, A, setting.lanes, shape);
  }
}

/// For a matrix with at least one entry. The format is ready to multiply.
template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> convert(Context<Exec>& context,
                                                 const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                 const Features& features, const Choice& choice,
                                                 const Slicings<Ordinal>& slicings = {}) {
  FormatPtr<Exec, Scalar, Ordinal, Offset> format;
  if (choice.parts.empty()) {
    format = convert_rows(context, A, features, features.whole(), choice.setting, choice.hints,
                          slicings);
  } else {
    std::vector<RangeFormat<Exec, Scalar, Ordinal, Offset>> ranges;
    for (const Part& part : choice.parts) {
      const RowStats rows = features.rows_between(part.first_row, part.end_row);
      const RowRange range = {part.first_row, rows.rows, rows.entries};
      ranges.push_back({range, convert_rows(context, range.of(A), features, rows, part.setting,
                                            choice.hints, Slicings<Ordinal>{})});
    }
    const LaunchShape shape = shape_of(choice.setting, choice.hints);
    format = make_partitioned(context, std::move(ranges),
                              choice.setting.one_launch ? std::optional(shape) : std::nullopt);
  }
  format->load_values(context.exec, A);
  return format;
}

}  // namespace quintet::detail::spmv
