// The plan that assembles triplets.
#include <quintet/assembly.hpp>

#include "instances.hpp"
#include "matrix/sum_plan.hpp"

namespace quintet::detail {

template <class Exec, class T>
void require_one_each(const Exec& exec, const DenseArray<T>& array, Index triplets,
                      const char* name) {
  if (array.rows != triplets) {
    throw ShapeError("there are ", triplets, " triplets, but ", name, " has ", array.rows,
                     " elements");
  }
  if (array.rows > 1 && array.row_stride != 1) {
    throw ShapeError(name, " must be contiguous, but its stride is ", array.row_stride);
  }
  require_on_device(exec, array, name);
}

template <class Exec, class Ordinal>
void require_triplets_within(const Exec& exec, const MatrixSize& size, const Ordinal* i,
                             const Ordinal* j) {
  const auto outside = find_first(
      exec, "quintet::core::check_triplets", size.entries, KOKKOS_LAMBDA(Index k) {
        return i[k] >= 0 && j[k] >= 0 && (i[k] >= size.rows || j[k] >= size.cols);
      });
  if (!outside) return;
  const Index row = element_at(exec, i + *outside);
  const Index col = element_at(exec, j + *outside);
  throw StructureError(
      "triplet ", *outside, " is at (", row, ", ", col, "), but the matrix is ", size.rows, " x ",
      size.cols, ", counted from 0",
      row <= size.rows && col <= size.cols ? ". If its indices count from 1, subtract 1" : "");
}

template <class Exec, class Ordinal, class Offset>
struct AssemblyPlanImpl<Exec, Ordinal, Offset>::State : SumPlanState<Exec, Ordinal, Offset> {
  State(const Exec& exec, Index rows, Index cols, const DenseArray<const Ordinal>& i,
        const DenseArray<const Ordinal>& j, const MatrixOptions& options)
      : SumPlanState<Exec, Ordinal, Offset>(exec, options.backend), triplets(i.rows) {
    if (rows < 0 || cols < 0) throw ShapeError("a matrix cannot be ", rows, " x ", cols);
    require_indexable<Ordinal, Offset>(rows, cols, 0);
    require_one_each(exec, i, triplets, "i");
    require_one_each(exec, j, triplets, "j");
    const MatrixSize size = {rows, cols, triplets};
    require_triplets_within(exec, size, i.data, j.data);
    Context<Exec> context(exec, this->backend, options.workspace, &this->memory);
    const auto sum = sum_of_triplets<Offset>(context, size, i.data, j.data);
    this->keep(exec, persist(context, "quintet::assembly::sources", sum), {}, options.check_matrix);
  }

  Index triplets;
};

template <class Exec, class Ordinal, class Offset>
AssemblyPlanImpl<Exec, Ordinal, Offset>::AssemblyPlanImpl(const Exec& exec, Index rows, Index cols,
                                                          const DenseArray<const Ordinal>& i,
                                                          const DenseArray<const Ordinal>& j,
                                                          const MatrixOptions& options)
    : state_(build_plan<State>("quintet::assembly::plan", exec, rows, cols, i, j, options)) {}

template <class Exec, class Ordinal, class Offset>
CsrPattern<Ordinal, Offset> AssemblyPlanImpl<Exec, Ordinal, Offset>::result_size() const {
  const MatrixSize size = state_->result_size();
  return {size.rows, size.cols, size.entries};
}

template <class Exec, class Ordinal, class Offset>
template <class Scalar>
void AssemblyPlanImpl<Exec, Ordinal, Offset>::run(const Exec& exec,
                                                  const DenseArray<const Scalar>& values,
                                                  const ResultArrays<Scalar, Ordinal>& A,
                                                  bool writes_pattern) const {
  use_plan("quintet::assembly::assemble", exec, state_, [&](State& plan) {
    require_one_each(exec, values, plan.triplets, "values");
    plan.write(exec, {}, Summands<Scalar>{values.data},
               checked_result(exec, plan.result_size(), A, writes_pattern, footprint(values)),
               writes_pattern);
  });
}

template <class Exec, class Ordinal, class Offset>
void AssemblyPlanImpl<Exec, Ordinal, Offset>::check(const Exec& exec) const {
  check_plan(exec, state_);
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  template class AssemblyPlanImpl<Exec, Ordinal, Offset>;
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)
#undef QUINTET_INSTANTIATE

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                      \
  template void AssemblyPlanImpl<Exec, Ordinal, Offset>::run(                                   \
      const Exec&, const DenseArray<const Scalar>&, const ResultArrays<Scalar, Ordinal>&, bool) \
      const;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
