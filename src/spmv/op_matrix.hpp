// The matrix that a product multiplies by: the caller's, or a transposed or rounded copy.
#pragma once

#include <optional>

#include "backends/common/spmv/values.hpp"
#include "matrix/transpose.hpp"
#include "primitives/atomics.hpp"
#include "runtime/matrix_size.hpp"

namespace quintet::detail::spmv {

template <class From, class To, class Offset>
struct CopyValue {
  const Offset* sources;  // of the blocks, and null unless the values are transposed
  int block;
  const From* from;
  To* to;
  bool conjugate;

  KOKKOS_FUNCTION void operator()(Index k) const {
    to[k] = converted<To>(conjugate_if(conjugate, from[sources != nullptr ? source_of(k) : k]));
  }

  KOKKOS_FUNCTION Index source_of(Index k) const {
    if (block == 1) return sources[k];
    const int values = block * block;
    const auto within = static_cast<int>(k % values);
    return Index{sources[k / values]} * values + (within % block * block + within / block);
  }
};

/// op(A), in the precision that `storage` asks for. A block matrix stays one.
template <class Scalar, class Ordinal, class Offset>
class OpMatrix {
  using Matrix = BlockArrays<Scalar, Ordinal, Offset>;

 public:
  template <class Exec>
  OpMatrix(Context<Exec>& context, Op op, Storage storage, const Matrix& A)
      : conjugate_(op == Op::conjugate_transpose),
        rounds_(storage == Storage::float32 && !is_single<Scalar>) {
    const Index entries = expanded_size(A.pattern, A.size).entries;
    if (op != Op::none) transposed_ = transpose_pattern(context, A.pattern);
    if (rounds_) {
      rounded_ =
          context.template persistent<Single<Scalar>>("quintet::spmv::rounded_values", entries);
    } else if (transposed_) {
      values_ = context.template persistent<Scalar>("quintet::spmv::transposed_values", entries);
    }
  }

  /// Brings any copy's values up to date.
  template <class Exec>
  StoredCsr<Ordinal, Offset> load(const Exec& exec, const Matrix& A) const {
    StoredCsr<Ordinal, Offset> stored = {transposed_ ? transposed_->pattern : A.pattern,
                                         stored_values(A.values), BlockSize::of(A.size)};
    const Offset* sources = transposed_ ? transposed_->sources : nullptr;
    const auto copy_to = [&]<class To>(const char* label, To* to) {
      for_each(exec, label, stored.entries(),
               CopyValue<Scalar, To, Offset>{sources, A.size, A.values, to, conjugate_});
      stored.values = stored_values(to);
    };
    if (rounds_) {
      copy_to("quintet::spmv::round_values", rounded_);
    } else if (transposed_) {
      copy_to("quintet::spmv::transpose_values", values_);
    }
    return stored;
  }

 private:
  bool conjugate_;
  bool rounds_;
  std::optional<TransposedPattern<Ordinal, Offset>> transposed_;
  Scalar* values_ = nullptr;
  Single<Scalar>* rounded_ = nullptr;
};

}  // namespace quintet::detail::spmv
