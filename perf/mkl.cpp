// MKL's inspector-executor, with its hints and without, and its ILU(0). Real matrices only.
#include <mkl.h>

#include <memory>

#include "preconditioners.hpp"
#include "spgemm.hpp"
#include "spmv.hpp"
#include "sptrsv.hpp"

namespace quintet::perf {
namespace {

static_assert(sizeof(MKL_INT) == sizeof(int));

using MklHandle = std::shared_ptr<sparse_matrix>;
constexpr sparse_operation_t plain = SPARSE_OPERATION_NON_TRANSPOSE;
constexpr matrix_descr general = {SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL,
                                  SPARSE_DIAG_NON_UNIT};
constexpr matrix_descr lower = {SPARSE_MATRIX_TYPE_TRIANGULAR, SPARSE_FILL_MODE_LOWER,
                                SPARSE_DIAG_NON_UNIT};

void require_done(sparse_status_t status) {
  if (status == SPARSE_STATUS_NOT_SUPPORTED) throw NotApplicable("MKL does not support it");
  if (status != SPARSE_STATUS_SUCCESS) throw Error("MKL failed with status ", int{status});
}

MklHandle to_mkl(const Matrix<double>& A) {
  sparse_matrix_t made = nullptr;
  int* offsets = A.row_offsets().data();
  require_done(mkl_sparse_d_create_csr(&made, SPARSE_INDEX_BASE_ZERO, static_cast<int>(A.rows()),
                                       static_cast<int>(A.cols()), offsets, offsets + 1,
                                       A.columns().data(), A.values().data()));
  return {made, mkl_sparse_destroy};
}

/// Adds `mkl`, and `mkl_hinted`, which has called hint(A) and optimised for it.
template <class Hint, class Run>
void add_with_hints(std::vector<Implementation>& all, const Hint& hint, const Run& run) {
  for (const bool is_hinted : {false, true}) {
    all.emplace_back(is_hinted ? "mkl_hinted" : "mkl", [=](const Problem<double>& problem) -> Call {
      const MklHandle A = to_mkl(problem.A);
      if (is_hinted) {
        require_done(hint(A.get()));
        require_done(mkl_sparse_optimize(A.get()));
      }
      return [=] { require_done(run(A.get(), problem)); };
    });
  }
}

/// The handle must outlive the result.
Matrix<double> from_mkl(sparse_matrix_t C) {
  sparse_index_base_t base = SPARSE_INDEX_BASE_ZERO;
  int rows = 0;
  int cols = 0;
  int* starts = nullptr;
  int* ends = nullptr;
  int* columns = nullptr;
  double* values = nullptr;
  require_done(mkl_sparse_d_export_csr(C, &base, &rows, &cols, &starts, &ends, &columns, &values));
  if (ends != starts + 1) throw Error("MKL's product is not in three arrays");
  return {cols, Kokkos::View<int*>(starts, rows + 1), Kokkos::View<int*>(columns, starts[rows]),
          Kokkos::View<double*>(values, starts[rows])};
}

/// With `values_only`, the call is the last stage alone, whose rows MKL leaves unsorted.
Call mkl_product(const Problem<double>& problem, bool values_only) {
  // The problem must not keep MKL's arrays once they are freed.
  const std::shared_ptr<MklHandle> C(new MklHandle(), [shown = problem.C](MklHandle* handle) {
    *shown = {};
    delete handle;
  });
  const auto stage = [A = to_mkl(problem.A), B = to_mkl(problem.B), C](sparse_request_t request) {
    sparse_matrix_t result = C->get();
    require_done(
        mkl_sparse_sp2m(plain, general, A.get(), plain, general, B.get(), request, &result));
    if (result != C->get()) *C = MklHandle(result, mkl_sparse_destroy);
  };
  if (values_only) stage(SPARSE_STAGE_NNZ_COUNT);
  return [=] {
    if (!values_only) C->reset();
    stage(values_only ? SPARSE_STAGE_FINALIZE_MULT : SPARSE_STAGE_FULL_MULT);
    if (!values_only) require_done(mkl_sparse_order(C->get()));
    *problem.C = from_mkl(C->get());
  };
}

Call mkl_ilu0(const Problem<double>& problem) {
  const auto from_one = [](const auto& indices) {
    std::vector<int> shifted(indices.data(), indices.data() + indices.size());
    for (int& index : shifted) ++index;
    return shifted;
  };
  const Matrix<double> LU = scaled(problem.A, 0);
  keep_check([=] { return factor_difference(problem.A, LU); });
  return [=, offsets = from_one(problem.A.row_offsets()), columns = from_one(problem.A.columns())] {
    const auto rows = static_cast<int>(problem.A.rows());
    constexpr int parameters = 128;
    int integers[parameters] = {};
    const double reals[parameters] = {};
    int error = 0;
    dcsrilu0(&rows, problem.A.values().data(), offsets.data(), columns.data(), LU.values().data(),
             integers, reals, &error);
    if (error != 0) throw Error("MKL's ILU(0) failed with ", error);
  };
}

}  // namespace

void add_mkl_products(std::vector<Implementation>& all) {
  add_with_hints(
      all, [](sparse_matrix_t A) { return mkl_sparse_set_mv_hint(A, plain, general, many_calls); },
      [](sparse_matrix_t A, const Problem<double>& problem) {
        return mkl_sparse_d_mv(plain, 1, A, general, problem.in.data(), 0, problem.out.data());
      });
}

void add_mkl_block_products(std::vector<Implementation>& all, BlockShape shape) {
  const auto layout = shape.is_row_major ? SPARSE_LAYOUT_ROW_MAJOR : SPARSE_LAYOUT_COLUMN_MAJOR;
  add_with_hints(
      all,
      [=](sparse_matrix_t A) {
        return mkl_sparse_set_mm_hint(A, plain, general, layout, shape.columns, many_calls);
      },
      [=](sparse_matrix_t A, const Problem<double>& problem) {
        const auto leading = [&](std::int64_t rows) {
          return shape.is_row_major ? shape.columns : static_cast<int>(rows);
        };
        return mkl_sparse_d_mm(plain, 1, A, general, layout, problem.in.data(), shape.columns,
                               leading(problem.A.cols()), 0, problem.out.data(),
                               leading(problem.A.rows()));
      });
}

void add_mkl_solves(std::vector<Implementation>& all) {
  add_with_hints(
      all, [](sparse_matrix_t A) { return mkl_sparse_set_sv_hint(A, plain, lower, many_calls); },
      [](sparse_matrix_t A, const Problem<double>& problem) {
        return mkl_sparse_d_trsv(plain, 1, A, lower, problem.in.data(), problem.out.data());
      });
}

void add_mkl_spgemm(std::vector<Implementation>& all) {
  for (const bool values_only : {false, true}) {
    all.emplace_back(
        "mkl", [=](const Problem<double>& problem) { return mkl_product(problem, values_only); });
    if (values_only) all.back().variant = reuse;
  }
}

void add_mkl_ilu(std::vector<Implementation>& all) { all.emplace_back("mkl", mkl_ilu0); }

}  // namespace quintet::perf
