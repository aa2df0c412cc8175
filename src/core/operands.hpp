// The checks of a call's dense operands, once their rows are known to fit the matrix.
#pragma once

#include <quintet/error.hpp>

#include "core/aliasing.hpp"
#include "core/device.hpp"

namespace quintet::detail {

template <class T>
struct Named {
  DenseArray<T> array;
  const char* name;
};

/// Whether the output may be the very same array as the input.
enum class InPlace { refused, allowed };

template <class Exec, class Scalar, class Ordinal, class Offset>
void require_vectors(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                     const Named<const Scalar>& input, const Named<Scalar>& output,
                     InPlace in_place) {
  const auto& [in, in_name] = input;
  const auto& [out, out_name] = output;
  if (in.cols != out.cols) {
    throw ShapeError(in_name, " holds ", in.cols, " vectors, but ", out_name, " holds ", out.cols);
  }
  const bool may_be_same = in_place == InPlace::allowed;
  const bool is_same = in.data == out.data && (in.rows < 2 || in.row_stride == out.row_stride) &&
                       (in.cols < 2 || in.col_stride == out.col_stride);
  const Footprint written = footprint(out);
  if (!(may_be_same && is_same) && overlap(written, footprint(in))) {
    throw AliasError(in_name, " at ", in.data, " and ", out_name, " at ", out.data, " share memory",
                     may_be_same ? ", but are not the same vectors" : "");
  }
  if (overlap(written, A)) {
    throw AliasError(out_name, " at ", out.data, " shares memory with the matrix");
  }
  if (overlaps_itself(written)) {
    throw AliasError("elements of ", out_name, " share memory: its strides are ", out.row_stride,
                     " and ", out.col_stride);
  }
  require_on_device(exec, in, in_name);
  require_on_device(exec, out, out_name);
}

}  // namespace quintet::detail
