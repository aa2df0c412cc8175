/* What the files of the PETSc plug-in share. Its matrices are PETSc's own sequential AIJ matrices,
 * with some operations replaced. A parallel matrix gets them through its two sequential blocks. */
#pragma once

#include <petsc/private/matimpl.h>
#include <quintet/quintet.h>
#include <stdbool.h>

/* cuSPARSE's copy of a matrix has 32-bit indices, whatever PetscInt is. */
#if defined(QUINTET_HAS_CUDA) && defined(PETSC_HAVE_CUDA) && !defined(PETSC_USE_64BIT_INDICES)
#define QUINTET_PETSC_CUDA 1
#include <petscdevice_cuda.h>
#else
#define QUINTET_PETSC_CUDA 0
#endif

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

/* Turns a failure of Quintet into one of PETSc, with Quintet's message. */
#define QUINTET_CALL(status)                                                    \
  PetscCheck((status) == QUINTET_SUCCESS, PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", \
             quintet_last_error())

/* ---- register.c ---- */

/* PETSc's own operations at one place, for what is left to it. */
typedef struct {
  struct _MatOps ops;
  PetscErrorCode (*dense_product)(Mat C);
} Kept;

const Kept* kept_for(Mat A);

#define REPLACE(A, kept, operation, ours)                                           \
  do {                                                                              \
    if ((A)->ops->operation != (ours)) (kept)->ops.operation = (A)->ops->operation; \
    (A)->ops->operation = (ours);                                                   \
  } while (0)

PetscErrorCode get_context(quintet_place place, quintet_context* context);

/* With what the command line sets. */
PetscErrorCode get_options(quintet_options* options);

/* Under -quintet_view, each prints what is done with A: some text, or a new plan's report. */
PetscErrorCode view_note(const char* what, Mat A, const char* text);
PetscErrorCode view_plan(const char* what, Mat A, void* plan);

/* ---- arrays.c: PETSc's arrays, where they lie ---- */

typedef struct {
  const PetscInt* offsets;
  const PetscInt* columns;
  const PetscScalar* values;
  PetscInt nnz;
} Csr;

quintet_place place_of(Mat A);
bool awaits_upload(Mat A);
PetscErrorCode wrap_csr(quintet_place place, PetscInt rows, PetscInt cols, const Csr* csr,
                        quintet_matrix* matrix);
PetscErrorCode wrap_matrix(Mat A, quintet_matrix* matrix);
PetscErrorCode has_mostly_empty_rows(Mat A, bool* has);
PetscErrorCode log_flops(quintet_place place, double flops);

typedef enum { for_reading, for_writing, for_updating } Access;

/* A vector, a dense matrix or the values of a sparse one. Closing it tells PETSc what changed. */
typedef struct {
  PetscObject object;
  quintet_place place;
  Access access;
  PetscScalar* data;
  PetscInt ld;
} Array;

PetscErrorCode open_vector(Vec x, quintet_place place, Access access, Array* array);
PetscErrorCode close_vector(Array* array);
PetscErrorCode open_dense(Mat X, quintet_place place, Access access, Array* array);
PetscErrorCode close_dense(Array* array);
PetscErrorCode open_values(Mat A, Array* array);
PetscErrorCode close_values(Array* array);

/* ---- plans.c: a matrix's plans, kept in step with it ---- */

typedef enum { product_plan, sweep_plan, plan_kinds } PlanKind;

typedef quintet_status (*PlanCall)(quintet_context context, void* plan, const void* arguments);

/* Whether Quintet takes this kind of work on A. It leaves to PETSc the products of a matrix with
 * mostly empty rows, which PETSc skips, and the sweeps of one with a zero on its diagonal. */
PetscErrorCode takes_work(Mat A, PlanKind kind, bool* takes);

/* Makes the call with a plan that has A's pattern and values as they are now. */
PetscErrorCode call_plan(Mat A, PlanKind kind, PlanCall call, const void* arguments);

/* ---- The operations ---- */

/* Each puts Quintet's operations in A, and PETSc's in `kept`. */
PetscErrorCode replace_multiplications(Mat A, Kept* kept);
void replace_sor(Mat A);
void replace_products(Mat A, Kept* kept);

PetscErrorCode get_factor(Mat A, MatFactorType type, Mat* made);
