// Solves Poisson's equation on a cube with PETSc's conjugate gradients, over MPI: once with
// Quintet behind a MatShell and a PCShell, and once with PETSc's own product and PCSOR. Quintet
// reads PETSc's arrays where they are, on the host. The preconditioner is symmetric Gauss-Seidel on
// each rank's diagonal block, whose triangles are those of the matrix itself. It then shifts the
// matrix, and solves again.
// Usage: mpirun -n RANKS petsc [-side POINTS_PER_SIDE] [PETSc's options]
#include <petsc/private/petscimpl.h>  // for PetscObjectStateGet, before PETSc 3.22
#include <petscksp.h>

#include <cstdlib>
#include <quintet/quintet.hpp>

static_assert(std::is_same_v<PetscScalar, double>, "this example needs a PETSc of real doubles");

using Exec = Kokkos::DefaultHostExecutionSpace;
using Product = quintet::SpmvPlan<Exec, double, PetscInt, PetscInt>;
using Solve = quintet::SptrsvPlan<Exec, double, PetscInt, PetscInt>;
using quintet::Triangle;

constexpr double tolerance = 1e-10;
constexpr PetscErrorCode success = {};  // PETSC_SUCCESS, from 3.19 on

/// A rank's rows: the block on the diagonal, and the rest, whose columns count the ghost values.
struct Shell {
  Mat matrix = nullptr;
  PetscObjectState state = -1;  // of the matrix, when the plans last took its values
  Product own, others;
  Solve lower, upper;
  Vec diagonal = nullptr;
  Vec ghosts = nullptr;
  VecScatter halo = nullptr;
};

/// Calls use(matrix) on a sequential AIJ matrix's arrays, which stay valid while its pattern does.
template <class Use>
PetscErrorCode with_arrays(Mat block, const Use& use) {
  PetscInt rows = 0;
  PetscInt cols = 0;
  const PetscInt* offsets = nullptr;
  const PetscInt* columns = nullptr;
  PetscScalar* values = nullptr;
  PetscFunctionBeginUser;
  PetscCall(MatGetSize(block, &rows, &cols));
  PetscCall(MatSeqAIJGetCSRAndMemType(block, &offsets, &columns, &values, nullptr));
  PetscCallCXX(use(quintet::wrap_csr(Exec(), rows, cols, offsets[rows], offsets, columns, values)));
  PetscFunctionReturn(success);
}

/// Calls use(x, y) on Views of the vectors' local arrays.
template <class Use>
PetscErrorCode with_views(Vec x, Vec y, const Use& use) {
  using In = Kokkos::View<const double*, Kokkos::HostSpace>;
  using Out = Kokkos::View<double*, Kokkos::HostSpace>;
  PetscInt x_size = 0;
  PetscInt y_size = 0;
  const PetscScalar* in = nullptr;
  PetscScalar* out = nullptr;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(x, &x_size));
  PetscCall(VecGetLocalSize(y, &y_size));
  PetscCall(VecGetArrayRead(x, &in));
  PetscCall(VecGetArray(y, &out));
  PetscCallCXX(use(In(in, x_size), Out(out, y_size)));
  Exec().fence();
  PetscCall(VecRestoreArray(y, &out));
  PetscCall(VecRestoreArrayRead(x, &in));
  PetscFunctionReturn(success);
}

/// Gives the plans the matrix's values, if PETSc has changed them, as MatShift or an assembly does.
PetscErrorCode follow_values(Shell& shell) {
  Mat own = nullptr;
  Mat others = nullptr;
  PetscObjectState state = 0;
  PetscFunctionBeginUser;
  PetscCall(PetscObjectStateGet(reinterpret_cast<PetscObject>(shell.matrix), &state));
  if (state == shell.state) PetscFunctionReturn(success);
  PetscCall(MatMPIAIJGetSeqAIJ(shell.matrix, &own, &others, nullptr));
  PetscCall(with_arrays(own, [&](const auto& block) {
    shell.own.update_values(Exec(), block);
    shell.lower.update_values(Exec(), block);
    shell.upper.update_values(Exec(), block);
  }));
  PetscCall(
      with_arrays(others, [&](const auto& block) { shell.others.update_values(Exec(), block); }));
  PetscCall(MatGetDiagonal(shell.matrix, shell.diagonal));
  shell.state = state;
  PetscFunctionReturn(success);
}

PetscErrorCode set_up(Mat A, Vec x, Shell& shell) {
  Mat own = nullptr;
  Mat others = nullptr;
  const PetscInt* ghost_rows = nullptr;
  PetscInt ghost_count = 0;
  IS wanted = nullptr;
  PetscFunctionBeginUser;
  PetscCall(MatMPIAIJGetSeqAIJ(A, &own, &others, &ghost_rows));
  PetscCall(with_arrays(own, [&](const auto& block) {
    shell.own = {Exec(), block};
    shell.lower = {Exec(), block, {.triangle = Triangle::lower}};
    shell.upper = {Exec(), block, {.triangle = Triangle::upper}};
  }));
  PetscCall(with_arrays(others, [&](const auto& block) { shell.others = {Exec(), block}; }));
  PetscCall(VecDuplicate(x, &shell.diagonal));
  shell.matrix = A;

  PetscCall(MatCreateVecs(others, &shell.ghosts, nullptr));
  PetscCall(VecGetSize(shell.ghosts, &ghost_count));
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, ghost_count, ghost_rows, PETSC_USE_POINTER, &wanted));
  PetscCall(VecScatterCreate(x, wanted, shell.ghosts, nullptr, &shell.halo));
  PetscCall(ISDestroy(&wanted));
  PetscFunctionReturn(success);
}

/// y = A x. The ghost values travel while the rank's own block is multiplied.
PetscErrorCode multiply(Mat A, Vec x, Vec y) {
  Shell* shell = nullptr;
  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(A, static_cast<void*>(&shell)));
  PetscCall(follow_values(*shell));
  PetscCall(VecScatterBegin(shell->halo, x, shell->ghosts, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(with_views(
      x, y, [&](const auto& in, const auto& out) { shell->own.apply(Exec(), 1, in, 0, out); }));
  PetscCall(VecScatterEnd(shell->halo, x, shell->ghosts, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(with_views(shell->ghosts, y, [&](const auto& in, const auto& out) {
    shell->others.apply(Exec(), 1, in, 1, out);
  }));
  PetscFunctionReturn(success);
}

/// z = (D + U)^-1 D (D + L)^-1 r.
PetscErrorCode precondition(PC pc, Vec r, Vec z) {
  Shell* shell = nullptr;
  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, static_cast<void*>(&shell)));
  PetscCall(follow_values(*shell));
  PetscCall(with_views(
      r, z, [&](const auto& in, const auto& out) { shell->lower.solve(Exec(), in, out); }));
  PetscCall(VecPointwiseMult(z, shell->diagonal, z));
  PetscCall(with_views(
      r, z, [&](const auto& /*in*/, const auto& out) { shell->upper.solve(Exec(), out, out); }));
  PetscFunctionReturn(success);
}

/// The seven-point Laplacian, with equal shares of its rows on the ranks.
PetscErrorCode laplacian(PetscInt side, Mat& A) {
  const PetscInt rows = side * side * side;
  PetscInt first = 0;
  PetscInt end = 0;
  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, rows, rows));
  PetscCall(MatSetType(A, MATMPIAIJ));
  PetscCall(MatMPIAIJSetPreallocation(A, 7, nullptr, 6, nullptr));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    PetscCall(MatSetValue(A, row, row, 6, INSERT_VALUES));
    for (const PetscInt step : {PetscInt{1}, side, side * side}) {
      const PetscInt place = row / step % side;
      if (place > 0) PetscCall(MatSetValue(A, row, row - step, -1, INSERT_VALUES));
      if (place < side - 1) PetscCall(MatSetValue(A, row, row + step, -1, INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(success);
}

/// With PETSc's own preconditioner, unless there is a shell.
PetscErrorCode solve(Mat A, Shell* shell, Vec b, Vec x, PetscInt& iterations) {
  KSP solver = nullptr;
  PC pc = nullptr;
  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
  PetscCall(KSPSetType(solver, KSPCG));
  PetscCall(KSPSetOperators(solver, A, A));
  PetscCall(KSPSetTolerances(solver, tolerance, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetErrorIfNotConverged(solver, PETSC_TRUE));
  PetscCall(KSPGetPC(solver, &pc));
  PetscCall(PCSetType(pc, shell != nullptr ? PCSHELL : PCSOR));
  if (shell != nullptr) {
    PetscCall(PCShellSetContext(pc, shell));
    PetscCall(PCShellSetApply(pc, precondition));
  }
  PetscCall(KSPSetFromOptions(solver));
  PetscCall(KSPSolve(solver, b, x));
  PetscCall(KSPGetIterationNumber(solver, &iterations));
  PetscCall(KSPDestroy(&solver));
  PetscFunctionReturn(success);
}

PetscErrorCode solve_both_ways(Mat behind, Shell& shell, Vec b, Vec ours, Vec theirs) {
  PetscInt our_steps = 0;
  PetscInt their_steps = 0;
  PetscReal length = 0;
  PetscReal difference = 0;
  PetscFunctionBeginUser;
  PetscCall(solve(behind, &shell, b, ours, our_steps));
  PetscCall(solve(shell.matrix, nullptr, b, theirs, their_steps));
  PetscCall(VecNorm(theirs, NORM_2, &length));
  PetscCall(VecAXPY(theirs, -1, ours));
  PetscCall(VecNorm(theirs, NORM_2, &difference));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "%" PetscInt_FMT " iterations, and %" PetscInt_FMT
                        " with PETSc's own kernels; the solutions differ by %g\n",
                        our_steps, their_steps, difference / length));
  PetscCheck(difference <= 10 * tolerance * length && std::abs(our_steps - their_steps) <= 1,
             PETSC_COMM_WORLD, PETSC_ERR_PLIB, "the two solves do not match");
  PetscFunctionReturn(success);
}

PetscErrorCode compare(PetscInt side) {
  Mat A = nullptr;
  Mat behind = nullptr;
  Vec b = nullptr;
  Vec ours = nullptr;
  Vec theirs = nullptr;
  PetscInt rows = 0;
  Shell shell;
  PetscFunctionBeginUser;
  PetscCheck(side >= 1 && side <= 600, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "-side must be from 1 to 600");
  PetscCall(laplacian(side, A));
  PetscCall(MatCreateVecs(A, &ours, &b));
  PetscCall(VecDuplicate(ours, &theirs));
  PetscCall(VecSet(b, 1));
  PetscCall(VecGetLocalSize(b, &rows));

  PetscCall(set_up(A, ours, shell));
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, &shell,
                           &behind));
  PetscCall(MatShellSetOperation(behind, MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));

  PetscCall(solve_both_ways(behind, shell, b, ours, theirs));
  PetscCall(MatShift(A, 2));  // as a time step would
  PetscCall(solve_both_ways(behind, shell, b, ours, theirs));

  PetscCall(VecScatterDestroy(&shell.halo));
  for (Vec* vector : {&b, &ours, &theirs, &shell.diagonal, &shell.ghosts})
    PetscCall(VecDestroy(vector));
  PetscCall(MatDestroy(&behind));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(success);
}

int main(int argc, char** argv) {
  PetscInt side = 30;
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(PetscOptionsGetInt(nullptr, nullptr, "-side", &side, nullptr));
  {
    const Kokkos::ScopeGuard kokkos;
    PetscCall(compare(side));
  }
  return PetscFinalize();
}
