// What every plan has.
#include "plans.hpp"

using namespace quintet::c;

quintet_status quintet_plan_shape(const void* plan, int64_t* rows, int64_t* cols, int64_t* nnz) {
  return guarded(__func__, [&](Call& /*call*/) {
    const auto& found = handle_as<PlanHandle>(plan, "the plan");
    if (rows != nullptr) *rows = found.rows;
    if (cols != nullptr) *cols = found.cols;
    if (nnz != nullptr) *nnz = found.nnz;
  });
}

quintet_status quintet_plan_check(quintet_context context, const void* plan) {
  return with_plan_handle(__func__, context, plan,
                          [](Call& call, const PlanHandle& found) { found.check(call.context()); });
}

quintet_status quintet_plan_report(void* plan, const char** text) {
  return guarded(__func__, [&](Call& /*call*/) {
    if (text == nullptr) throw quintet::ArgumentError("text is null");
    auto& found = handle_as<PlanHandle>(plan, "the plan");
    found.latest_report = found.report();
    *text = found.latest_report.c_str();
  });
}

quintet_status quintet_plan_destroy(void* plan) { return destroy<PlanHandle>(__func__, plan); }

#define QUINTET_DESTROY(kind)                                                \
  quintet_status quintet_##kind##_plan_destroy(quintet_##kind##_plan plan) { \
    return destroy<PlanHandle>(__func__, plan);                              \
  }
QUINTET_DESTROY(spmv)
QUINTET_DESTROY(sptrsv)
QUINTET_DESTROY(ilu)
QUINTET_DESTROY(gauss_seidel)
QUINTET_DESTROY(spgemm)
QUINTET_DESTROY(galerkin)
QUINTET_DESTROY(add)
QUINTET_DESTROY(assembly)
QUINTET_DESTROY(spmspv)
QUINTET_DESTROY(bfs)
