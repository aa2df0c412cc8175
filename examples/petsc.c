/* A PETSc program that knows nothing of Quintet. It solves Poisson's equation on a cube, then again
 * after a shift and after a new assembly, and prints each solve's iterations and times.
 * Usage: mpirun -n RANKS petsc [-side POINTS_PER_SIDE] [-varies] [PETSc's options]
 * On Quintet: -dll_append libquintet_petsc.so -mat_type aijquintet */
#include <petscksp.h>

typedef struct {
  PetscInt side;
  PetscBool varies; /* whether the conductivity differs from face to face */
} Cube;

static PetscScalar conductivity(Cube cube, PetscInt cell, PetscInt neighbour) {
  return cube.varies ? 1.5 + PetscSinReal(0.37 * (cell + neighbour)) : 1;
}

/* The seven-point stencil, with `mass` more on its diagonal. */
static PetscErrorCode assemble(Cube cube, PetscReal mass, Mat A) {
  PetscInt first = 0;
  PetscInt end = 0;
  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    PetscInt columns[7] = {row};
    PetscScalar values[7] = {mass};
    PetscInt count = 1;
    for (PetscInt axis = 0, step = 1; axis < 3; ++axis, step *= cube.side) {
      for (PetscInt way = -1; way <= 1; way += 2) {
        const PetscInt place = row / step % cube.side + way;
        const PetscScalar face = conductivity(cube, row, row + way * step);
        values[0] += face;
        if (place < 0 || place == cube.side) continue;
        columns[count] = row + way * step;
        values[count++] = -face;
      }
    }
    PetscCall(MatSetValues(A, 1, &row, count, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(0);
}

/* Twice, since the first solve also sets the preconditioner up. */
static PetscErrorCode solve(const char* name, KSP solver, Mat A) {
  Vec x = NULL;
  Vec b = NULL;
  Vec residual = NULL;
  PetscLogDouble times[3];
  PetscReal norm = 0;
  PetscReal given_norm = 0;
  PetscInt iterations = 0;
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &residual));
  PetscCall(VecSet(b, 1));
  PetscCall(VecNorm(b, NORM_2, &given_norm));
  PetscCall(PetscTime(&times[0]));
  for (int k = 1; k <= 2; ++k) {
    PetscCall(KSPSolve(solver, b, x));
    PetscCall(VecNorm(x, NORM_2, &norm)); /* which waits for a GPU */
    PetscCall(PetscTime(&times[k]));
  }
  PetscCall(KSPGetIterationNumber(solver, &iterations));
  PetscCall(MatResidual(A, b, x, residual));
  PetscCall(VecNorm(residual, NORM_2, &norm));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "%s: %" PetscInt_FMT " iterations, residual %.1e, %.1f ms with set-up, "
                        "%.1f ms again\n",
                        name, iterations, (double)(norm / given_norm), 1e3 * (times[1] - times[0]),
                        1e3 * (times[2] - times[1])));
  PetscCheck(norm < 1e-4 * given_norm, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "no solution");
  PetscCall(VecDestroy(&residual));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(0);
}

int main(int argc, char** argv) {
  Cube cube = {.side = 20};
  Mat A = NULL;
  KSP solver = NULL;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &cube.side, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-varies", &cube.varies, NULL));
  PetscCheck(cube.side >= 1 && cube.side <= 600, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "-side must be from 1 to 600");
  const PetscInt rows = cube.side * cube.side * cube.side;

  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, rows, rows));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatSeqAIJSetPreallocation(A, 7, NULL));
  PetscCall(MatMPIAIJSetPreallocation(A, 7, NULL, 6, NULL));
  PetscCall(assemble(cube, 0, A));
  PetscCall(MatSetOption(A, MAT_SPD, PETSC_TRUE));
  PetscCall(MatSetOption(A, MAT_SPD_ETERNAL, PETSC_TRUE));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
  PetscCall(KSPSetType(solver, KSPCG));
  PetscCall(KSPSetOperators(solver, A, A));
  PetscCall(KSPSetTolerances(solver, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetFromOptions(solver));

  PetscCall(solve("first", solver, A));
  PetscCall(MatShift(A, 0.01));
  PetscCall(solve("shifted", solver, A));
  PetscCall(assemble(cube, 0.002, A));
  PetscCall(solve("assembled anew", solver, A));

  PetscCall(KSPDestroy(&solver));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
