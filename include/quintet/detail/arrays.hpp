// The canonical operands: unmanaged, const where they are inputs, and free of Kokkos, so that the
// tuned backends take them too.
#pragma once

#include <cstdint>

namespace quintet::detail {

/// Every count and position that is not stored in a matrix.
using Index = std::int64_t;

template <class Ordinal, class Offset>
struct CsrPattern {
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;                // until the pattern is validated, the arrays' length
  const Offset* offsets = nullptr;  // may be null when there are no rows
  const Ordinal* columns = nullptr;
};

template <class Scalar, class Ordinal, class Offset>
struct CsrArrays {
  CsrPattern<Ordinal, Offset> pattern;
  const Scalar* values = nullptr;
};

/// Block CSR: the pattern is of the blocks, each of which has size * size values, row by row.
template <class Scalar, class Ordinal, class Offset>
struct BlockArrays : CsrArrays<Scalar, Ordinal, Offset> {
  int size = 1;
};

/// Row offsets whose width is known only at run time, which spares the kernels a type parameter.
struct AnyOffsets {
  void* data = nullptr;
  bool is_wide = false;  // std::int64_t, or else std::int32_t
};

/// A matrix that is written.
template <class Scalar, class Ordinal>
struct ResultArrays {
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  AnyOffsets offsets;
  Ordinal* columns = nullptr;
  Scalar* values = nullptr;
};

/// One vector, or several side by side. Strides count elements.
template <class Scalar>
struct DenseArray {
  Scalar* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;
};

/// Where a kernel reports bad input. With no word, it reports nothing.
struct FaultSink {
  std::uint64_t* word = nullptr;
  std::uint32_t token = 0;
};

struct PendingSample;

/// What a product checks its matrix against as it reads it.
struct ProductChecks {
  FaultSink faults = {};
  Index array_length = INT64_MAX;   // which no offset may pass
  bool is_validated = true;         // or else nothing has looked at the pattern yet
  PendingSample* sample = nullptr;  // on the host: a comparison that a launch may take along
};

/// The dense side of y = alpha * A * x + beta * y.
template <class Scalar>
struct Operands {
  Scalar alpha;
  DenseArray<const Scalar> x;
  Scalar beta;
  DenseArray<Scalar> y;
  ProductChecks checks = {};
};

/// The dense side of A * x = b.
template <class Scalar>
struct System {
  DenseArray<const Scalar> b;
  DenseArray<Scalar> x;
  double omega = 1;  // by which A's diagonal is divided, for over-relaxation
};

}  // namespace quintet::detail
