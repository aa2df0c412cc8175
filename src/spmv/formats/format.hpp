// A matrix in one storage format, and the functions that convert to each.
#pragma once

#include <memory>
#include <string>

#include "core/context.hpp"

namespace quintet::detail::spmv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Format {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  Format() = default;
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  /// Copies or points at A's values. Conversion handles the pattern alone, so this must follow it.
  virtual void load_values(const Exec& exec, const Matrix& A) = 0;

  /// Takes up to vectors_at_once() vectors.
  virtual void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const = 0;
  virtual int vectors_at_once() const = 0;

  virtual std::string describe() const = 0;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
using FormatPtr = std::unique_ptr<Format<Exec, Scalar, Ordinal, Offset>>;

template <class Ordinal>
struct Slicing;

// All of these take a matrix with at least one entry.

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_csr_vector(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A, int lanes);

/// `longest_row` may be an upper bound.
template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_merge_path(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A, Index longest_row);

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_sliced_ell(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A,
    const Slicing<Ordinal>& slicing);

/// Holds the first `width` entries of each row.
template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_ell(Context<Exec>& context,
                                                  const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                  Index width);

/// Holds all but the first `skipped` entries of each row.
template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_coo(Context<Exec>& context,
                                                  const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                  Index skipped);

}  // namespace quintet::detail::spmv
