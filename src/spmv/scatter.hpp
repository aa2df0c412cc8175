// The transposed product straight from CSR, for one-shot calls. Each row scatters into y.
#pragma once

#include "backends/common/spmv/structure_checks.hpp"
#include "backends/common/spmv/vectors.hpp"
#include "primitives/atomics.hpp"
#include "primitives/parallel.hpp"
#include "runtime/context.hpp"
#include "spmv/format.hpp"

namespace quintet::detail::spmv {

/// The GPU form: a thread to an entry, so that long rows cost no more than short ones. The same
/// threads check the offsets. A fault belongs to no one element of y, so the first gets its NaN.
template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
void scatter_atomically(const Exec& exec, const CsrArrays<Stored, Ordinal, Offset>& A,
                        bool conjugate, const Operands<Scalar>& io) {
  scale(exec, io.beta, io.y);
  const Index threads = max(A.pattern.entries, A.pattern.rows);
  for_each(
      exec, "quintet::spmv::scatter", threads, KOKKOS_LAMBDA(Index k) {
        const auto& pattern = A.pattern;
        const auto add_nan = [&](Index row, const Scalar& refused) {
          for (Index v = 0; v < io.y.cols && row < io.y.rows; ++v) {
            add_atomically(io.y.data[row * io.y.row_stride + v * io.y.col_stride], refused);
          }
        };
        if (starts_wrong(pattern, io.checks)) {
          const auto refused = refuse_offsets<Scalar>(pattern, 0, io.checks);
          for (Index row = k; row < io.y.rows; row += threads) add_nan(row, refused);
          return;
        }
        if (k < pattern.rows &&
            !is_span_within(pattern.offsets[k], pattern.offsets[k + 1], io.checks)) {
          return add_nan(0, refuse_offsets<Scalar>(pattern, k, io.checks));
        }
        if (k >= pattern.entries || k >= pattern.offsets[pattern.rows]) return;
        const Index column = pattern.columns[k];
        if (column < 0 || column >= pattern.cols) {
          return add_nan(0, refuse_column<Scalar>(column, pattern.cols, io.checks));
        }
        const Index row = segment_of(pattern.offsets, pattern.rows, k);
        const Scalar value = conjugate_if(conjugate, static_cast<Scalar>(A.values[k]));
        const Scalar* x = io.x.data + row * io.x.row_stride;
        Scalar* y = io.y.data + column * io.y.row_stride;
        for (Index v = 0; v < io.y.cols; ++v) {
          add_atomically(y[v * io.y.col_stride], io.alpha * (value * x[v * io.x.col_stride]));
        }
      });
}

/// The host form: each thread has its own copy of y, since atomics on a CPU are slow, and slowest
/// on a thin matrix. The copies are limited to the size of A's values.
template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
void scatter_privately(Context<Exec>& context, const CsrArrays<Stored, Ordinal, Offset>& A,
                       bool conjugate, const Operands<Scalar>& io) {
  const auto& pattern = A.pattern;
  const Index copies =
      min(Index{context.exec.concurrency()}, max(pattern.entries / pattern.cols, Index{1}));
  const Index thread_entries = ceil_div(pattern.entries, copies);
  auto* partial = context.template temporary<Scalar>(copies * pattern.cols);

  for (Index v = 0; v < io.y.cols; ++v) {
    for_each(context.exec, "quintet::spmv::scatter", copies, [=](Index part) {
      Scalar* mine = partial + part * pattern.cols;
      for (Index col = 0; col < pattern.cols; ++col) mine[col] = Scalar(0);
      const Index end = min((part + 1) * thread_entries, pattern.entries);
      Index k = part * thread_entries;
      for (Index row = segment_of(pattern.offsets, pattern.rows, k); k < end; ++row) {
        const Scalar x = io.x.data[row * io.x.row_stride + v * io.x.col_stride];
        for (const Index row_end = min(Index{pattern.offsets[row + 1]}, end); k < row_end; ++k) {
          const Index column = pattern.columns[k];
          if (column < 0 || column >= pattern.cols) {
            mine[0] = refuse_column<Scalar>(column, pattern.cols, io.checks);
          } else {
            mine[column] += conjugate_if(conjugate, static_cast<Scalar>(A.values[k])) * x;
          }
        }
      }
    });
    for_each(context.exec, "quintet::spmv::scatter_sum", pattern.cols, [=](Index col) {
      Scalar sum(0);
      for (Index part = 0; part < copies; ++part) sum += partial[part * pattern.cols + col];
      store(io, col, sum, v);
    });
  }
}

/// A has a row. On a host it has an entry and a column too, and its offsets have been checked.
template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
void scatter(Context<Exec>& context, const CsrArrays<Stored, Ordinal, Offset>& A, bool conjugate,
             const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    scatter_privately(context, A, conjugate, io);
  } else {
    scatter_atomically(context.exec, A, conjugate, io);
  }
}

}  // namespace quintet::detail::spmv
