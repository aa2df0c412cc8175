// SpMV, and its fused steps.
#include <quintet/spmv.hpp>

#include "plans.hpp"

using namespace quintet;
using namespace quintet::c;

quintet_status quintet_spmv_plan_create(quintet_context context, quintet_spmv_plan* plan,
                                        quintet_matrix A, const quintet_options* options) {
  return create_plan_of<SpmvPlan, SpmvOptions>(__func__, context, plan, A, options,
                                               spmv_algorithms);
}

quintet_status quintet_spmv_update_values(quintet_context context, quintet_spmv_plan plan,
                                          quintet_matrix A) {
  return update_plan<SpmvPlan>(__func__, context, plan, A);
}

quintet_status quintet_spmv_apply(quintet_context context, quintet_spmv_plan plan, quintet_op op,
                                  const void* alpha, const void* x, const void* beta, void* y) {
  return use_plan<SpmvPlan>(__func__, context, plan, [&](const auto& in, const auto& product) {
    const Op form = op_of(op);
    product.apply(in.exec, form, in.scalar(alpha, "alpha"), in.vector(x, in.cols(form), "x"),
                  in.scalar(beta, "beta"), in.vector(y, in.rows(form), "y"));
  });
}

quintet_status quintet_spmv_apply_block(quintet_context context, quintet_spmv_plan plan,
                                        quintet_op op, quintet_layout layout, int64_t vectors,
                                        const void* alpha, const void* x, int64_t ldx,
                                        const void* beta, void* y, int64_t ldy) {
  return use_plan<SpmvPlan>(__func__, context, plan, [&](const auto& in, const auto& product) {
    const Op form = op_of(op);
    product.apply(in.exec, form, in.scalar(alpha, "alpha"),
                  in.block(x, in.cols(form), vectors, layout, ldx, "x"), in.scalar(beta, "beta"),
                  in.block(y, in.rows(form), vectors, layout, ldy, "y"));
  });
}

quintet_status quintet_spmv_residual(quintet_context context, quintet_spmv_plan plan, const void* b,
                                     const void* x, void* r) {
  return use_plan<SpmvPlan>(__func__, context, plan, [&](const auto& in, const auto& product) {
    product.residual(in.exec, in.vector(b, in.rows(), "b"), in.vector(x, in.cols(), "x"),
                     in.vector(r, in.rows(), "r"));
  });
}

quintet_status quintet_spmv_apply_dot(quintet_context context, quintet_spmv_plan plan,
                                      const void* x, void* y, void* dot) {
  return use_plan<SpmvPlan>(
      __func__, context, plan, [&]<class In>(const In& in, const auto& product) {
        using Dot = Kokkos::View<typename In::Scalar, typename In::Exec::memory_space>;
        product.apply_dot(in.exec, in.vector(x, in.cols(), "x"), in.vector(y, in.rows(), "y"),
                          Dot(checked_pointer<typename In::Scalar>(dot, 1, "dot")));
      });
}

quintet_status quintet_spmv_relax(quintet_context context, quintet_spmv_plan plan,
                                  const void* weight, const void* momentum, const void* b,
                                  const void* scale, const void* x, void* next) {
  return use_plan<SpmvPlan>(__func__, context, plan, [&](const auto& in, const auto& product) {
    product.relax(in.exec, in.vector(b, in.rows(), "b"), in.vector(scale, in.rows(), "scale"),
                  in.vector(x, in.cols(), "x"), in.vector(next, in.rows(), "next"),
                  {in.scalar(weight, "weight"), in.scalar(momentum, "momentum")});
  });
}
