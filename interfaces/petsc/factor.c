/* The factor type `quintet`: ILU(0) and ICC(0). What those do not cover, such as fill, another
 * ordering or a pivot that needs a shift, goes to a factor of PETSc's own, inside this one. */
#include "plugin.h"

typedef struct {
  quintet_ilu_plan plan;
  quintet_place place;
  int64_t nnz;
  Mat inner; /* PETSc's, once it has taken over */

  /* What PETSc needs to take over. */
  Mat matrix;
  PetscObjectState value_state;
  IS rows, columns;
  MatFactorInfo info;
} Factor;

static PetscErrorCode factor_inner(Mat F) {
  Factor* factor = F->data;
  PetscFunctionBegin;
  PetscCall((F->factortype == MAT_FACTOR_ILU ? MatLUFactorNumeric : MatCholeskyFactorNumeric)(
      factor->inner, factor->matrix, &factor->info));
  F->factorerrortype = factor->inner->factorerrortype;
  F->factorerror_zeropivot_row = factor->inner->factorerror_zeropivot_row;
  F->factorerror_zeropivot_value = factor->inner->factorerror_zeropivot_value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode leave_to_petsc(Mat F, bool needs_shift, const char* reason) {
  Factor* factor = F->data;
  Mat A = factor->matrix;
  PetscFunctionBegin;
  PetscCall(view_note("leaves to PETSc the factors of", A, reason));
  QUINTET_CALL(quintet_ilu_plan_destroy(factor->plan));
  factor->plan = NULL;
  F->ops->matsolve = NULL; /* so that PETSc solves column by column, wherever the columns lie */
  /* cuSPARSE's factorisation shifts no pivot. */
  const bool is_on_host = needs_shift || place_of(A) == QUINTET_HOST;
  PetscCall(MatGetFactor(A, is_on_host ? MATSOLVERPETSC : MATSOLVERCUSPARSE, F->factortype,
                         &factor->inner));
  if (F->factortype == MAT_FACTOR_ILU) {
    PetscCall(MatILUFactorSymbolic(factor->inner, A, factor->rows, factor->columns, &factor->info));
  } else {
    PetscCall(MatICCFactorSymbolic(factor->inner, A, factor->rows, &factor->info));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a solve that only PETSc has. It keeps the factor from then on. */
static PetscErrorCode get_inner(Mat F, Mat* inner) {
  Factor* factor = F->data;
  PetscFunctionBegin;
  if (factor->inner == NULL) {
    PetscCheck(factor->value_state == ((PetscObject)factor->matrix)->state, PETSC_COMM_SELF,
               PETSC_ERR_SUP,
               "A transposed or half solve needs PETSc's own factors, but the matrix has changed "
               "since it was factored. Use -pc_factor_mat_solver_type petsc");
    PetscCall(leave_to_petsc(F, false, "a solve is transposed, or by halves"));
    PetscCall(factor_inner(F));
  }
  *inner = factor->inner;
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define INNER_SOLVE(name, solve)                    \
  static PetscErrorCode name(Mat F, Vec b, Vec x) { \
    Mat inner = NULL;                               \
    PetscFunctionBegin;                             \
    PetscCall(get_inner(F, &inner));                \
    PetscCall(solve(inner, b, x));                  \
    PetscFunctionReturn(PETSC_SUCCESS);             \
  }
INNER_SOLVE(solve_transpose, MatSolveTranspose)
INNER_SOLVE(solve_forward, MatForwardSolve)
INNER_SOLVE(solve_backward, MatBackwardSolve)

static PetscErrorCode solve(Mat F, Vec b, Vec x) {
  const Factor* factor = F->data;
  quintet_context context = NULL;
  Array in;
  Array out;
  PetscFunctionBegin;
  if (factor->inner != NULL) {
    PetscCall(MatSolve(factor->inner, b, x));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(get_context(factor->place, &context));
  PetscCall(open_vector(b, factor->place, for_reading, &in));
  PetscCall(open_vector(x, factor->place, for_writing, &out));
  QUINTET_CALL(quintet_ilu_apply(context, factor->plan, in.data, out.data));
  PetscCall(close_vector(&out));
  PetscCall(close_vector(&in));
  PetscCall(log_flops(factor->place, 2.0 * (double)factor->nnz));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_block(Mat F, Mat B, Mat X) {
  const Factor* factor = F->data;
  quintet_context context = NULL;
  Array in;
  Array out;
  PetscFunctionBegin;
  PetscCall(get_context(factor->place, &context));
  PetscCall(open_dense(X, factor->place, X == B ? for_updating : for_writing, &out));
  if (X == B) in = out;
  if (X != B) PetscCall(open_dense(B, factor->place, for_reading, &in));
  QUINTET_CALL(quintet_ilu_apply_block(context, factor->plan, QUINTET_COLUMN_MAJOR, B->cmap->n,
                                       in.data, in.ld, out.data, out.ld));
  if (X != B) PetscCall(close_dense(&in));
  PetscCall(close_dense(&out));
  PetscCall(log_flops(factor->place, 2.0 * (double)factor->nnz * B->cmap->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Quintet refuses only a pivot of exactly zero. One that is zero but for rounding, as a singular
 * matrix may have, shows in the size of a solution. */
static PetscErrorCode has_tiny_pivot(Mat F, bool* has) {
  const Factor* factor = F->data;
  Vec diagonal = NULL;
  Vec x = NULL;
  PetscReal norm = 0;
  PetscFunctionBegin;
  PetscCall(MatCreateVecs(factor->matrix, &x, &diagonal));
  PetscCall(MatGetDiagonal(factor->matrix, diagonal));
  PetscCall(solve(F, diagonal, x));
  PetscCall(VecNorm(x, NORM_INFINITY, &norm));
  *has = !(norm * factor->info.zeropivot < 1);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode factor_with_quintet(Mat F, bool* has_bad_pivot) {
  Factor* factor = F->data;
  quintet_context context = NULL;
  quintet_matrix A = NULL;
  quintet_options options;
  quintet_status status = QUINTET_SUCCESS;
  PetscFunctionBegin;
  if (factor->place != place_of(factor->matrix)) {
    QUINTET_CALL(quintet_ilu_plan_destroy(factor->plan));
    factor->plan = NULL;
    factor->place = place_of(factor->matrix);
  }
  PetscCall(get_context(factor->place, &context));
  PetscCall(wrap_matrix(factor->matrix, &A));
  if (factor->plan != NULL) {
    status = quintet_ilu_update_values(context, factor->plan, A);
  } else {
    PetscCall(get_options(&options));
    options.factorization = F->factortype == MAT_FACTOR_ILU ? QUINTET_ILU0 : QUINTET_IC0;
    status = quintet_ilu_plan_create(context, &factor->plan, A, &options);
    if (status == QUINTET_SUCCESS) PetscCall(view_plan("factors", factor->matrix, factor->plan));
  }
  QUINTET_CALL(quintet_matrix_destroy(A));
  *has_bad_pivot = status == QUINTET_ERROR_SINGULAR;
  if (*has_bad_pivot) PetscFunctionReturn(PETSC_SUCCESS);
  QUINTET_CALL(status);
  QUINTET_CALL(quintet_plan_shape(factor->plan, NULL, NULL, &factor->nnz));
  PetscCall(has_tiny_pivot(F, has_bad_pivot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode keep(PetscObject object, PetscObject* kept) {
  PetscFunctionBegin;
  PetscCall(PetscObjectReference(object));
  PetscCall(PetscObjectDereference(*kept));
  *kept = object;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode factor_numeric(Mat F, Mat A, const MatFactorInfo* info) {
  Factor* factor = F->data;
  bool has_bad_pivot = false;
  PetscFunctionBegin;
  PetscCall(keep((PetscObject)A, (PetscObject*)&factor->matrix));
  factor->info = *info;
  if (factor->inner == NULL) PetscCall(factor_with_quintet(F, &has_bad_pivot));
  if (has_bad_pivot) PetscCall(leave_to_petsc(F, true, "a pivot is missing, or too small"));
  if (factor->inner != NULL) PetscCall(factor_inner(F));
  factor->value_state = ((PetscObject)A)->state;
  F->assembled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ilu_symbolic(Mat F, Mat A, IS rows, IS columns, const MatFactorInfo* info) {
  Factor* factor = F->data;
  PetscBool has_natural_rows = PETSC_TRUE;
  PetscBool has_natural_columns = PETSC_TRUE;
  PetscFunctionBegin;
  QUINTET_CALL(quintet_ilu_plan_destroy(factor->plan));
  factor->plan = NULL;
  PetscCall(MatDestroy(&factor->inner));
  F->ops->matsolve = solve_block;
  PetscCall(keep((PetscObject)A, (PetscObject*)&factor->matrix));
  PetscCall(keep((PetscObject)rows, (PetscObject*)&factor->rows));
  PetscCall(keep((PetscObject)columns, (PetscObject*)&factor->columns));
  factor->info = *info;
  if (rows != NULL) PetscCall(ISIdentity(rows, &has_natural_rows));
  if (columns != NULL) PetscCall(ISIdentity(columns, &has_natural_columns));
  if (info->levels > 0) {
    PetscCall(leave_to_petsc(F, false, "there are levels of fill"));
  } else if (!has_natural_rows || !has_natural_columns) {
    PetscCall(leave_to_petsc(F, false, "the ordering is not the natural one"));
  } else if (PetscDefined(USE_COMPLEX) && F->factortype == MAT_FACTOR_ICC) {
    PetscCall(leave_to_petsc(F, false, "its complex ICC is symmetric, not Hermitian"));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode icc_symbolic(Mat F, Mat A, IS rows, const MatFactorInfo* info) {
  return ilu_symbolic(F, A, rows, rows, info);
}

static PetscErrorCode get_info(Mat F, MatInfoType type, MatInfo* info) {
  const Factor* factor = F->data;
  PetscFunctionBegin;
  *info = (MatInfo){.block_size = 1,
                    .nz_allocated = (double)factor->nnz,
                    .nz_used = (double)factor->nnz,
                    .fill_ratio_given = factor->info.fill,
                    .fill_ratio_needed = 1};
  if (factor->inner != NULL) PetscCall(MatGetInfo(factor->inner, type, info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_solver_type(PETSC_UNUSED Mat F, MatSolverType* type) {
  *type = "quintet";
  return PETSC_SUCCESS;
}

static PetscErrorCode destroy_factor(Mat F) {
  Factor* factor = F->data;
  PetscFunctionBegin;
  QUINTET_CALL(quintet_ilu_plan_destroy(factor->plan));
  PetscCall(MatDestroy(&factor->inner));
  PetscCall(MatDestroy(&factor->matrix));
  PetscCall(ISDestroy(&factor->rows));
  PetscCall(ISDestroy(&factor->columns));
  PetscCall(PetscFree(F->data));
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_factor(Mat A, MatFactorType type, Mat* made) {
  Factor* factor = NULL;
  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_SELF, made));
  Mat F = *made;
  PetscCall(MatSetSizes(F, A->rmap->n, A->cmap->n, A->rmap->n, A->cmap->n));
  PetscCall(PetscObjectChangeTypeName((PetscObject)F, "quintet"));
  PetscCall(MatSetUp(F));
  PetscCall(MatSetVecType(F, A->defaultvectype));
  PetscCall(PetscNew(&factor));
  F->data = factor;
  F->factortype = type;
  F->canuseordering = PETSC_TRUE;
  PetscCall(PetscStrallocpy(MATORDERINGNATURAL, (char**)&F->preferredordering[type]));
  PetscCall(PetscFree(F->solvertype));
  PetscCall(PetscStrallocpy("quintet", &F->solvertype));
  PetscCall(
      PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", get_solver_type));

  F->ops->ilufactorsymbolic = ilu_symbolic;
  F->ops->iccfactorsymbolic = icc_symbolic;
  F->ops->lufactornumeric = factor_numeric;
  F->ops->choleskyfactornumeric = factor_numeric;
  F->ops->solve = solve;
  F->ops->solvetranspose = type == MAT_FACTOR_ICC ? solve : solve_transpose;
  F->ops->forwardsolve = solve_forward;
  F->ops->backwardsolve = solve_backward;
  F->ops->getinfo = get_info;
  F->ops->destroy = destroy_factor;
  PetscFunctionReturn(PETSC_SUCCESS);
}
