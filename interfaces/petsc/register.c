/* The plug-in's entry point, and how its operations get into PETSc's matrices.
 *
 * `aijquintet` is no type of its own, since PETSc would then take many a slower path, and would
 * make its blocks and coarse levels plain AIJ. Asking for it makes an AIJ matrix, and from then on
 * every new sequential AIJ matrix gets Quintet's operations. */
#include <string.h>

#include "plugin.h"

typedef PetscErrorCode (*Constructor)(Mat);
typedef PetscErrorCode (*Converter)(Mat, MatType, MatReuse, Mat*);

enum { places = 2 };
static const char* const sequential_types[places] = {MATSEQAIJ, MATSEQAIJCUSPARSE};
static const char* const parallel_types[places] = {MATMPIAIJ, MATMPIAIJCUSPARSE};

static struct Plugin {
  bool is_active;
  quintet_place place; /* of an aijquintet matrix */
  quintet_context contexts[places];
  Constructor constructors[places];
  Kept kept[places];
  Converter convert_to_device;
  PetscErrorCode (*retrieve_values)(Mat);
} plugin;

const Kept* kept_for(Mat A) { return &plugin.kept[place_of(A)]; }

PetscErrorCode get_context(quintet_place place, quintet_context* context) {
  void* stream = NULL;
  PetscFunctionBegin;
#if QUINTET_PETSC_CUDA
  /* So that Kokkos starts on the GPU that PETSc chooses for this rank. */
  if (plugin.contexts[place] == NULL) PetscCall(PetscDeviceInitialize(PETSC_DEVICE_CUDA));
  if (place == QUINTET_DEVICE) stream = PetscDefaultCudaStream;
#endif
  if (plugin.contexts[place] == NULL) {
    QUINTET_CALL(quintet_context_create(&plugin.contexts[place], place, stream));
  }
  *context = plugin.contexts[place];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_options(quintet_options* options) {
  PetscInt calls = 0;
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-quintet_expected_calls", &calls, NULL));
  *options = (quintet_options){.expected_calls = calls};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_note(const char* what, Mat A, const char* text) {
  PetscBool views = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-quintet_view", &views, NULL));
  if (!views) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscPrintf(PETSC_COMM_SELF,
                        "[%d] Quintet %s a %" PetscInt_FMT " x %" PetscInt_FMT " matrix: %s\n",
                        PetscGlobalRank, what, A->rmap->n, A->cmap->n, text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_plan(const char* what, Mat A, void* plan) {
  const char* report = NULL;
  PetscFunctionBegin;
  QUINTET_CALL(quintet_plan_report(plan, &report));
  PetscCall(view_note(what, A, report));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode adopt(Mat A);

/* The one way in which PETSc changes values and does not record it. */
static PetscErrorCode retrieve_values(Mat A) {
  PetscFunctionBegin;
  PetscCall(plugin.retrieve_values(A));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* These three put PETSc's operations back in a CUDA matrix. */
static PetscErrorCode bind_to_cpu(Mat A, PetscBool binds) {
  PetscFunctionBegin;
  PetscCall(plugin.kept[QUINTET_DEVICE].ops.bindtocpu(A, binds));
  PetscCall(adopt(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode duplicate(Mat A, MatDuplicateOption values, Mat* B) {
  PetscFunctionBegin;
  PetscCall(plugin.kept[QUINTET_DEVICE].ops.duplicate(A, values, B));
  PetscCall(adopt(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode convert_to_device(Mat A, MatType type, MatReuse reuse, Mat* B) {
  PetscFunctionBegin;
  PetscCall(plugin.convert_to_device(A, type, reuse, B));
  PetscCall(adopt(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define REPLACE_COMPOSED(A, name, ours)                                    \
  do {                                                                     \
    __typeof__(plugin.ours) own = NULL;                                    \
    PetscCall(PetscObjectQueryFunction((PetscObject)(A), name, &own));     \
    if (own != NULL && own != (ours)) {                                    \
      plugin.ours = own;                                                   \
      PetscCall(PetscObjectComposeFunction((PetscObject)(A), name, ours)); \
    }                                                                      \
  } while (0)

/* Gives Quintet's operations to a sequential matrix, unless it is a factor or of a derived type. */
static PetscErrorCode adopt(Mat A) {
  const char* type = ((PetscObject)A)->type_name;
  const bool is_cuda = QUINTET_PETSC_CUDA && strcmp(type, MATSEQAIJCUSPARSE) == 0;
  PetscFunctionBegin;
  if (A->factortype != MAT_FACTOR_NONE || (!is_cuda && strcmp(type, MATSEQAIJ) != 0)) {
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  Kept* kept = &plugin.kept[place_of(A)];
  PetscCall(replace_multiplications(A, kept));
  replace_products(A, kept);
  replace_sor(A);
  REPLACE_COMPOSED(A, "MatRetrieveValues_C", retrieve_values);
  if (QUINTET_PETSC_CUDA) {
    REPLACE_COMPOSED(A, "MatConvert_seqaij_seqaijcusparse_C", convert_to_device);
  }
  if (is_cuda) {
    REPLACE(A, &plugin.kept[QUINTET_DEVICE], bindtocpu, bind_to_cpu);
    REPLACE(A, &plugin.kept[QUINTET_DEVICE], duplicate, duplicate);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_on_host(Mat A) {
  PetscFunctionBegin;
  PetscCall(plugin.constructors[QUINTET_HOST](A));
  PetscCall(adopt(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_on_device(Mat A) {
  PetscFunctionBegin;
  PetscCall(plugin.constructors[QUINTET_DEVICE](A));
  PetscCall(adopt(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The GPU, if the command line puts the vectors there. */
static PetscErrorCode choose_place(void) {
  const char* const options[] = {"-vec_type", "-dm_vec_type"};
  PetscFunctionBegin;
  for (size_t k = 0; k < sizeof options / sizeof options[0]; ++k) {
    char type[64] = "";
    PetscCall(PetscOptionsGetString(NULL, NULL, options[k], type, sizeof type, NULL));
    if (strstr(type, "cuda") != NULL) plugin.place = QUINTET_DEVICE;
  }
  PetscCheck(
      plugin.place == QUINTET_HOST || QUINTET_PETSC_CUDA, PETSC_COMM_SELF, PETSC_ERR_SUP,
      "aijquintet with CUDA vectors needs a Quintet and a PETSc that are both built for CUDA, "
      "the latter with 32-bit indices");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Afterwards the name stands for PETSc's own types, so that asking for it again loses nothing. */
static PetscErrorCode activate(void) {
  const Constructor ours[places] = {create_on_host, create_on_device};
  MatRootName alias = MatRootNameList;
  PetscFunctionBegin;
  if (plugin.is_active) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(choose_place());
  for (int place = 0; place < 1 + QUINTET_PETSC_CUDA; ++place) {
    PetscCall(PetscFunctionListFind(MatList, sequential_types[place], &plugin.constructors[place]));
    PetscCall(MatRegister(sequential_types[place], ours[place]));
  }
  while (strcmp(alias->rname, "aijquintet") != 0) alias = alias->next;
  PetscCall(PetscFree(alias->sname));
  PetscCall(PetscFree(alias->mname));
  PetscCall(PetscStrallocpy(sequential_types[plugin.place], &alias->sname));
  PetscCall(PetscStrallocpy(parallel_types[plugin.place], &alias->mname));
  plugin.is_active = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a matrix that has its entries already, which stay where they are. */
static PetscErrorCode convert(Mat A, PETSC_UNUSED MatType type, MatReuse reuse, Mat* B) {
  PetscBool is_parallel = PETSC_FALSE;
  Mat blocks[2] = {NULL, NULL};
  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)A, MATMPIAIJ, &is_parallel));
  PetscCall(
      MatConvert(A, (is_parallel ? parallel_types : sequential_types)[plugin.place], reuse, B));
  blocks[0] = *B;
  if (is_parallel) PetscCall(MatMPIAIJGetSeqAIJ(*B, &blocks[0], &blocks[1], NULL));
  for (int k = 0; k < 2 && blocks[k] != NULL; ++k) PetscCall(adopt(blocks[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_as(const char* const types[places], const char* conversion, Mat A) {
  Constructor create = NULL;
  PetscFunctionBegin;
  PetscCall(activate());
  PetscCall(PetscFunctionListFind(MatList, types[plugin.place], &create));
  PetscCall(create(A));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, conversion, convert));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_sequential(Mat A) {
  return create_as(sequential_types, "MatConvert_seqaij_seqaijquintet_C", A);
}

static PetscErrorCode create_parallel(Mat A) {
  return create_as(parallel_types, "MatConvert_mpiaij_mpiaijquintet_C", A);
}

static PetscErrorCode finalize(void) {
  PetscFunctionBegin;
  for (int place = 0; place < places; ++place) {
    QUINTET_CALL(quintet_context_destroy(plugin.contexts[place]));
  }
  plugin = (struct Plugin){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc calls this when it loads libquintet_petsc.so. */
// NOLINTNEXTLINE(readability-identifier-naming)
__attribute__((visibility("default"))) PetscErrorCode PetscDLLibraryRegister_quintet_petsc(void) {
  char* options = NULL;
  PetscFunctionBegin;
  /* PETSc's own root names must come first. It converts a parallel matrix's blocks to the first
   * that has their type, and to ours would go entry by entry. */
  PetscCall(MatInitializePackage());
  PetscCall(MatRegisterRootName("aijquintet", "seqaijquintet", "mpiaijquintet"));
  PetscCall(MatRegister("seqaijquintet", create_sequential));
  PetscCall(MatRegister("mpiaijquintet", create_parallel));
  PetscCall(MatSolverTypeRegister("quintet", MATSEQAIJ, MAT_FACTOR_ILU, get_factor));
  PetscCall(MatSolverTypeRegister("quintet", MATSEQAIJ, MAT_FACTOR_ICC, get_factor));
  PetscCall(PetscRegisterFinalize(finalize));
  /* Before the first matrix, so that none has to change its type and lose its preallocation. */
  PetscCall(PetscOptionsGetAll(NULL, &options));
  if (strstr(options, "aijquintet") != NULL) PetscCall(activate());
  PetscCall(PetscFree(options));
  PetscFunctionReturn(PETSC_SUCCESS);
}
