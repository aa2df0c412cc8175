// The sum of two matrices: in one shot by merging, and with a plan by sorting.
#include <quintet/add.hpp>

#include "instances.hpp"
#include "matrix/place_in_row.hpp"
#include "matrix/sum_plan.hpp"
#include "primitives/selection.hpp"

namespace quintet::detail {

template <class Ordinal, class Offset>
void require_same_shape(const CsrPattern<Ordinal, Offset>& A,
                        const CsrPattern<Ordinal, Offset>& B) {
  if (A.rows == B.rows && A.cols == B.cols) return;
  throw ShapeError("A is ", A.rows, " x ", A.cols, " and B is ", B.rows, " x ", B.cols,
                   ", but the terms of a sum must have one shape");
}

/// For sorted rows with no repeats. C's entries are A's, and the extra ones that only B has. So an
/// entry's position is the number of both kinds before it, and each finds that for itself.
template <class Exec, class Scalar, class Ordinal, class Offset>
void merge_sorted(Context<Exec>& context, const Addends<Scalar, Ordinal, Offset>& terms,
                  Index longest_row, const ResultFor<Scalar, Ordinal>& result_for) {
  using Place = PlaceInRow<Ordinal, Offset>;
  const Exec& exec = context.exec;
  const CsrPattern<Ordinal, Offset> A = terms.A.pattern;
  const CsrPattern<Ordinal, Offset> B = terms.B.pattern;
  const Selection extra = select_items(
      context, "quintet::add::find_extra", B.entries,
      KOKKOS_LAMBDA(Index k, SegmentCursor & cursor) {
        return !Place(A, cursor.advance(B.offsets, B.rows, k), B.columns[k]).is_there;
      });
  const ResultArrays<Scalar, Ordinal> C = result_for(A.entries + extra.count);
  for_each(
      exec, "quintet::add::offsets", A.rows + 1, KOKKOS_LAMBDA(Index row) {
        set_offset(C.offsets, row, row == 0 ? 0 : A.offsets[row] + extra.before(B.offsets[row]));
      });
  for_each_entry(
      exec, "quintet::add::merge", A, longest_row, KOKKOS_LAMBDA(Index row, Index k) {
        const Place other(B, row, A.columns[k]);
        const Index position = k + extra.before(other.entry);
        Scalar sum = terms.alpha * terms.A.values[k];
        if (other.is_there) sum += terms.beta * terms.B.values[other.entry];
        C.columns[position] = A.columns[k];
        C.values[position] = sum;
      });
  if (extra.count == 0) return;
  for_each_entry(
      exec, "quintet::add::merge_extra", B, longest_row, KOKKOS_LAMBDA(Index row, Index k) {
        if (!extra.has(k)) return;
        const Place other(A, row, B.columns[k]);
        const Index position = other.entry + extra.before(k);
        C.columns[position] = B.columns[k];
        C.values[position] = terms.beta * terms.B.values[k];
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void add_once(const Exec& exec, const Addends<Scalar, Ordinal, Offset>& terms,
              const ResultFor<Scalar, Ordinal>& result_for, const MatrixOptions& options) {
  public_call("quintet::add::once", [&] {
    require_same_shape(terms.A.pattern, terms.B.pattern);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::matrix, options.backend),
                          options.workspace, nullptr);
    Addends<Scalar, Ordinal, Offset> sorted = terms;
    KnownPattern a;
    KnownPattern b;
    sorted.A = with_sorted_rows(context, a.learn(exec, terms.A, "A"));
    sorted.B = with_sorted_rows(context, b.learn(exec, terms.B, "B"));
    // Each of B's entries searches twice.
    if (sorted.A.pattern.entries < sorted.B.pattern.entries) {
      std::swap(sorted.A, sorted.B);
      std::swap(sorted.alpha, sorted.beta);
    }
    merge_sorted(context, sorted, max(a.longest_row, b.longest_row), result_for);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
struct AddPlanImpl<Exec, Scalar, Ordinal, Offset>::State : SumPlanState<Exec, Ordinal, Offset> {
  State(const Exec& exec, const Matrix& A, const Matrix& B, const MatrixOptions& options)
      : SumPlanState<Exec, Ordinal, Offset>(exec, options.backend) {
    require_same_shape(A.pattern, B.pattern);
    const auto a = known_a.learn(exec, A, "A").pattern;
    const auto b = known_b.learn(exec, B, "B").pattern;
    Context<Exec> context(exec, this->backend, options.workspace, &this->memory);
    this->keep(exec, persist(context, "quintet::add::sources", sum_of_patterns(context, a, b)),
               {words_of(a), words_of(b)}, options.check_matrix);
  }

  KnownPattern known_a;
  KnownPattern known_b;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
AddPlanImpl<Exec, Scalar, Ordinal, Offset>::AddPlanImpl(const Exec& exec, const Matrix& A,
                                                        const Matrix& B,
                                                        const MatrixOptions& options)
    : state_(build_plan<State>("quintet::add::plan", exec, A, B, options)) {}

template <class Exec, class Scalar, class Ordinal, class Offset>
CsrPattern<Ordinal, Offset> AddPlanImpl<Exec, Scalar, Ordinal, Offset>::result_size() const {
  const MatrixSize size = state_->result_size();
  return {size.rows, size.cols, size.entries};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void AddPlanImpl<Exec, Scalar, Ordinal, Offset>::run(const Exec& exec,
                                                     const Addends<Scalar, Ordinal, Offset>& terms,
                                                     const ResultArrays<Scalar, Ordinal>& C,
                                                     bool writes_pattern) const {
  use_plan("quintet::add::add", exec, state_, [&](State& plan) {
    const Matrix a = of_planned_size(exec, plan.known_a.size, terms.A, "A");
    const Matrix b = of_planned_size(exec, plan.known_b.size, terms.B, "B");
    const Summands<Scalar> given = {a.values, false,       true,      a.pattern.entries,
                                    b.values, terms.alpha, terms.beta};
    plan.write(exec, {words_of(a.pattern), words_of(b.pattern)}, given,
               checked_result(exec, plan.result_size(), C, writes_pattern, a, b), writes_pattern);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void AddPlanImpl<Exec, Scalar, Ordinal, Offset>::check(const Exec& exec) const {
  check_plan(exec, state_);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void AddPlanImpl<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec, const Matrix& A,
                                                          const Matrix& B) const {
  state_->known_a.require(exec, A, "A");
  state_->known_b.require(exec, B, "B");
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                     \
  template class AddPlanImpl<Exec, Scalar, Ordinal, Offset>;                   \
  template void add_once(const Exec&, const Addends<Scalar, Ordinal, Offset>&, \
                         const ResultFor<Scalar, Ordinal>&, const MatrixOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
