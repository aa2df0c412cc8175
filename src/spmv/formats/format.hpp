// A matrix in one storage format, and the functions that convert to each.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <vector>

#include "backends/common/spmv/partitioned_layout.hpp"
#include "runtime/context.hpp"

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

  /// The format, layout and blocks with which it shares a launch, if it can.
  virtual std::optional<PartLayout<Scalar, Ordinal, Offset>> as_part() const {
    return std::nullopt;
  }

  virtual std::string describe() const = 0;

 private:
  /// Takes up to vectors_at_once() vectors.
  virtual void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const = 0;
  virtual int vectors_at_once() const = 0;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
using FormatPtr = std::unique_ptr<Format<Exec, Scalar, Ordinal, Offset>>;

template <class Ordinal>
struct Slicing;

/// Consecutive rows of a matrix. As a matrix of their own, their offsets do not start from zero.
struct RowRange {
  Index first;
  Index rows;
  Index entries;

  template <class Scalar, class Ordinal, class Offset>
  CsrArrays<Scalar, Ordinal, Offset> of(const CsrArrays<Scalar, Ordinal, Offset>& A) const {
    return {{rows, A.pattern.cols, entries, A.pattern.offsets + first, A.pattern.columns},
            A.values};
  }
};

// These three also take a RowRange of a matrix, even one with no entries.

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_csr_vector(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A, int lanes,
    LaunchShape shape);

/// `longest_row` may be an upper bound.
template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_merge_path(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A, Index longest_row,
    bool one_launch, LaunchShape shape);

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_sliced_ell(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A,
    const Slicing<Ordinal>& slicing, LaunchShape shape);

// The others take a whole matrix with at least one entry.

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_column_panels(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A, Index panel_width,
    Index longest_row, LaunchShape shape);

template <class Exec, class Scalar, class Ordinal, class Offset>
struct RangeFormat {
  RowRange range;
  FormatPtr<Exec, Scalar, Ordinal, Offset> format;
};

/// With a `shared_launch`, every range has that shape and can be a part.
template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_partitioned(
    Context<Exec>& context, std::vector<RangeFormat<Exec, Scalar, Ordinal, Offset>> ranges,
    std::optional<LaunchShape> shared_launch);

/// Holds the first `width` entries of each row.
template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_ell(Context<Exec>& context,
                                                  const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                  Index width, LaunchShape shape);

/// Holds all but the first `skipped` entries of each row.
template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_coo(Context<Exec>& context,
                                                  const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                  Index skipped);

}  // namespace quintet::detail::spmv
