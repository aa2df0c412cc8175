/* Products with vectors, and with dense matrices. */
#include "plugin.h"

/* y = op(A) * x + beta * y, for that many vectors. */
typedef struct {
  quintet_op op;
  PetscScalar beta;
  PetscInt vectors;
  Array x, y;
} Multiplication;

static quintet_status call_apply(quintet_context context, void* plan, const void* arguments) {
  const Multiplication* given = arguments;
  const PetscScalar one = 1;
  return quintet_spmv_apply(context, plan, given->op, &one, given->x.data, &given->beta,
                            given->y.data);
}

static quintet_status call_apply_block(quintet_context context, void* plan, const void* arguments) {
  const Multiplication* given = arguments;
  const PetscScalar one = 1;
  return quintet_spmv_apply_block(context, plan, given->op, QUINTET_COLUMN_MAJOR, given->vectors,
                                  &one, given->x.data, given->x.ld, &given->beta, given->y.data,
                                  given->y.ld);
}

/* z = op(A) * x + y. There may be no y, or it may be z. */
static PetscErrorCode multiply_add(Mat A, quintet_op op, Vec x, Vec y, Vec z) {
  Multiplication given = {.op = op, .beta = y == NULL ? 0 : 1};
  const struct _MatOps* own = &kept_for(A)->ops;
  bool takes = false;
  PetscFunctionBegin;
  PetscCall(takes_work(A, product_plan, &takes));
  /* For PETSc's own product too, whose transposed form on a GPU adds to whatever z holds. */
  if (y != NULL && y != z) PetscCall(VecCopy(y, z));
  if (!takes) {
    const bool is_plain = op == QUINTET_OP_NONE;
    if (y == NULL) PetscCall((is_plain ? own->mult : own->multtranspose)(A, x, z));
    if (y != NULL) PetscCall((is_plain ? own->multadd : own->multtransposeadd)(A, x, z, z));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(open_vector(x, place_of(A), for_reading, &given.x));
  PetscCall(open_vector(z, place_of(A), y == NULL ? for_writing : for_updating, &given.y));
  PetscCall(call_plan(A, product_plan, call_apply, &given));
  PetscCall(close_vector(&given.y));
  PetscCall(close_vector(&given.x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode mult(Mat A, Vec x, Vec y) {
  return multiply_add(A, QUINTET_OP_NONE, x, NULL, y);
}

static PetscErrorCode mult_add(Mat A, Vec x, Vec y, Vec z) {
  return multiply_add(A, QUINTET_OP_NONE, x, y, z);
}

static PetscErrorCode mult_transpose(Mat A, Vec x, Vec y) {
  return multiply_add(A, QUINTET_OP_TRANSPOSE, x, NULL, y);
}

static PetscErrorCode mult_transpose_add(Mat A, Vec x, Vec y, Vec z) {
  return multiply_add(A, QUINTET_OP_TRANSPOSE, x, y, z);
}

typedef struct {
  Array b, x, r;
} Residual;

static quintet_status call_residual(quintet_context context, void* plan, const void* arguments) {
  const Residual* given = arguments;
  return quintet_spmv_residual(context, plan, given->b.data, given->x.data, given->r.data);
}

static PetscErrorCode residual(Mat A, Vec b, Vec x, Vec r) {
  Residual given;
  PetscInt sizes[3];
  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(b, &sizes[0]));
  PetscCall(VecGetLocalSize(x, &sizes[1]));
  PetscCall(VecGetLocalSize(r, &sizes[2]));
  /* MatResidual checks nothing itself, and leaves bad arguments for MatMult to refuse. */
  bool takes = A->assembled && A->factortype == MAT_FACTOR_NONE && A->ops->mult == mult && r != b &&
               r != x && sizes[0] == A->rmap->n && sizes[1] == A->cmap->n && sizes[2] == A->rmap->n;
  if (takes) PetscCall(takes_work(A, product_plan, &takes));
  if (!takes) {
    PetscCall(MatMult(A, x, r));
    PetscCall(VecAYPX(r, -1, b));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(open_vector(b, place_of(A), for_reading, &given.b));
  PetscCall(open_vector(x, place_of(A), for_reading, &given.x));
  PetscCall(open_vector(r, place_of(A), for_writing, &given.r));
  PetscCall(call_plan(A, product_plan, call_residual, &given));
  PetscCall(close_vector(&given.r));
  PetscCall(close_vector(&given.x));
  PetscCall(close_vector(&given.b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode dense_numeric(Mat C) {
  Mat A = C->product->A;
  Mat X = C->product->B;
  Multiplication given = {
      .op = C->product->type == MATPRODUCT_AB ? QUINTET_OP_NONE : QUINTET_OP_TRANSPOSE,
      .vectors = X->cmap->n};
  PetscFunctionBegin;
  PetscCall(open_dense(X, place_of(A), for_reading, &given.x));
  PetscCall(open_dense(C, place_of(A), for_writing, &given.y));
  PetscCall(call_plan(A, product_plan, call_apply_block, &given));
  PetscCall(close_dense(&given.y));
  PetscCall(close_dense(&given.x));
  C->assembled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode dense_symbolic(Mat C) {
  Mat A = C->product->A;
  Mat X = C->product->B;
  const PetscInt rows = C->product->type == MATPRODUCT_AB ? A->rmap->n : A->cmap->n;
  PetscFunctionBegin;
  PetscCall(MatSetSizes(C, rows, X->cmap->n, rows, X->cmap->n));
  if (((PetscObject)C)->type_name == NULL) PetscCall(MatSetType(C, ((PetscObject)X)->type_name));
  PetscCall(MatSetUp(C));
  C->ops->productnumeric = dense_numeric;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char* const dense_product_names[] = {
    [QUINTET_HOST] = "MatProductSetFromOptions_seqaij_seqdense_C",
    [QUINTET_DEVICE] = "MatProductSetFromOptions_seqaijcusparse_seqdensecuda_C"};

static PetscErrorCode choose_dense_product(Mat C) {
  Mat A = C->product->A;
  PetscObject X = (PetscObject)C->product->B;
  PetscErrorCode (*own)(Mat) = kept_for(A)->dense_product;
  PetscBool is_like_x = PETSC_TRUE;
  bool takes = C->product->type == MATPRODUCT_AB || C->product->type == MATPRODUCT_AtB;
  PetscFunctionBegin;
  if (((PetscObject)C)->type_name != NULL) {
    PetscCall(PetscObjectTypeCompare((PetscObject)C, X->type_name, &is_like_x));
  }
  if (takes && is_like_x && A->assembled) {
    PetscCall(takes_work(A, product_plan, &takes));
    if (takes) {
      C->ops->productsymbolic = dense_symbolic;
      PetscFunctionReturn(PETSC_SUCCESS);
    }
  }
  /* On the host it is the dense matrix that has PETSc's own. */
  if (own == NULL) PetscCall(PetscObjectQueryFunction(X, dense_product_names[QUINTET_HOST], &own));
  if (own != NULL) PetscCall(own(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode replace_multiplications(Mat A, Kept* kept) {
  const char* name = dense_product_names[place_of(A)];
  PetscErrorCode (*own)(Mat) = NULL;
  PetscFunctionBegin;
  REPLACE(A, kept, mult, mult);
  REPLACE(A, kept, multadd, mult_add);
  REPLACE(A, kept, multtranspose, mult_transpose);
  REPLACE(A, kept, multtransposeadd, mult_transpose_add);
  A->ops->residual = residual;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, name, &own));
  if (own != choose_dense_product) kept->dense_product = own;
  PetscCall(PetscObjectComposeFunction((PetscObject)A, name, choose_dense_product));
  PetscFunctionReturn(PETSC_SUCCESS);
}
