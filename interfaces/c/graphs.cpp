// SpMSpV and breadth-first search.
#include <quintet/bfs.hpp>
#include <quintet/spmspv.hpp>

#include "plans.hpp"

using namespace quintet;
using namespace quintet::c;

namespace {

/// sources(indices, handle) returns a vertex or a View of them, counted from 0.
template <class Sources>
quintet_status search(const char* function, quintet_context context, quintet_bfs_plan plan,
                      void* levels, void* parents, int64_t* reached, const Sources& sources) {
  return with_plan_handle(function, context, plan, [&](Call& call, PlanHandle& handle) {
    with_pattern_types(handle.types, [&]<class Types>(Types /*types*/) {
      using Exec = typename Types::Exec;
      using Ordinal = typename Types::Ordinal;
      const Indices<Types> in(call);
      const auto& graph = held_plan<Exec, BfsPlan<Exec, Ordinal, typename Types::Offset>>(handle);
      const auto distances = in.template array<Ordinal>(levels, handle.rows, "levels");
      BfsResult result;
      if (parents == nullptr) {
        result = graph.run(in.exec, sources(in, handle), distances);
      } else {
        const auto tree = in.template array<Ordinal>(parents, handle.rows, "parents");
        result = graph.run(in.exec, sources(in, handle), distances, tree);
        in.to_base(tree, handle.rows, handle.base);
        in.exec.fence();
      }
      if (reached != nullptr) *reached = result.reached;
    });
  });
}

}  // namespace

quintet_status quintet_spmspv_plan_create(quintet_context context, quintet_spmspv_plan* plan,
                                          quintet_matrix A, const quintet_options* options) {
  return create_plan_of<SpmspvPlan, SpmspvOptions>(__func__, context, plan, A, options,
                                                   spmspv_algorithms);
}

quintet_status quintet_spmspv_update_values(quintet_context context, quintet_spmspv_plan plan,
                                            quintet_matrix A) {
  return update_plan<SpmspvPlan>(__func__, context, plan, A);
}

quintet_status quintet_spmspv_apply(quintet_context context, quintet_spmspv_plan plan,
                                    quintet_op op, int64_t x_size, const void* x_indices,
                                    const void* x_values, int64_t y_capacity, int64_t* y_size,
                                    void* y_indices, void* y_values, const int32_t* mask,
                                    int complement) {
  return use_plan<SpmspvPlan>(
      __func__, context, plan, [&]<class In>(const In& in, const auto& product) {
        if (y_size == nullptr) throw ArgumentError("y_size is null");
        const Op form = op_of(op);
        auto& handle = static_cast<PlanHandle&>(in.shaped);
        const SparseVector x(
            in.cols(form),
            in.from_zero(x_indices, x_size, handle.base, handle.scratch, "x_indices"),
            in.vector(x_values, x_size, "x_values"));
        SparseVector y(in.rows(form),
                       in.template array<typename In::Ordinal>(y_indices, y_capacity, "y_indices"),
                       in.vector(y_values, y_capacity, "y_values"));
        if (mask == nullptr) {
          product.apply(in.exec, form, x, y);
        } else {
          const Mask allowed(in.template array<int32_t>(mask, in.rows(form), "mask"));
          product.apply(in.exec, form, x, y, complement != 0 ? allowed.complement() : allowed);
        }
        in.to_base(y.indices(), y.size(), handle.base);
        *y_size = y.size();
      });
}

quintet_status quintet_bfs_plan_create(quintet_context context, quintet_bfs_plan* plan,
                                       quintet_matrix A, const quintet_options* options) {
  return guarded(__func__, [&](Call& call) {
    clear_handle(plan);
    call.enter(context);
    const auto& graph = call.find<MatrixHandle>(A, "A");
    with_pattern_types(graph.types, [&]<class Types>(Types /*types*/) {
      const Indices<Types> in(call);
      const auto [offsets, columns] = in.pattern(graph);
      const CsrMatrix unweighted(graph.cols, offsets, columns, columns);
      const auto chosen = options_of<BfsOptions>(options, bfs_algorithms);
      hand_over(hold<typename Types::Exec>(BfsPlan(in.exec, unweighted, chosen), graph), plan);
    });
  });
}

quintet_status quintet_bfs_run(quintet_context context, quintet_bfs_plan plan, int64_t source,
                               void* levels, void* parents, int64_t* reached) {
  return search(__func__, context, plan, levels, parents, reached,
                [&](const auto& /*in*/, const PlanHandle& handle) {
                  if (source >= handle.base && source - handle.base < handle.rows)
                    return source - handle.base;
                  throw ArgumentError("the source is ", source, ", but the graph has ", handle.rows,
                                      " vertices, counted from ", handle.base);
                });
}

quintet_status quintet_bfs_run_from_set(quintet_context context, quintet_bfs_plan plan,
                                        int64_t count, const void* sources, void* levels,
                                        void* parents, int64_t* reached) {
  return search(__func__, context, plan, levels, parents, reached,
                [&](const auto& in, PlanHandle& handle) {
                  return in.from_zero(sources, count, handle.base, handle.scratch, "sources");
                });
}
