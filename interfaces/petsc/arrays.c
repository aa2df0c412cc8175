/* PETSc's arrays, on the host or on the GPU, with no copy. */
#include <string.h>

#include "plugin.h"

/* Calls PETSc's accessor for an array's place. */
#if QUINTET_PETSC_CUDA
#define AT_PLACE(place, on_host, on_device, ...) \
  PetscCall((place) == QUINTET_HOST ? on_host(__VA_ARGS__) : on_device(__VA_ARGS__))
#else
#define AT_PLACE(place, on_host, on_device, ...) PetscCall(on_host(__VA_ARGS__))
#endif

/* The same for an accessor of each kind of access, such as VecGetArrayRead. */
#define ACCESS(array, on_host, on_device, object)                                         \
  do {                                                                                    \
    if ((array)->access == for_reading) {                                                 \
      AT_PLACE((array)->place, on_host##Read, on_device##Read, object,                    \
               (const PetscScalar**)&(array)->data);                                      \
    } else if ((array)->access == for_writing) {                                          \
      AT_PLACE((array)->place, on_host##Write, on_device##Write, object, &(array)->data); \
    } else {                                                                              \
      AT_PLACE((array)->place, on_host, on_device, object, &(array)->data);               \
    }                                                                                     \
  } while (0)

quintet_place place_of(PETSC_UNUSED Mat A) {
#if QUINTET_PETSC_CUDA
  if (!A->boundtocpu && strcmp(((PetscObject)A)->type_name, MATSEQAIJCUSPARSE) == 0) {
    return QUINTET_DEVICE;
  }
#endif
  return QUINTET_HOST;
}

bool awaits_upload(PETSC_UNUSED Mat A) {
#if QUINTET_PETSC_CUDA
  if (place_of(A) == QUINTET_DEVICE) return A->offloadmask == PETSC_OFFLOAD_CPU;
#endif
  return false;
}

/* PETSc keeps the pattern on the host for every place. It stays where it is until it changes. */
static PetscErrorCode get_host_pattern(Mat A, Csr* csr) {
  PetscInt rows = 0;
  PetscBool done = PETSC_FALSE;
  const PetscInt* offsets = NULL;
  const PetscInt* columns = NULL;
  PetscFunctionBegin;
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "The matrix does not show its pattern");
  *csr = (Csr){.offsets = offsets, .columns = columns, .nnz = offsets[rows]};
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_csr(Mat A, Csr* csr) {
  Array values = {.place = place_of(A), .access = for_reading};
  PetscFunctionBegin;
  PetscCall(get_host_pattern(A, csr));
#if QUINTET_PETSC_CUDA
  if (values.place == QUINTET_DEVICE) {
    PetscCall(MatSeqAIJCUSPARSEGetIJ(A, PETSC_FALSE, &csr->offsets, &csr->columns));
  }
#endif
  ACCESS(&values, MatSeqAIJGetArray, MatSeqAIJCUSPARSEGetArray, A);
  csr->values = values.data;
  ACCESS(&values, MatSeqAIJRestoreArray, MatSeqAIJCUSPARSERestoreArray, A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static quintet_type scalar_type(void) {
  const bool is_complex = sizeof(PetscScalar) > sizeof(PetscReal);
  if (sizeof(PetscReal) == sizeof(double)) return is_complex ? QUINTET_COMPLEX128 : QUINTET_FLOAT64;
  if (sizeof(PetscReal) == sizeof(float)) return is_complex ? QUINTET_COMPLEX64 : QUINTET_FLOAT32;
  return 0;
}

PetscErrorCode wrap_csr(quintet_place place, PetscInt rows, PetscInt cols, const Csr* csr,
                        quintet_matrix* matrix) {
  const quintet_type index = sizeof(PetscInt) == sizeof(int64_t) ? QUINTET_INT64 : QUINTET_INT32;
  quintet_context context = NULL;
  PetscFunctionBegin;
  PetscCall(get_context(place, &context));
  QUINTET_CALL(quintet_matrix_wrap_csr(context, matrix, rows, cols, csr->nnz, csr->offsets,
                                       csr->columns, csr->values, index, index, scalar_type(), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode wrap_matrix(Mat A, quintet_matrix* matrix) {
  Csr csr;
  PetscFunctionBegin;
  PetscCall(get_csr(A, &csr));
  PetscCall(wrap_csr(place_of(A), A->rmap->n, A->cmap->n, &csr, matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode has_mostly_empty_rows(Mat A, bool* has) {
  const double least_share = 0.6; /* from which PETSc stores only the other rows */
  Csr csr;
  PetscInt empty = 0;
  PetscFunctionBegin;
  PetscCall(get_host_pattern(A, &csr));
  for (PetscInt row = 0; row < A->rmap->n; ++row) empty += csr.offsets[row] == csr.offsets[row + 1];
  *has = empty >= least_share * A->rmap->n;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode log_flops(PETSC_UNUSED quintet_place place, double flops) {
  PetscFunctionBegin;
  AT_PLACE(place, PetscLogFlops, PetscLogGpuFlops, flops);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode open_vector(Vec x, quintet_place place, Access access, Array* array) {
  PetscFunctionBegin;
  *array = (Array){.object = (PetscObject)x, .place = place, .access = access};
  ACCESS(array, VecGetArray, VecCUDAGetArray, x);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode close_vector(Array* array) {
  PetscFunctionBegin;
  ACCESS(array, VecRestoreArray, VecCUDARestoreArray, (Vec)array->object);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode open_dense(Mat X, quintet_place place, Access access, Array* array) {
  PetscFunctionBegin;
  *array = (Array){.object = (PetscObject)X, .place = place, .access = access};
  PetscCall(MatDenseGetLDA(X, &array->ld));
  ACCESS(array, MatDenseGetArray, MatDenseCUDAGetArray, X);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode close_dense(Array* array) {
  PetscFunctionBegin;
  ACCESS(array, MatDenseRestoreArray, MatDenseCUDARestoreArray, (Mat)array->object);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode open_values(Mat A, Array* array) {
  PetscFunctionBegin;
  *array = (Array){.object = (PetscObject)A, .place = place_of(A), .access = for_updating};
  ACCESS(array, MatSeqAIJGetArray, MatSeqAIJCUSPARSEGetArray, A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode close_values(Array* array) {
  PetscFunctionBegin;
  ACCESS(array, MatSeqAIJRestoreArray, MatSeqAIJCUSPARSERestoreArray, (Mat)array->object);
  PetscFunctionReturn(PETSC_SUCCESS);
}
