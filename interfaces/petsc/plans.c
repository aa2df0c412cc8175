/* A matrix's plans. Each is built when it is first needed, and follows PETSc's record of changes:
 * the nonzero state for the pattern, and the object's state for the values. */
#include "plugin.h"

typedef struct {
  void* plan;
  bool is_judged;
  bool is_left_to_petsc;
  quintet_place place;
  PetscObjectId id; /* which changes when PETSc puts another matrix in this one's place */
  PetscObjectState pattern_state;
  PetscObjectState value_state;
  int64_t nnz;
} Follower;

typedef struct {
  Follower of_kind[plan_kinds];
} Followers;

static const char followers_key[] = "quintet_plans";

#if PETSC_VERSION_LT(3, 23, 0)
#define PetscContainerSetCtxDestroy PetscContainerSetUserDestroy
static PetscErrorCode destroy_followers(void* held) {
  Followers* followers = held;
#elif PETSC_VERSION_LT(3, 25, 0)
static PetscErrorCode destroy_followers(void** held) {
  Followers* followers = *held;
#else
static PetscErrorCode destroy_followers(PetscCtxRt held) {
  Followers* followers = *(Followers**)held;
#endif
  PetscFunctionBegin;
  for (int kind = 0; kind < plan_kinds; ++kind) {
    QUINTET_CALL(quintet_plan_destroy(followers->of_kind[kind].plan));
  }
  PetscCall(PetscFree(followers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_followers(Mat A, Followers** followers) {
  PetscContainer container = NULL;
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)A, followers_key, (PetscObject*)&container));
  if (container != NULL) {
    PetscCall(PetscContainerGetPointer(container, (void**)followers));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscNew(followers));
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, *followers));
  PetscCall(PetscContainerSetCtxDestroy(container, destroy_followers));
  PetscCall(PetscObjectCompose((PetscObject)A, followers_key, (PetscObject)container));
  PetscCall(PetscContainerDestroy(&container));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A's follower, with nothing left in it of another pattern. */
static PetscErrorCode get_follower(Mat A, PlanKind kind, Follower** found) {
  Followers* followers = NULL;
  PetscFunctionBegin;
  PetscCall(get_followers(A, &followers));
  Follower* follower = &followers->of_kind[kind];
  const PetscObjectId id = ((PetscObject)A)->id;
  if (follower->id != id || follower->pattern_state != A->nonzerostate ||
      follower->place != place_of(A)) {
    QUINTET_CALL(quintet_plan_destroy(follower->plan));
    *follower = (Follower){.place = place_of(A), .id = id, .pattern_state = A->nonzerostate};
  }
  *found = follower;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static quintet_status create_plan(quintet_context context, PlanKind kind, quintet_matrix A,
                                  const quintet_options* options, void** plan) {
  quintet_spmv_plan product = NULL;
  quintet_gauss_seidel_plan sweep = NULL;
  const quintet_status status = kind == product_plan
                                    ? quintet_spmv_plan_create(context, &product, A, options)
                                    : quintet_gauss_seidel_plan_create(context, &sweep, A, options);
  *plan = kind == product_plan ? (void*)product : (void*)sweep;
  return status;
}

static quintet_status update_plan(quintet_context context, PlanKind kind, quintet_matrix A,
                                  void* plan) {
  return kind == product_plan ? quintet_spmv_update_values(context, plan, A)
                              : quintet_gauss_seidel_update_values(context, plan, A);
}

/* Leaves the follower with no plan if A has a zero on its diagonal, where that matters. */
static PetscErrorCode take_values(Mat A, PlanKind kind, Follower* follower) {
  quintet_context context = NULL;
  quintet_matrix matrix = NULL;
  quintet_options options;
  quintet_status status = QUINTET_ERROR_STRUCTURE;
  PetscFunctionBegin;
  PetscCall(get_context(follower->place, &context));
  PetscCall(wrap_matrix(A, &matrix));
  if (follower->plan != NULL) status = update_plan(context, kind, matrix, follower->plan);
  if (status != QUINTET_SUCCESS) {
    QUINTET_CALL(quintet_plan_destroy(follower->plan));
    follower->plan = NULL;
    PetscCall(get_options(&options));
    status = create_plan(context, kind, matrix, &options, &follower->plan);
    if (status == QUINTET_SUCCESS) {
      PetscCall(view_plan(kind == product_plan ? "multiplies" : "sweeps", A, follower->plan));
    }
  }
  QUINTET_CALL(quintet_matrix_destroy(matrix));
  if (status != QUINTET_ERROR_SINGULAR) QUINTET_CALL(status);
  if (follower->plan != NULL) {
    QUINTET_CALL(quintet_plan_shape(follower->plan, NULL, NULL, &follower->nnz));
  }
  follower->value_state = ((PetscObject)A)->state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode follow(Mat A, PlanKind kind, Follower* follower) {
  PetscFunctionBegin;
  if (follower->value_state != ((PetscObject)A)->state || awaits_upload(A)) {
    PetscCall(take_values(A, kind, follower));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode takes_work(Mat A, PlanKind kind, bool* takes) {
  Follower* follower = NULL;
  PetscFunctionBegin;
  PetscCall(get_follower(A, kind, &follower));
  if (!follower->is_judged) PetscCall(has_mostly_empty_rows(A, &follower->is_left_to_petsc));
  follower->is_judged = true;
  if (!follower->is_left_to_petsc && kind == sweep_plan) PetscCall(follow(A, kind, follower));
  *takes = !follower->is_left_to_petsc && (kind == product_plan || follower->plan != NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode call_plan(Mat A, PlanKind kind, PlanCall call, const void* arguments) {
  Follower* follower = NULL;
  quintet_context context = NULL;
  PetscFunctionBegin;
  PetscCall(get_follower(A, kind, &follower));
  PetscCall(follow(A, kind, follower));
  PetscCall(get_context(follower->place, &context));
  quintet_status status = call(context, follower->plan, arguments);
  /* A program may write to arrays that it lent to PETSc, and not say so. A plan on the host notices
   * that before it writes anything. */
  if (status == QUINTET_ERROR_STATE && follower->place == QUINTET_HOST) {
    PetscCall(take_values(A, kind, follower));
    status = call(context, follower->plan, arguments);
  }
  QUINTET_CALL(status);
  PetscCall(log_flops(follower->place, 2.0 * (double)follower->nnz));
  PetscFunctionReturn(PETSC_SUCCESS);
}
