// The diagonal, scaling and filtering.
#include <quintet/entrywise.hpp>

#include "instances.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/summed_pattern.hpp"
#include "primitives/selection.hpp"
#include "runtime/operands.hpp"

namespace quintet::detail {

template <class T>
void require_length(const DenseArray<T>& vector, Index length, const char* name, const char* each) {
  if (vector.rows == length) return;
  throw ShapeError(name, " has ", vector.rows, " elements, but the matrix has ", length, " ", each);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void write_diagonal(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                    Index longest_row, const DenseArray<Scalar>& d) {
  constexpr const char* label = "quintet::diagonal::find";
  for_each(
      exec, label, d.rows, KOKKOS_LAMBDA(Index i) { d.data[i * d.row_stride] = Scalar(0); });
  for_each_entry(
      exec, label, A.pattern, longest_row, KOKKOS_LAMBDA(Index row, Index k) {
        if (A.pattern.columns[k] == row) add_atomically(d.data[row * d.row_stride], A.values[k]);
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void Entrywise<Exec, Scalar, Ordinal, Offset>::diagonal(const Exec& exec, const Matrix& A,
                                                        const DenseArray<Scalar>& d) {
  public_call("quintet::diagonal::once", [&] {
    require_length(d, min(A.pattern.rows, A.pattern.cols), "the diagonal", "on its diagonal");
    KnownPattern known;
    const Matrix sound = known.learn(exec, A);
    require_apart(exec, sound.pattern, {operand("the diagonal's elements", d)},
                  {operand("the matrix's values", sound.values, sound.pattern.entries)});
    write_diagonal(exec, sound, known.longest_row, d);
  });
}

/// Factors with no data are left out.
template <class Scalar, class Ordinal>
struct ScaleEntry {
  DenseArray<const Scalar> left;
  DenseArray<const Scalar> right;
  const Ordinal* columns;
  Scalar* values;

  KOKKOS_FUNCTION void operator()(Index row, Index k) const {
    Scalar value = values[k];
    if (left.data != nullptr) value = left.data[row * left.row_stride] * value;
    if (right.data != nullptr) value = value * right.data[columns[k] * right.row_stride];
    values[k] = value;
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void Entrywise<Exec, Scalar, Ordinal, Offset>::scale(const Exec& exec,
                                                     const OptionalFactors<Scalar>& left,
                                                     const Matrix& A,
                                                     const OptionalFactors<Scalar>& right) {
  public_call("quintet::scale::once", [&] {
    if (left) require_length(*left, A.pattern.rows, "left", "rows");
    if (right) require_length(*right, A.pattern.cols, "right", "columns");
    KnownPattern known;
    const auto pattern = known.learn(exec, A).pattern;
    const ScaleEntry<Scalar, Ordinal> scaling = {left.value_or(DenseArray<const Scalar>()),
                                                 right.value_or(DenseArray<const Scalar>()),
                                                 pattern.columns, const_cast<Scalar*>(A.values)};
    require_apart(exec, pattern, {operand("the matrix's values", A.values, pattern.entries)},
                  {operand("left", scaling.left), operand("right", scaling.right)});
    for_each_entry(exec, "quintet::scale::entries", pattern, known.longest_row, scaling);
  });
}

template <class Scalar>
KOKKOS_INLINE_FUNCTION double magnitude_of(const Scalar& value) {
  if constexpr (is_complex<Scalar>) {
    return Kokkos::abs(value);
  } else {
    return value < 0 ? -value : value;
  }
}

template <class Scalar, class Ordinal, class Offset>
struct PassesFilter {
  CsrArrays<Scalar, Ordinal, Offset> A;
  Part part;
  double threshold;        // negative for none
  const Scalar* diagonal;  // for a relative one

  KOKKOS_FUNCTION bool operator()(Index k, SegmentCursor& cursor) const {
    const Index row = cursor.advance(A.pattern.offsets, A.pattern.rows, k);
    const Index column = A.pattern.columns[k];
    if (column == row) return part != Part::strictly_lower && part != Part::strictly_upper;
    const bool is_lower = part == Part::lower || part == Part::strictly_lower;
    if (part != Part::all && is_lower != (column < row)) return false;
    if (threshold < 0) return true;
    double bound = threshold;
    if (diagonal != nullptr) {
      bound *= std::sqrt(magnitude_of(diagonal[row])) * std::sqrt(magnitude_of(diagonal[column]));
    }
    return !(magnitude_of(A.values[k]) <= bound);
  }
};

inline void require_valid(const FilterOptions& options, Index rows, Index cols) {
  if (options.part < Part::all || options.part > Part::strictly_upper) {
    throw ArgumentError("there is no Part with the value ", static_cast<int>(options.part));
  }
  if (options.threshold && !(*options.threshold >= 0)) {
    throw ArgumentError("threshold is ", *options.threshold, ", but must be 0 or more");
  }
  if (options.relative && !options.threshold) throw ArgumentError("relative needs a threshold");
  if (options.relative && rows != cols) {
    throw ShapeError("a relative threshold needs a square matrix, but this one is ", rows, " x ",
                     cols);
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void copy_selected(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                   const Selection& kept, const ResultArrays<Scalar, Ordinal>& result) {
  for_each(
      exec, "quintet::filter::copy", max(A.pattern.entries, A.pattern.rows + 1),
      KOKKOS_LAMBDA(Index i) {
        if (i <= A.pattern.rows) {
          set_offset(result.offsets, i, i == 0 ? 0 : kept.before(A.pattern.offsets[i]));
        }
        if (i >= A.pattern.entries || !kept.has(i)) return;
        result.columns[kept.before(i)] = A.pattern.columns[i];
        result.values[kept.before(i)] = A.values[i];
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void Entrywise<Exec, Scalar, Ordinal, Offset>::filter(const Exec& exec, const Matrix& A,
                                                      const ResultFor<Scalar, Ordinal>& result_for,
                                                      const FilterOptions& options) {
  public_call("quintet::filter::once", [&] {
    const Index rows = A.pattern.rows;
    require_valid(options, rows, A.pattern.cols);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::matrix, options.backend),
                          options.workspace, nullptr);
    KnownPattern known;
    const Matrix sorted = with_sorted_rows(context, known.learn(exec, A));
    auto* d = context.template temporary<Scalar>(options.relative ? rows : 0);
    if (options.relative)
      write_diagonal(exec, sorted, known.longest_row, DenseArray<Scalar>{d, rows, 1, 1, rows});
    const Selection kept =
        select_items(context, "quintet::filter::select", sorted.pattern.entries,
                     PassesFilter<Scalar, Ordinal, Offset>{sorted, options.part,
                                                           options.threshold.value_or(-1), d});
    copy_selected(exec, sorted, kept, result_for(kept.count));
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template struct Entrywise<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
