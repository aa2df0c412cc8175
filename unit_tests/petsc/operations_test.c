/* Every operation that the plug-in replaces, after every way in which PETSc changes a matrix,
 * against a twin that has PETSc's own operations. Run it with -dll_append and -mat_type aijquintet.
 */
#include <petscksp.h>

enum { side = 17, rows = side * side * side }; /* more than a plan's samples cover in one call */

static PetscRandom generator;

typedef struct {
  Mat ours, own;
} Twins;

PETSC_EXTERN PetscErrorCode MatCreate_SeqAIJ(Mat A); /* NOLINT(readability-identifier-naming) */
static PetscErrorCode (*constructors[2])(Mat) = {NULL, MatCreate_SeqAIJ};

/* Keeps the plug-in out of whatever PETSc makes for the second twin. */
#define AS_TWIN(twin, call)                              \
  PetscCall(MatRegister(MATSEQAIJ, constructors[twin])); \
  PetscCall(call);                                       \
  PetscCall(MatRegister(MATSEQAIJ, constructors[0]))

/* Makes the same call on each twin, which it names A. */
#define ON_BOTH(twins, call)                        \
  for (int twin = 0; twin < 2; ++twin) {            \
    Mat A = twin == 0 ? (twins).ours : (twins).own; \
    AS_TWIN(twin, call);                            \
  }

static PetscErrorCode expect_equal(const char* what, Vec found, Vec expected) {
  PetscReal size = 0;
  PetscReal difference = 0;
  PetscFunctionBeginUser;
  PetscCall(VecNorm(expected, NORM_INFINITY, &size));
  PetscCall(VecAXPY(found, -1, expected));
  PetscCall(VecNorm(found, NORM_INFINITY, &difference));
  PetscCheck(difference <= 1e3 * PETSC_MACHINE_EPSILON * size, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
             "%s is off by %g in %g", what, (double)difference, (double)size);
  PetscFunctionReturn(0);
}

static PetscErrorCode assemble(Mat A) {
  PetscFunctionBeginUser;
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(0);
}

/* A diagonally dominant band, which is symmetric if there is no skew. Columns are squeezed into a
 * narrower matrix. */
static PetscErrorCode set_entries(Mat A, PetscReal skew) {
  const PetscInt steps[] = {0, 1, -1, side, -side, side * side, -side * side};
  PetscInt first = 0;
  PetscInt end = 0;
  PetscInt cols = 0;
  PetscFunctionBeginUser;
  PetscCall(MatGetSize(A, NULL, &cols));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; ++i) {
    for (int k = 0; k < 7; ++k) {
      const PetscInt j = i + steps[k];
      const PetscReal value = (i == j ? 9 : skew * (k % 2)) + PetscSinReal(i + j);
      if (j >= 0 && j < rows) PetscCall(MatSetValue(A, i, j * cols / rows, value, INSERT_VALUES));
    }
  }
  PetscCall(assemble(A));
  PetscFunctionReturn(0);
}

static PetscErrorCode create_twins(PetscInt cols, PetscReal skew, Twins* twins) {
  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &twins->ours));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &twins->own));
  ON_BOTH(*twins, MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, rows, cols));
  PetscCall(MatSetFromOptions(twins->ours));
  AS_TWIN(1, MatSetType(twins->own, MATAIJ));
  ON_BOTH(*twins, MatSeqAIJSetPreallocation(A, 7, NULL));
  ON_BOTH(*twins, MatMPIAIJSetPreallocation(A, 7, NULL, 7, NULL));
  PetscCall(MatSetFromOptions(twins->ours)); /* which must keep the preallocation */
  ON_BOTH(*twins, set_entries(A, skew));
  PetscFunctionReturn(0);
}

static PetscErrorCode destroy_twins(Twins* twins) {
  PetscFunctionBeginUser;
  PetscCall(MatDestroy(&twins->ours));
  PetscCall(MatDestroy(&twins->own));
  PetscFunctionReturn(0);
}

/* Random vectors for the columns and the rows, and two more of each for the results. */
typedef struct {
  Vec x, b, *xs, *bs;
} Vectors;

static PetscErrorCode create_vectors(Mat A, Vectors* v) {
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, &v->x, &v->b));
  PetscCall(VecSetRandom(v->x, generator));
  PetscCall(VecSetRandom(v->b, generator));
  PetscCall(VecDuplicateVecs(v->x, 2, &v->xs));
  PetscCall(VecDuplicateVecs(v->b, 2, &v->bs));
  PetscFunctionReturn(0);
}

static PetscErrorCode destroy_vectors(Vectors* v) {
  PetscFunctionBeginUser;
  PetscCall(VecDestroyVecs(2, &v->xs));
  PetscCall(VecDestroyVecs(2, &v->bs));
  PetscCall(VecDestroy(&v->x));
  PetscCall(VecDestroy(&v->b));
  PetscFunctionReturn(0);
}

/* The call writes y, which starts as a copy of `start`. */
#define COMPARE(twins, start, results, call)                    \
  do {                                                          \
    for (int twin = 0; twin < 2; ++twin) {                      \
      Mat A = twin == 0 ? (twins).ours : (twins).own;           \
      Vec y = (results)[twin];                                  \
      PetscCall(VecCopy(start, y));                             \
      PetscCall(call);                                          \
    }                                                           \
    PetscCall(expect_equal(#call, (results)[0], (results)[1])); \
  } while (0)

static PetscErrorCode compare_products(Twins twins) {
  Vectors v;
  PetscFunctionBeginUser;
  PetscCall(create_vectors(twins.ours, &v));
  COMPARE(twins, v.b, v.bs, MatMultAdd(A, v.x, y, y));
  COMPARE(twins, v.b, v.bs, MatMult(A, v.x, y));
  COMPARE(twins, v.b, v.bs, MatMultAdd(A, v.x, v.b, y));
  COMPARE(twins, v.b, v.bs, MatResidual(A, v.b, v.x, y));
  COMPARE(twins, v.x, v.xs, MatMultTranspose(A, v.b, y));
  COMPARE(twins, v.x, v.xs, MatMultTransposeAdd(A, v.b, v.x, y));
  COMPARE(twins, v.x, v.xs, MatMultTransposeAdd(A, v.b, y, y));
  PetscCall(destroy_vectors(&v));
  PetscFunctionReturn(0);
}

static PetscErrorCode compare_sweeps(Twins twins) {
  const int sweeps[] = {SOR_LOCAL_FORWARD_SWEEP, SOR_LOCAL_BACKWARD_SWEEP,
                        SOR_LOCAL_SYMMETRIC_SWEEP};
  Vectors v;
  PetscFunctionBeginUser;
  PetscCall(create_vectors(twins.ours, &v));
  for (int k = 0; k < 6; ++k) {
    const MatSORType flags = (MatSORType)(sweeps[k % 3] | (k < 3 ? SOR_ZERO_INITIAL_GUESS : 0));
    COMPARE(twins, v.x, v.xs, MatSOR(A, v.b, 1, flags, 0, 1, 1, y));
    COMPARE(twins, v.x, v.xs, MatSOR(A, v.b, 1.3, flags, 0, 2, 2, y));
    /* PETSc's, with a shift that varies, as it would keep a diagonal that MatCopy has made stale.
     */
    COMPARE(twins, v.x, v.xs, MatSOR(A, v.b, 0.9, flags, 1 + k, 1, 1, y));
  }
  PetscCall(destroy_vectors(&v));
  PetscFunctionReturn(0);
}

static PetscErrorCode set_one(Mat A, PetscInt i, PetscInt j) {
  PetscFunctionBeginUser;
  PetscCall(MatSetValue(A, i, j, 0.25, ADD_VALUES));
  PetscCall(assemble(A));
  PetscFunctionReturn(0);
}

static PetscErrorCode check_changes(void) {
  const PetscInt row = 1234;
  Twins twins;
  Twins other;
  Vectors v;
  PetscFunctionBeginUser;
  PetscCall(create_twins(rows, 0.3, &twins));
  PetscCall(create_twins(rows, 0.1, &other));
  PetscCall(create_vectors(twins.ours, &v));
  PetscCall(VecShift(v.x, 1));
#define CHANGE(call)                  \
  ON_BOTH(twins, call);               \
  PetscCall(compare_products(twins)); \
  PetscCall(compare_sweeps(twins))
  CHANGE(MatSetOption(A, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
  CHANGE(MatShift(A, 2));
  CHANGE(MatScale(A, 0.5));
  CHANGE(set_one(A, row, row + 1));
  CHANGE(MatDiagonalScale(A, v.x, v.x));
  CHANGE(MatDiagonalSet(A, v.x, ADD_VALUES));
  CHANGE(MatAXPY(A, 0.5, twin == 0 ? other.ours : other.own, SAME_NONZERO_PATTERN));
  CHANGE(MatZeroRows(A, 1, &row, 3, NULL, NULL));
  CHANGE(MatZeroRowsColumns(A, 1, &row, 4, NULL, NULL));
  CHANGE(MatCopy(twin == 0 ? other.ours : other.own, A, SAME_NONZERO_PATTERN));
  CHANGE(set_entries(A, 0.2));
  CHANGE(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  CHANGE(set_one(A, row, row + 5));
  CHANGE(set_one(A, 3, rows - 1));
  CHANGE(MatAXPY(A, 0.5, twin == 0 ? other.ours : other.own, DIFFERENT_NONZERO_PATTERN));
  CHANGE(MatTranspose(A, MAT_INPLACE_MATRIX, &A));
  CHANGE(MatBindToCPU(A, PETSC_TRUE));
  CHANGE(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  CHANGE(MatStoreValues(A));
  CHANGE(set_one(A, row, row + 1));
  CHANGE(MatRetrieveValues(A));
  PetscCall(destroy_vectors(&v));
  PetscCall(destroy_twins(&other));
  PetscCall(destroy_twins(&twins));
  PetscFunctionReturn(0);
}

/* A program that lends its arrays, and later overwrites them with no word to PETSc. */
static PetscErrorCode check_lent_arrays(void) {
  PetscInt offsets[] = {0, 1, 2};
  PetscInt columns[] = {0, 1};
  PetscScalar values[] = {1, 2};
  PetscScalar sum = 0;
  Mat A = NULL;
  Vec x = NULL;
  Vec y = NULL;
  PetscFunctionBeginUser;
  PetscCall(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, 2, 2, offsets, columns, values, &A));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(VecSet(x, 1));
  PetscCall(MatMult(A, x, y));
  values[1] = 5;
  PetscCall(MatMultAdd(A, x, y, y));
  PetscCall(VecSum(y, &sum));
  PetscCheck(sum == 9, PETSC_COMM_SELF, PETSC_ERR_PLIB, "a product used old values");
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(0);
}

static PetscErrorCode expect_true(const char* what, PetscBool holds) {
  PetscFunctionBeginUser;
  PetscCheck(holds, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "%s is wrong", what);
  PetscFunctionReturn(0);
}

/* PETSc builds the blocks of such a matrix itself, and must not have to grow them. */
static PetscErrorCode check_triplets(void) {
  PetscInt i[rows];
  PetscInt j[rows];
  PetscScalar values[rows];
  MatInfo info;
  Twins twins;
  PetscFunctionBeginUser;
  PetscCall(create_twins(rows, 0, &twins));
  for (int twin = 0; twin < 2; ++twin) {
    Mat A = twin == 0 ? twins.ours : twins.own;
    for (PetscInt k = 0; k < rows; ++k) {
      i[k] = k % side;
      j[k] = k;
      values[k] = PetscSinReal(k);
    }
    AS_TWIN(twin, MatSetPreallocationCOO(A, rows, i, j));
    PetscCall(MatSetValuesCOO(A, values, INSERT_VALUES));
  }
  PetscCall(MatGetInfo(twins.ours, MAT_GLOBAL_SUM, &info));
  PetscCall(expect_true("The allocation for triplets", info.mallocs == 0));
  PetscCall(compare_products(twins));
  PetscCall(destroy_twins(&twins));
  PetscFunctionReturn(0);
}

/* Moves a dense matrix to the GPU if A is there. */
static PetscErrorCode put_with(Mat A, Mat* X) {
  PetscBool is_cuda = PETSC_FALSE;
  PetscFunctionBeginUser;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &is_cuda, MATSEQAIJCUSPARSE,
                                      MATMPIAIJCUSPARSE, ""));
  if (is_cuda) PetscCall(MatConvert(*X, MATDENSECUDA, MAT_INPLACE_MATRIX, X));
  PetscFunctionReturn(0);
}

static PetscErrorCode check_matrix_products(void) {
  Twins A;
  Twins P;
  Mat X = NULL;
  Mat results[4] = {NULL};
  PetscBool holds = PETSC_FALSE;
  PetscFunctionBeginUser;
  PetscCall(create_twins(rows, 0.3, &A));
  PetscCall(create_twins(rows / 9, 0.3, &P));
  PetscCall(compare_products(P));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, 5, NULL, &X));
  PetscCall(MatSetRandom(X, generator));
  PetscCall(put_with(A.ours, &X));
  /* Anew, then with new values in A, then in P too. With a new P, PETSc's own part of a parallel
   * CUDA product would keep the old transpose. */
  PetscCall(PetscObjectTypeCompare((PetscObject)A.ours, MATMPIAIJCUSPARSE, &holds));
  for (int round = 0, rounds = holds ? 2 : 3; round < rounds; ++round) {
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "products, round %d\n", round));
    const MatReuse reuse = round == 0 ? MAT_INITIAL_MATRIX : MAT_REUSE_MATRIX;
    PetscCall(MatMatMult(A.ours, X, reuse, PETSC_DEFAULT, &results[0]));
    PetscCall(MatMatMultEqual(A.own, X, results[0], 2, &holds));
    PetscCall(expect_true("A * X", holds));
    PetscCall(MatDestroy(&results[1])); /* PETSc's parallel CUDA form would keep P's old values */
    PetscCall(MatTransposeMatMult(P.ours, X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &results[1]));
    PetscCall(MatTransposeMatMultEqual(P.own, X, results[1], 2, &holds));
    PetscCall(expect_true("P^T * X", holds));
    PetscCall(MatMatMult(A.ours, P.ours, reuse, PETSC_DEFAULT, &results[2]));
    PetscCall(MatMatMultEqual(A.own, P.own, results[2], 2, &holds));
    PetscCall(expect_true("A * P", holds));
    PetscCall(MatPtAP(A.ours, P.ours, reuse, PETSC_DEFAULT, &results[3]));
    PetscCall(MatPtAPMultEqual(A.own, P.own, results[3], 2, &holds));
    PetscCall(expect_true("P^T * A * P", holds));
    for (int k = 0; k < 2; ++k) {
      PetscCall(MatShift(k == 0 ? A.ours : A.own, 1));
      if (round == 1) PetscCall(MatScale(k == 0 ? P.ours : P.own, 0.7));
    }
  }
  for (int k = 0; k < 4; ++k) PetscCall(MatDestroy(&results[k]));
  PetscCall(MatDestroy(&X));
  PetscCall(destroy_twins(&P));
  PetscCall(destroy_twins(&A));
  PetscFunctionReturn(0);
}

typedef enum { plain, with_fill, reordered, with_zero_pivot, cases } FactorCase;

static PetscErrorCode create_preconditioner(Mat A, PCType type, MatSolverType solver,
                                            FactorCase how, PC* pc) {
  PetscFunctionBeginUser;
  PetscCall(PCCreate(PETSC_COMM_SELF, pc));
  PetscCall(PCSetOperators(*pc, A, A));
  PetscCall(PCSetType(*pc, type));
  PetscCall(PCFactorSetMatSolverType(*pc, solver));
  if (how == with_fill) PetscCall(PCFactorSetLevels(*pc, 1));
  if (how == reordered) PetscCall(PCFactorSetMatOrderingType(*pc, MATORDERINGRCM));
  if (how == with_zero_pivot) PetscCall(PCFactorSetShiftType(*pc, MAT_SHIFT_POSITIVE_DEFINITE));
  PetscFunctionReturn(0);
}

static PetscErrorCode apply_to_block(PC pc, Vec b, Vec y) {
  Mat B = NULL;
  Mat Y = NULL;
  Vec column = NULL;
  Mat A = NULL;
  PetscFunctionBeginUser;
  PetscCall(PCGetOperators(pc, &A, NULL));
  PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, rows, 3, NULL, &B));
  PetscCall(MatSetRandom(B, generator));
  PetscCall(put_with(A, &B));
  PetscCall(MatDenseGetColumnVecWrite(B, 1, &column));
  PetscCall(VecCopy(b, column));
  PetscCall(MatDenseRestoreColumnVecWrite(B, 1, &column));
  PetscCall(MatDuplicate(B, MAT_DO_NOT_COPY_VALUES, &Y));
  PetscCall(PCMatApply(pc, B, Y));
  PetscCall(MatGetColumnVector(Y, y, 1));
  PetscCall(MatDestroy(&Y));
  PetscCall(MatDestroy(&B));
  PetscFunctionReturn(0);
}

static PetscErrorCode check_factors(PCType type, PetscReal skew, FactorCase how) {
  Twins twins;
  Vectors v;
  PC pcs[2];
  PetscFunctionBeginUser;
  PetscCall(create_twins(rows, skew, &twins));
  PetscCall(create_vectors(twins.ours, &v));
  PetscCall(create_preconditioner(twins.ours, type, "quintet", how, &pcs[0]));
  PetscCall(create_preconditioner(twins.own, type, MATSOLVERPETSC, how, &pcs[1]));
#define COMPARE_PC(apply) COMPARE(twins, v.x, v.xs, ((void)A, apply(pcs[twin], v.b, y)))
  COMPARE_PC(PCApply);
  if (how == with_zero_pivot) {
    ON_BOTH(twins, MatSetValue(A, 0, 0, 0, INSERT_VALUES));
    ON_BOTH(twins, assemble(A));
  } else {
    ON_BOTH(twins, MatShift(A, 1));
  }
  COMPARE_PC(PCApply);
  COMPARE_PC(apply_to_block);
  COMPARE_PC(PCApplyTranspose);
  ON_BOTH(twins, MatShift(A, 1));
  COMPARE_PC(PCApply);
  for (int k = 0; k < 2; ++k) PetscCall(PCDestroy(&pcs[k]));
  PetscCall(destroy_vectors(&v));
  PetscCall(destroy_twins(&twins));
  PetscFunctionReturn(0);
}

int main(int argc, char** argv) {
  PetscMPIInt ranks = 0;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(PetscRandomCreate(PETSC_COMM_SELF, &generator));
  PetscCall(PetscFunctionListFind(MatList, MATSEQAIJ, &constructors[0]));
  PetscCall(expect_true("The plug-in's loading", constructors[0] != constructors[1]));
  PetscCall(check_changes());
  PetscCall(check_lent_arrays());
  PetscCall(check_triplets());
  PetscCall(check_matrix_products());
  for (int how = 0; how < cases && ranks == 1; ++how) {
    PetscCall(check_factors(PCILU, 0.3, (FactorCase)how));
    PetscCall(check_factors(PCICC, 0, (FactorCase)how));
  }
  PetscCall(PetscRandomDestroy(&generator));
  return PetscFinalize();
}
