/* The sparse products of a multigrid set-up: A * B, and P^T * A * P. */
#include <string.h>

#include "plugin.h"

/* A product's operands. For a triple product, B is P. */
typedef struct {
  quintet_context context;
  bool is_triple;
  quintet_matrix A, B;
} Factors;

static PetscErrorCode wrap_factors(Mat C, Factors* factors) {
  PetscFunctionBegin;
  factors->is_triple = C->product->type == MATPRODUCT_PtAP;
  PetscCheck(place_of(C->product->A) == place_of(C->product->B), PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONG,
             "One matrix of a product has been bound to the CPU since it began");
  PetscCall(get_context(place_of(C->product->A), &factors->context));
  PetscCall(wrap_matrix(C->product->A, &factors->A));
  PetscCall(wrap_matrix(C->product->B, &factors->B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy_factors(const Factors* factors) {
  PetscFunctionBegin;
  QUINTET_CALL(quintet_matrix_destroy(factors->A));
  QUINTET_CALL(quintet_matrix_destroy(factors->B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy_product(void* held) {
  PetscFunctionBegin;
  QUINTET_CALL(quintet_plan_destroy(PETSC_VERSION_LT(3, 25, 0) ? held : *(void**)held));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode sparse_numeric(Mat C) {
  void* plan = C->product->data;
  Factors in;
  Array values;
  quintet_matrix result = NULL;
  PetscFunctionBegin;
  PetscCall(wrap_factors(C, &in));
  PetscCall(wrap_matrix(C, &result));
  PetscCall(open_values(C, &values));
  QUINTET_CALL(in.is_triple ? quintet_galerkin_multiply(in.context, plan, NULL, in.A, in.B, result)
                            : quintet_spgemm_multiply(in.context, plan, in.A, in.B, result));
  QUINTET_CALL(quintet_plan_check(in.context, plan));
  PetscCall(close_values(&values));
  QUINTET_CALL(quintet_matrix_destroy(result));
  PetscCall(destroy_factors(&in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives C a pattern from arrays on the host. It overwrites the offsets. */
static PetscErrorCode set_pattern(Mat C, PetscInt* offsets, PetscInt* columns) {
  PetscFunctionBegin;
  for (PetscInt row = 0; row < C->rmap->n; ++row) offsets[row] = offsets[row + 1] - offsets[row];
  PetscCall(MatSeqAIJSetPreallocation(C, 0, offsets));
  PetscCall(MatSetOption(C, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSeqAIJSetColumnIndices(C, columns));
  ++C->nonzerostate;
  PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatZeroEntries(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc takes a new pattern only from the host, so the plan fills a temporary. */
static PetscErrorCode fill_pattern(Mat C, const Factors* in, void* plan, PetscInt nnz) {
  const quintet_place place = place_of(C);
  const size_t value_bytes = sizeof(PetscScalar) * (size_t)nnz;
  const size_t index_count = (size_t)nnz + (size_t)C->rmap->n + 1;
  char* memory = NULL;
  quintet_matrix result = NULL;
  PetscFunctionBegin;
  const size_t bytes = value_bytes + sizeof(PetscInt) * index_count;
  if (place == QUINTET_HOST) PetscCall(PetscMalloc1(bytes, &memory));
#if QUINTET_PETSC_CUDA
  if (place == QUINTET_DEVICE) PetscCallCUDA(cudaMalloc((void**)&memory, bytes));
#endif
  PetscInt* indices = (PetscInt*)(memory + value_bytes);
  const Csr csr = {indices + nnz, indices, (PetscScalar*)memory, nnz};
  PetscCall(wrap_csr(place, C->rmap->n, C->cmap->n, &csr, &result));
  QUINTET_CALL(in->is_triple ? quintet_galerkin_fill(in->context, plan, NULL, in->A, in->B, result)
                             : quintet_spgemm_fill(in->context, plan, in->A, in->B, result));
  QUINTET_CALL(quintet_plan_check(in->context, plan));
  QUINTET_CALL(quintet_matrix_destroy(result));
#if QUINTET_PETSC_CUDA
  if (place == QUINTET_DEVICE) {
    PetscCall(PetscMalloc1(index_count, &indices));
    PetscCallCUDA(
        cudaMemcpy(indices, csr.columns, sizeof(PetscInt) * index_count, cudaMemcpyDeviceToHost));
    PetscCallCUDA(cudaFree(memory));
    memory = (char*)indices;
  }
#endif
  PetscCall(set_pattern(C, indices + nnz, indices));
  PetscCall(PetscFree(memory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode sparse_symbolic(Mat C) {
  Factors in;
  quintet_options options;
  quintet_galerkin_plan triple = NULL;
  quintet_spgemm_plan product = NULL;
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t nnz = 0;
  PetscFunctionBegin;
  PetscCall(wrap_factors(C, &in));
  PetscCall(get_options(&options));
  /* GAMG forms A * B once, so that plan is left no room to record its products. */
  if (!in.is_triple) options.memory_limit = 1;
  QUINTET_CALL(in.is_triple
                   ? quintet_galerkin_plan_create(in.context, &triple, NULL, in.A, in.B, &options)
                   : quintet_spgemm_plan_create(in.context, &product, in.A, in.B, &options));
  void* plan = in.is_triple ? (void*)triple : (void*)product;
  C->product->data = plan;
  C->product->destroy = destroy_product;
  PetscCall(view_plan(in.is_triple ? "forms P^T A P from" : "forms A B from", C->product->A, plan));

  PetscLayout first = in.is_triple ? C->product->B->cmap : C->product->A->rmap;
  QUINTET_CALL(quintet_plan_shape(plan, &rows, &cols, &nnz));
  PetscCall(MatSetSizes(C, (PetscInt)rows, (PetscInt)cols, (PetscInt)rows, (PetscInt)cols));
  PetscCall(MatSetBlockSizes(C, PetscAbs(first->bs), PetscAbs(C->product->B->cmap->bs)));
  PetscCall(MatSetType(C, ((PetscObject)C->product->A)->type_name));
  PetscCall(fill_pattern(C, &in, plan, (PetscInt)nnz));
  PetscCall(destroy_factors(&in));
  C->ops->productnumeric = sparse_numeric;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode names_an_algorithm(Mat C, bool* names) {
  const char* const options[] = {"-matmatmult_via", "-matptap_via", "-mat_product_algorithm"};
  PetscFunctionBegin;
  *names = C->product->alg != NULL && strcmp(C->product->alg, MATPRODUCTALGORITHMDEFAULT) != 0;
  for (size_t k = 0; k < sizeof options / sizeof options[0]; ++k) {
    PetscBool is_given = PETSC_FALSE;
    PetscCall(PetscOptionsHasName(NULL, ((PetscObject)C)->prefix, options[k], &is_given));
    *names = *names || is_given;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether it is a finished matrix, of the type of A and in its place. */
static bool is_plain_operand(Mat operand, Mat A) {
  const char* type = place_of(A) == QUINTET_HOST ? MATSEQAIJ : MATSEQAIJCUSPARSE;
  return operand->assembled && !operand->structure_only && place_of(operand) == place_of(A) &&
         strcmp(((PetscObject)operand)->type_name, type) == 0;
}

static PetscErrorCode choose_product(Mat C) {
  Mat A = C->product->A;
  Mat B = C->product->B;
  bool is_named = false;
  bool is_sparse = false;
  PetscFunctionBegin;
  PetscCall(names_an_algorithm(C, &is_named));
  PetscCall(kept_for(A)->ops.productsetfromoptions(C));
  /* Quintet's triple product conjugates P. On a GPU, the pattern of A * B would cost more to pass
   * through the host than the product does. */
  const bool is_ours = C->product->type == MATPRODUCT_PtAP
                           ? !PetscDefined(USE_COMPLEX)
                           : C->product->type == MATPRODUCT_AB && place_of(A) == QUINTET_HOST;
  if (is_ours && !is_named && !C->force_diagonals && !C->preallocated && is_plain_operand(A, A) &&
      is_plain_operand(B, A)) {
    PetscCall(has_mostly_empty_rows(A, &is_sparse));
    if (!is_sparse) C->ops->productsymbolic = sparse_symbolic;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void replace_products(Mat A, Kept* kept) {
  REPLACE(A, kept, productsetfromoptions, choose_product);
}
