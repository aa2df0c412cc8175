// Building a plan behind a handle, and finding it again.
#pragma once

#include "operands.hpp"
#include "options.hpp"

namespace quintet::c {

/// The handle has the types and the base of `like`, and the shape of the plan's result or of
/// `like`.
template <class Exec, class Plan>
std::unique_ptr<PlanHandle> hold(Plan plan, const Shaped& like) {
  auto held = std::make_unique<HeldPlan<Exec, Plan>>(std::move(plan));
  const Plan& built = held->plan;
  held->types = like.types;
  held->base = like.base;
  std::tie(held->rows, held->cols, held->nnz) = std::tie(like.rows, like.cols, like.nnz);
  if constexpr (requires { built.rows(); }) {
    held->rows = built.rows();
    held->cols = built.cols();
  }
  if constexpr (requires { built.nnz(); }) held->nnz = built.nnz();
  if constexpr (requires { built.factors(); }) held->nnz = built.factors().nnz();
  return held;
}

template <class Exec, class Plan>
Plan& held_plan(PlanHandle& handle) {
  if (typeid(handle) != typeid(HeldPlan<Exec, Plan>)) {
    throw ArgumentError("the plan is for another operation");
  }
  return static_cast<HeldPlan<Exec, Plan>&>(handle).plan;
}

/// build(operands) returns the plan, in the types of A.
template <class Opaque, class Build>
quintet_status create_plan(const char* function, quintet_context context, Opaque** result,
                           quintet_matrix A, const Build& build) {
  return guarded(function, [&](Call& call) {
    clear_handle(result);
    call.enter(context);
    auto& first = call.find<MatrixHandle>(A, "A");
    with_operands(call, first, first.types.value, [&]<class In>(const In& in) {
      hand_over(hold<typename In::Exec>(build(in), first), result);
    });
  });
}

/// Calls use(call, handle).
template <class Use>
quintet_status with_plan_handle(const char* function, quintet_context context, const void* plan,
                                const Use& use) {
  return guarded(function, [&](Call& call) {
    call.enter(context);
    use(call, call.find<PlanHandle>(plan, "the plan"));
  });
}

/// Calls use(operands, plan).
template <template <class, class, class, class> class Plan, class Use>
quintet_status use_plan(const char* function, quintet_context context, const void* plan,
                        const Use& use) {
  return with_plan_handle(function, context, plan, [&](Call& call, PlanHandle& handle) {
    if (handle.types.value == 0) throw ArgumentError("the plan is for another operation");
    with_operands(call, handle, handle.types.value, [&]<class In>(const In& in) {
      use(in, held_plan<typename In::Exec, typename In::template PlanOf<Plan>>(handle));
    });
  });
}

/// A plan of one matrix.
template <template <class, class, class, class> class Plan, class Options, class Opaque,
          class Algorithms>
quintet_status create_plan_of(const char* function, quintet_context context, Opaque** result,
                              quintet_matrix A, const quintet_options* options,
                              const Algorithms& algorithms) {
  return create_plan(function, context, result, A, [&]<class In>(const In& in) {
    return typename In::template PlanOf<Plan>(in.exec, in.matrix(A, "A"),
                                              options_of<Options>(options, algorithms));
  });
}

template <template <class, class, class, class> class Plan>
quintet_status update_plan(const char* function, quintet_context context, const void* plan,
                           quintet_matrix A) {
  return use_plan<Plan>(function, context, plan, [&](const auto& in, auto& found) {
    found.update_values(in.exec, in.matrix(A, "A"));
  });
}

}  // namespace quintet::c
