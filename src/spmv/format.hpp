// A matrix in one storage format, and the launch of its kernels.
//
// A format's `Scalar` is in double precision, which sizes its partial sums. It holds values of
// either precision, and multiplies vectors that are at least as precise. Its conversion reads the
// pattern alone.
#pragma once

#include <bit>
#include <memory>
#include <optional>
#include <quintet/config.hpp>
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
  Index first_row = 0;              // of a RowRange

  LaunchShape shape() const { return shape_of(choice.setting, choice.hints); }

  /// Room for `count` values, in the precision that the format will be given. Loading them places
  /// their pages.
  template <class Scalar, class Exec>
  StoredValues allocate_values(Context<Exec>& context, const char* label, Index count) const {
    const int bytes = features.bytes.stored;
    return {context.template persistent<UnplacedByte>(label, count * bytes),
            bytes < int{sizeof(Scalar)}};
  }
};

/// Whether the library has kernels for vectors of this type.
template <class T>
inline constexpr bool is_compiled = false;
template <>
inline constexpr bool is_compiled<float> = QUINTET_ENABLE_FLOAT;
template <>
inline constexpr bool is_compiled<double> = QUINTET_ENABLE_DOUBLE;
template <>
inline constexpr bool is_compiled<Kokkos::complex<float>> = QUINTET_ENABLE_COMPLEX_FLOAT;
template <>
inline constexpr bool is_compiled<Kokkos::complex<double>> = QUINTET_ENABLE_COMPLEX_DOUBLE;

/// Calls use(from, to) with both arrays in their own type, which is the same.
template <class Scalar, class Use>
void with_both(const StoredValues& from, const StoredValues& to, const Use& use) {
  with_values<Scalar>(to, [&](auto* typed) {
    use(static_cast<const std::remove_pointer_t<decltype(typed)>*>(from.data), typed);
  });
}

/// Where a format's kernel leaves the parts of x^H y.
struct DotTerms {
  void* data = nullptr;
  Index count = 0;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
class Format {
 public:
  Format() = default;
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  /// Copies or points at A's values. Must follow the conversion.
  virtual void load_values(const Exec& exec, const StoredCsr<Ordinal, Offset>& A) = 0;

  /// Takes any number of vectors, and at most `most` of them in a pass.
  template <class Vector>
  void apply(const Exec& exec, Backend backend, const Operands<Vector>& io,
             int most = vectors_per_pass) const {
    const Index at_once = min(vectors_at_once(), most);
    for (Index first = 0; first < io.y.cols; first += at_once) {
      multiply(exec, backend, some_vectors(io, first, at_once));
    }
  }

  virtual int vectors_at_once() const = 0;

  /// None unless the backend's kernel can form a dot product as it multiplies.
  virtual DotTerms dot_terms(Backend /*backend*/) const { return {}; }

  /// Its layout and blocks as a part of a shared launch, if it can be one.
  virtual std::optional<PartLayout<Scalar, Ordinal, Offset>> as_part() const {
    return std::nullopt;
  }

  /// For a report. May wait for `exec`.
  virtual std::string describe(const Exec& exec) const = 0;

 private:
  /// These take up to vectors_at_once() vectors.
  virtual void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const = 0;
  virtual void multiply(const Exec& exec, Backend backend,
                        const Operands<Single<Scalar>>& io) const = 0;
};

/// The base of a format whose `enqueue` is a template on the vectors' type.
template <template <class...> class Derived, class Exec, class Scalar, class Ordinal, class Offset>
class FormatOf : public Format<Exec, Scalar, Ordinal, Offset> {
  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const final {
    if constexpr (is_compiled<Scalar>) derived().enqueue(exec, backend, io);
  }

  void multiply(const Exec& exec, Backend backend, const Operands<Single<Scalar>>& io) const final {
    if constexpr (is_compiled<Single<Scalar>>) derived().enqueue(exec, backend, io);
  }

  const auto& derived() const {
    return static_cast<const Derived<Exec, Scalar, Ordinal, Offset>&>(*this);
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
using FormatPtr = std::unique_ptr<Format<Exec, Scalar, Ordinal, Offset>>;

/// The format of the row that the choice names, with no values yet.
template <class Table, class Scalar, class Exec, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_format(Context<Exec>& context,
                                                     const Conversion<Ordinal, Offset>& from) {
  return Table::visit(from.choice.setting.algorithm, [&](auto row) {
    using Row = decltype(row);
    using Converted = typename Row::template Converted<Exec, Scalar, Ordinal, Offset>;
    return FormatPtr<Exec, Scalar, Ordinal, Offset>(std::make_unique<Converted>(context, from));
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
      return cuda_backend::multiply(stream, layout, retyped(io));
    });
  }

  template <class Scalar>
  static Operands<CudaScalar<Scalar>> retyped(const Operands<Scalar>& io) {
    using To = CudaScalar<Scalar>;
    return {to_cuda_scalar(io.alpha),
            retype_pointers<DenseArray<const To>>(io.x),
            to_cuda_scalar(io.beta),
            retype_pointers<DenseArray<To>>(io.y),
            io.epilogue,
            retype_pointers<DenseArray<const To>>(io.b),
            retype_pointers<DenseArray<const To>>(io.scale),
            reinterpret_cast<To*>(io.dot),
            reinterpret_cast<To*>(io.dot_terms),
            io.first_row,
            io.checks};
  }
};
#endif

/// One of a layout's types, with sums in the type of the vectors.
template <class T, class Vector>
using ForVectors = std::conditional_t<std::is_integral_v<T>, T, Vector>;

/// Enqueues a layout's kernel. Each layout has a multiply_generic, in its format's header.
template <class Exec, template <class...> class Layout, class... Types, class Vector>
void launch(const Exec& exec, [[maybe_unused]] Backend backend, const Layout<Types...>& layout,
            const Operands<Vector>& io) {
  // A layout holds its sums by pointer only.
  const auto A = std::bit_cast<Layout<ForVectors<Types, Vector>...>>(layout);
  if constexpr (TunedFor<Exec, TunedKernels>) {
    if (backend == Backend::tuned) return TunedKernels<Exec>::multiply(exec, A, io);
  }
  multiply_generic(exec, A, io);
}

/// Teams whose kernel is compiled to fit any block size that the model may choose.
template <class Exec>
using Blocks = Kokkos::TeamPolicy<Exec, InArguments, Kokkos::LaunchBounds<max_block_threads>>;

/// Clearing is a kernel of its own, so that not even a speculative load reads an unset y.
template <class Scalar, bool Clears>
struct StoreZeroSums {
  Operands<Scalar> io;

  KOKKOS_FUNCTION void operator()(Index row) const {
    for (Index v = 0; v < io.y.cols; ++v) {
      Scalar& y = element(io.y, row, v);
      if constexpr (Clears) {
        y = Scalar(0);
      } else {
        y = io.epilogue > Epilogue::dot ? stepped(io, row, Scalar(0), v) : io.beta * y;
      }
    }
  }
};

/// The epilogue of a product with no entries. It is too simple to tune, so every backend uses it.
template <class Exec, class Scalar>
void store_zero_sums(const Exec& exec, const Operands<Scalar>& io) {
  constexpr const char* label = "quintet::spmv::scale";
  const bool only_scales = io.epilogue <= Epilogue::dot || io.epilogue == Epilogue::add_scaled;
  if (only_scales && io.beta == Scalar(1)) return;
  if (only_scales && io.beta == Scalar(0)) {
    return for_each(exec, label, io.y.rows, StoreZeroSums<Scalar, true>{io});
  }
  for_each(exec, label, io.y.rows, StoreZeroSums<Scalar, false>{io});
}

}  // namespace quintet::detail::spmv
