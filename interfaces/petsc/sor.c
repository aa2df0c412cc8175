/* PETSc's SOR, as Gauss-Seidel sweeps. */
#include "plugin.h"

/* The same on the host and on a GPU. */
static __typeof__(((Mat)NULL)->ops->sor) own_sor;

typedef struct {
  quintet_sweep sweep;
  double omega;
  bool starts_from_zero;
  Array b, x;
} Sweep;

static quintet_status call_sweep(quintet_context context, void* plan, const void* arguments) {
  const Sweep* given = arguments;
  return (given->starts_from_zero ? quintet_gauss_seidel_apply : quintet_gauss_seidel_sweep)(
      context, plan, given->sweep, given->omega, given->b.data, given->x.data);
}

/* PETSc then inverts the small dense blocks of rows that have one pattern: another method. */
static PetscErrorCode sweeps_by_blocks(Mat A, PetscReal omega, bool* does) {
  PetscInt blocks = 0;
  PetscInt* sizes = NULL;
  PetscFunctionBegin;
  PetscCall(MatInodeGetInodeSizes(A, &blocks, &sizes, NULL));
  *does = omega == 1 && sizes != NULL && place_of(A) == QUINTET_HOST;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode sor(Mat A, Vec b, PetscReal omega, MatSORType flags, PetscReal shift,
                          PetscInt iterations, PetscInt local_iterations, Vec x) {
  const bool is_forward = (flags & (SOR_FORWARD_SWEEP | SOR_LOCAL_FORWARD_SWEEP)) != 0;
  const bool is_backward = (flags & (SOR_BACKWARD_SWEEP | SOR_LOCAL_BACKWARD_SWEEP)) != 0;
  Sweep given = {.sweep = is_forward && is_backward ? QUINTET_SWEEP_SYMMETRIC
                          : is_forward              ? QUINTET_SWEEP_FORWARD
                                                    : QUINTET_SWEEP_BACKWARD,
                 .omega = (double)omega,
                 .starts_from_zero = (flags & SOR_ZERO_INITIAL_GUESS) != 0};
  bool by_blocks = false;
  PetscFunctionBegin;
  PetscCall(sweeps_by_blocks(A, omega, &by_blocks));
  bool takes = (is_forward || is_backward) && (flags & SOR_EISENSTAT) == 0 && shift == 0 &&
               omega != 0 && A->rmap->n == A->cmap->n && !by_blocks;
  if (takes) PetscCall(takes_work(A, sweep_plan, &takes));
  if (!takes) {
    PetscCall(own_sor(A, b, omega, flags, shift, iterations, local_iterations, x));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(open_vector(b, place_of(A), for_reading, &given.b));
  PetscCall(
      open_vector(x, place_of(A), given.starts_from_zero ? for_writing : for_updating, &given.x));
  for (PetscInt k = 0; k < iterations * local_iterations; ++k) {
    PetscCall(call_plan(A, sweep_plan, call_sweep, &given));
    given.starts_from_zero = false;
  }
  PetscCall(close_vector(&given.x));
  PetscCall(close_vector(&given.b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void replace_sor(Mat A) {
  if (A->ops->sor != sor) own_sor = A->ops->sor;
  A->ops->sor = sor;
}
