// A matrix in one storage format, and the launch of its kernels.
//
// A format holds values of type `Stored`, and multiplies vectors of type `Scalar`, in which it also
// sums. Its conversion reads the pattern alone. A function that launches a KOKKOS_LAMBDA and does
// not depend on both types is `static`, since a unit that instantiates another pair would share it
// with the library: primitives/parallel.hpp says why it must not.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "backends/common/spmv/partitioned_layout.hpp"
#include "primitives/parallel.hpp"
#include "runtime/launch.hpp"
#include "spmv/analysis.hpp"
#include "spmv/choice.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/spmv/kernels.hpp"
#endif

namespace quintet::detail::spmv {

/// What a format is converted from.
template <class Ordinal, class Offset>
struct Conversion {
  CsrPattern<Ordinal, Offset> pattern;  // with an entry; or a RowRange, which may have none
  const Features& features;             // of the whole matrix
  const Choice& choice;
  Index longest_row;                // may be an upper bound
  Slicings<Ordinal> slicings = {};  // of `pattern`

  LaunchShape shape() const { return shape_of(choice.setting, choice.hints); }
};

template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
class Format {
 public:
  using Matrix = CsrArrays<Stored, Ordinal, Offset>;

  Format() = default;
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  /// Copies or points at A's values. Must follow the conversion.
  virtual void load_values(const Exec& exec, const Matrix& A) = 0;

  /// Takes any number of vectors.
  void apply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const {
    const Index at_once = vectors_at_once();
    for (Index first = 0; first < io.y.cols; first += at_once) {
      Operands<Scalar> batch = io;
      batch.x.data += first * io.x.col_stride;
      batch.y.data += first * io.y.col_stride;
      batch.x.cols = batch.y.cols = min(at_once, io.y.cols - first);
      multiply(exec, backend, batch);
    }
  }

  /// Its layout and blocks as a part of a shared launch, if it can be one.
  virtual std::optional<PartLayout<Stored, Scalar, Ordinal, Offset>> as_part() const {
    return std::nullopt;
  }

  virtual std::string describe() const = 0;

 private:
  /// Takes up to vectors_at_once() vectors.
  virtual void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const = 0;
  virtual int vectors_at_once() const = 0;
};

template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
using FormatPtr = std::unique_ptr<Format<Exec, Stored, Scalar, Ordinal, Offset>>;

/// The Storage of the row that the choice names, with no values yet.
template <class Table, class Stored, class Scalar, class Exec, class Ordinal, class Offset>
FormatPtr<Exec, Stored, Scalar, Ordinal, Offset> make_format(
    Context<Exec>& context, const Conversion<Ordinal, Offset>& from) {
  return Table::visit(from.choice.setting.algorithm, [&](auto row) {
    using Row = decltype(row);
    using Storage = typename Row::template Storage<Exec, Stored, Scalar, Ordinal, Offset>;
    return FormatPtr<Exec, Stored, Scalar, Ordinal, Offset>(
        std::make_unique<Storage>(context, from));
  });
}

/// Consecutive rows of a matrix. As a matrix of their own, their offsets do not start from zero.
struct RowRange {
  Index first;
  Index rows;
  Index entries;

  template <class Ordinal, class Offset>
  CsrPattern<Ordinal, Offset> of(const CsrPattern<Ordinal, Offset>& A) const {
    return {rows, A.cols, entries, A.offsets + first, A.columns};
  }
};

template <class Exec>
struct TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedKernels<Kokkos::Cuda> {
  template <template <class...> class Layout, class... Types, class Scalar>
  static void multiply(const Kokkos::Cuda& exec, const Layout<Types...>& A,
                       const Operands<Scalar>& io) {
    // Index types map to themselves.
    const auto layout = retype_pointers<Layout<CudaScalar<Types>...>>(A);
    run_cuda(exec, A.label, [&](cudaStream_t stream) {
      return cuda_backend::multiply(stream, layout, to_cuda_operands(io));
    });
  }
};
#endif

/// Enqueues a layout's kernel. Each layout has a multiply_generic, in its format's header. The
/// tuned kernels are compiled apart, and only for matrices that are stored in the vectors' type.
template <class Stored, class Exec, class Layout, class Scalar>
void launch(const Exec& exec, [[maybe_unused]] Backend backend, const Layout& A,
            const Operands<Scalar>& io) {
  if constexpr (TunedFor<Exec, TunedKernels> && std::is_same_v<Stored, Scalar>) {
    if (backend == Backend::tuned) return TunedKernels<Exec>::multiply(exec, A, io);
  }
  multiply_generic(exec, A, io);
}

/// Teams whose kernel is compiled to fit any block size that the model may choose.
template <class Exec>
using Blocks = Kokkos::TeamPolicy<Exec, InArguments, Kokkos::LaunchBounds<max_block_threads>>;

/// Clearing is a kernel of its own, so that not even a speculative load reads an unset y.
template <class Scalar, bool Clears>
struct ScaleRow {
  Scalar beta;
  DenseArray<Scalar> y;

  KOKKOS_FUNCTION void operator()(Index row) const {
    for (Index v = 0; v < y.cols; ++v) {
      Scalar& element = y.data[row * y.row_stride + v * y.col_stride];
      element = Clears ? Scalar(0) : beta * element;
    }
  }
};

/// y = beta * y, where beta == 0 overwrites. It is too simple to tune, so every backend uses it.
template <class Exec, class Scalar>
void scale(const Exec& exec, const Scalar& beta, const DenseArray<Scalar>& y) {
  constexpr const char* label = "quintet::spmv::scale";
  if (beta == Scalar(0)) return for_each(exec, label, y.rows, ScaleRow<Scalar, true>{beta, y});
  if (beta != Scalar(1)) for_each(exec, label, y.rows, ScaleRow<Scalar, false>{beta, y});
}

}  // namespace quintet::detail::spmv
