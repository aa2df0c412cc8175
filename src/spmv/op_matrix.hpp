// The matrix that a product multiplies by: the caller's, or a transposed or rounded copy.
#pragma once

#include <optional>

#include "backends/common/spmv/values.hpp"
#include "matrix/transpose.hpp"
#include "primitives/atomics.hpp"

namespace quintet::detail::spmv {

template <class Scalar, class Offset>
struct RoundValue {
  const Offset* sources;  // null unless the values are transposed
  const Scalar* from;
  Single<Scalar>* to;
  bool conjugate;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Scalar value = from[sources != nullptr ? Index{sources[k]} : k];
    to[k] = converted<Single<Scalar>>(conjugate_if(conjugate, value));
  }
};

/// op(A), in the precision that `storage` asks for.
template <class Scalar, class Ordinal, class Offset>
class OpMatrix {
 public:
  template <class Exec>
  OpMatrix(Context<Exec>& context, Op op, Storage storage, const CsrPattern<Ordinal, Offset>& A)
      : conjugate_(op == Op::conjugate_transpose),
        rounds_(storage == Storage::float32 && !is_single<Scalar>) {
    if (op != Op::none) transposed_ = transpose_pattern(context, A);
    if (rounds_) {
      rounded_ =
          context.template persistent<Single<Scalar>>("quintet::spmv::rounded_values", A.entries);
    } else if (transposed_) {
      values_ = context.template persistent<Scalar>("quintet::spmv::transposed_values", A.entries);
    }
  }

  /// Brings any copy's values up to date.
  template <class Exec>
  StoredCsr<Ordinal, Offset> load(const Exec& exec,
                                  const CsrArrays<Scalar, Ordinal, Offset>& A) const {
    const CsrPattern<Ordinal, Offset>& pattern = transposed_ ? transposed_->pattern : A.pattern;
    const Offset* sources = transposed_ ? transposed_->sources : nullptr;
    if (rounds_) {
      for_each(exec, "quintet::spmv::round_values", pattern.entries,
               RoundValue<Scalar, Offset>{sources, A.values, rounded_, conjugate_});
      return {pattern, stored_values(rounded_)};
    }
    if (!transposed_) return {pattern, stored_values(A.values)};
    gather_values(exec, pattern.entries, sources, A.values, values_, conjugate_);
    return {pattern, stored_values(values_)};
  }

 private:
  bool conjugate_;
  bool rounds_;
  std::optional<TransposedPattern<Ordinal, Offset>> transposed_;
  Scalar* values_ = nullptr;
  Single<Scalar>* rounded_ = nullptr;
};

}  // namespace quintet::detail::spmv
