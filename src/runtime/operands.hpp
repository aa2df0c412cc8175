// The checks of a call's operands, once their rows are known to fit the matrix.
#pragma once

#include <initializer_list>
#include <quintet/error.hpp>

#include "runtime/aliasing.hpp"
#include "runtime/device.hpp"

namespace quintet::detail {

template <class T>
struct Named {
  DenseArray<T> array;
  const char* name;
};

/// Whether the output may be the very same array as the input.
enum class InPlace { refused, allowed };

template <class Exec, template <class, class, class> class Form, class Stored, class Ordinal,
          class Offset, class Scalar = Stored>
void require_vectors(const Exec& exec, const Form<Stored, Ordinal, Offset>& A,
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

/// An array of any type.
struct Operand {
  const char* name;
  const void* data;
  Footprint memory;
};

template <class T>
Operand operand(const char* name, const DenseArray<T>& array) {
  return {name, array.data, footprint(array)};
}

template <class T>
Operand operand(const char* name, const T* data, Index count) {
  return {name, data, footprint(data, count)};
}

/// Throws unless the device can reach every array, and no output shares memory with anything.
template <class Exec, class Ordinal, class Offset>
void require_apart(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                   std::initializer_list<Operand> outputs, std::initializer_list<Operand> inputs) {
  for (const Operand& output : outputs) {
    const auto refuse = [&](const char* other) {
      throw AliasError(output.name, " at ", output.data, " share memory with ", other);
    };
    if (overlaps_itself(output.memory)) refuse("one another");
    if (overlap(output.memory, A)) refuse("the matrix");
    for (const auto& others : {outputs, inputs}) {
      for (const Operand& other : others) {
        if (&other != &output && overlap(output.memory, other.memory)) refuse(other.name);
      }
    }
  }
  for (const auto& arrays : {outputs, inputs}) {
    for (const auto& [name, data, memory] : arrays) {
      if (memory.rows > 0 && memory.cols > 0) Device<Exec>::require_reachable(exec, data, name);
    }
  }
}

}  // namespace quintet::detail
