// The triangular solve, and the preconditioners that are built on it.
#include <quintet/gauss_seidel.hpp>
#include <quintet/ilu.hpp>
#include <quintet/sptrsv.hpp>

#include "plans.hpp"

using namespace quintet;
using namespace quintet::c;

quintet_status quintet_sptrsv_plan_create(quintet_context context, quintet_sptrsv_plan* plan,
                                          quintet_matrix A, const quintet_options* options) {
  return create_plan_of<SptrsvPlan, SptrsvOptions>(__func__, context, plan, A, options,
                                                   sptrsv_algorithms);
}

quintet_status quintet_sptrsv_update_values(quintet_context context, quintet_sptrsv_plan plan,
                                            quintet_matrix A) {
  return update_plan<SptrsvPlan>(__func__, context, plan, A);
}

quintet_status quintet_sptrsv_solve(quintet_context context, quintet_sptrsv_plan plan,
                                    quintet_op op, const void* b, void* x) {
  return use_plan<SptrsvPlan>(__func__, context, plan, [&](const auto& in, const auto& solver) {
    solver.solve(in.exec, op_of(op), in.vector(b, in.rows(), "b"), in.vector(x, in.rows(), "x"));
  });
}

quintet_status quintet_sptrsv_solve_block(quintet_context context, quintet_sptrsv_plan plan,
                                          quintet_op op, quintet_layout layout, int64_t vectors,
                                          const void* b, int64_t ldb, void* x, int64_t ldx) {
  return use_plan<SptrsvPlan>(__func__, context, plan, [&](const auto& in, const auto& solver) {
    solver.solve(in.exec, op_of(op), in.block(b, in.rows(), vectors, layout, ldb, "b"),
                 in.block(x, in.rows(), vectors, layout, ldx, "x"));
  });
}

quintet_status quintet_ilu_plan_create(quintet_context context, quintet_ilu_plan* plan,
                                       quintet_matrix A, const quintet_options* options) {
  return create_plan_of<IluPlan, IluOptions>(__func__, context, plan, A, options,
                                             sptrsv_algorithms);
}

quintet_status quintet_ilu_update_values(quintet_context context, quintet_ilu_plan plan,
                                         quintet_matrix A) {
  return update_plan<IluPlan>(__func__, context, plan, A);
}

quintet_status quintet_ilu_apply(quintet_context context, quintet_ilu_plan plan, const void* r,
                                 void* z) {
  return use_plan<IluPlan>(__func__, context, plan, [&](const auto& in, const auto& ilu) {
    ilu.apply(in.exec, in.vector(r, in.rows(), "r"), in.vector(z, in.rows(), "z"));
  });
}

quintet_status quintet_ilu_apply_block(quintet_context context, quintet_ilu_plan plan,
                                       quintet_layout layout, int64_t vectors, const void* r,
                                       int64_t ldr, void* z, int64_t ldz) {
  return use_plan<IluPlan>(__func__, context, plan, [&](const auto& in, const auto& ilu) {
    ilu.apply(in.exec, in.block(r, in.rows(), vectors, layout, ldr, "r"),
              in.block(z, in.rows(), vectors, layout, ldz, "z"));
  });
}

quintet_status quintet_ilu_factors(quintet_context context, quintet_ilu_plan plan,
                                   quintet_matrix LU) {
  return use_plan<IluPlan>(__func__, context, plan, [&](const auto& in, const auto& ilu) {
    const auto& own = ilu.factors();
    in.fill(LU, "LU", [&](const auto& to) {
      if (to.rows() != own.rows() || to.cols() != own.cols() || to.nnz() < own.nnz()) {
        throw ShapeError("the factors are ", own.rows(), " x ", own.cols(), " with ", own.nnz(),
                         " entries, but LU is ", to.rows(), " x ", to.cols(), " with ", to.nnz());
      }
      const auto copy = [&]<class View>(const View& into, const View& from) {
        const std::size_t count = std::min(into.size(), from.size());
        Kokkos::deep_copy(in.exec, View(into.data(), count), View(from.data(), count));
      };
      copy(to.row_offsets(), own.row_offsets());
      copy(to.columns(), own.columns());
      copy(to.values(), own.values());
    });
  });
}

quintet_status quintet_gauss_seidel_plan_create(quintet_context context,
                                                quintet_gauss_seidel_plan* plan, quintet_matrix A,
                                                const quintet_options* options) {
  return create_plan_of<GaussSeidelPlan, GaussSeidelOptions>(__func__, context, plan, A, options,
                                                             sptrsv_algorithms);
}

quintet_status quintet_gauss_seidel_update_values(quintet_context context,
                                                  quintet_gauss_seidel_plan plan,
                                                  quintet_matrix A) {
  return update_plan<GaussSeidelPlan>(__func__, context, plan, A);
}

quintet_status quintet_gauss_seidel_sweep(quintet_context context, quintet_gauss_seidel_plan plan,
                                          quintet_sweep sweep, double omega, const void* b,
                                          void* x) {
  return use_plan<GaussSeidelPlan>(__func__, context, plan, [&](const auto& in, const auto& sor) {
    sor.sweep(in.exec, enumerator<Sweep>(sweep, 3, "sweep"), omega, in.vector(b, in.rows(), "b"),
              in.vector(x, in.cols(), "x"));
  });
}

quintet_status quintet_gauss_seidel_apply(quintet_context context, quintet_gauss_seidel_plan plan,
                                          quintet_sweep sweep, double omega, const void* r,
                                          void* z) {
  return use_plan<GaussSeidelPlan>(__func__, context, plan, [&](const auto& in, const auto& sor) {
    sor.apply(in.exec, enumerator<Sweep>(sweep, 3, "sweep"), omega, in.vector(r, in.rows(), "r"),
              in.vector(z, in.rows(), "z"));
  });
}
