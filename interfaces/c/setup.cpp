// The plans whose result is a matrix: products, sums and assembly.
#include <quintet/add.hpp>
#include <quintet/assembly.hpp>
#include <quintet/galerkin.hpp>
#include <quintet/spgemm.hpp>

#include "plans.hpp"

using namespace quintet;
using namespace quintet::c;

namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
using AdjointGalerkin = GalerkinPlan<Exec, Scalar, Ordinal, Offset, Restriction::adjoint>;
template <class Exec, class Scalar, class Ordinal, class Offset>
using GivenGalerkin = GalerkinPlan<Exec, Scalar, Ordinal, Offset, Restriction::given>;

/// Calls use(operands, plan, factors...), with or without R.
template <class Use>
quintet_status use_galerkin(const char* function, quintet_context context,
                            quintet_galerkin_plan plan, quintet_matrix R, quintet_matrix A,
                            quintet_matrix P, const Use& use) {
  return with_plan_handle(function, context, plan, [&](Call& call, PlanHandle& handle) {
    with_operands(call, handle, handle.types.value, [&]<class In>(const In& in) {
      using Exec = typename In::Exec;
      using Adjoint = typename In::template PlanOf<AdjointGalerkin>;
      using Given = typename In::template PlanOf<GivenGalerkin>;
      if (R == nullptr && typeid(handle) != typeid(HeldPlan<Exec, Given>)) {
        return use(in, held_plan<Exec, Adjoint>(handle), in.matrix(A, "A"), in.matrix(P, "P"));
      }
      if (typeid(handle) == typeid(HeldPlan<Exec, Adjoint>)) {
        throw ArgumentError("R must be null, as it was when the plan was created");
      }
      use(in, held_plan<Exec, Given>(handle), in.matrix(R, "R"), in.matrix(A, "A"),
          in.matrix(P, "P"));
    });
  });
}

/// Calls use(operands, plan, values), in A's value type.
template <class Use>
quintet_status use_assembly(const char* function, quintet_context context,
                            quintet_assembly_plan plan, const void* values, quintet_matrix A,
                            const Use& use) {
  return with_plan_handle(function, context, plan, [&](Call& call, PlanHandle& handle) {
    const quintet_type value = call.find<MatrixHandle>(A, "A").types.value;
    with_operands(call, handle, value, [&]<class In>(const In& in) {
      using Plan = AssemblyPlan<typename In::Exec, typename In::Ordinal, typename In::Offset>;
      use(in, held_plan<typename In::Exec, Plan>(handle),
          in.vector(values, handle.triplets, "values"));
    });
  });
}

}  // namespace

quintet_status quintet_spgemm_plan_create(quintet_context context, quintet_spgemm_plan* plan,
                                          quintet_matrix A, quintet_matrix B,
                                          const quintet_options* options) {
  return create_plan(__func__, context, plan, A, [&](const auto& in) {
    return SpgemmPlan(in.exec, in.matrix(A, "A"), in.matrix(B, "B"),
                      options_of<SpgemmOptions>(options, spgemm_algorithms));
  });
}

quintet_status quintet_spgemm_fill(quintet_context context, quintet_spgemm_plan plan,
                                   quintet_matrix A, quintet_matrix B, quintet_matrix C) {
  return use_plan<SpgemmPlan>(__func__, context, plan, [&](const auto& in, const auto& product) {
    in.fill(C, "C", [&](const auto& result) {
      product.fill(in.exec, in.matrix(A, "A"), in.matrix(B, "B"), result);
    });
  });
}

quintet_status quintet_spgemm_multiply(quintet_context context, quintet_spgemm_plan plan,
                                       quintet_matrix A, quintet_matrix B, quintet_matrix C) {
  return use_plan<SpgemmPlan>(__func__, context, plan, [&](const auto& in, const auto& product) {
    product.multiply(in.exec, in.matrix(A, "A"), in.matrix(B, "B"), in.matrix(C, "C"));
  });
}

quintet_status quintet_galerkin_plan_create(quintet_context context, quintet_galerkin_plan* plan,
                                            quintet_matrix R, quintet_matrix A, quintet_matrix P,
                                            const quintet_options* options) {
  const auto chosen = [&] { return options_of<SpgemmOptions>(options, spgemm_algorithms); };
  if (R == nullptr) {
    return create_plan(__func__, context, plan, A, [&](const auto& in) {
      return GalerkinPlan(in.exec, in.matrix(A, "A"), in.matrix(P, "P"), chosen());
    });
  }
  return create_plan(__func__, context, plan, A, [&](const auto& in) {
    return GalerkinPlan(in.exec, in.matrix(R, "R"), in.matrix(A, "A"), in.matrix(P, "P"), chosen());
  });
}

quintet_status quintet_galerkin_fill(quintet_context context, quintet_galerkin_plan plan,
                                     quintet_matrix R, quintet_matrix A, quintet_matrix P,
                                     quintet_matrix coarse) {
  return use_galerkin(__func__, context, plan, R, A, P,
                      [&](const auto& in, const auto& galerkin, const auto&... factors) {
                        in.fill(coarse, "coarse", [&](const auto& result) {
                          galerkin.fill(in.exec, factors..., result);
                        });
                      });
}

quintet_status quintet_galerkin_multiply(quintet_context context, quintet_galerkin_plan plan,
                                         quintet_matrix R, quintet_matrix A, quintet_matrix P,
                                         quintet_matrix coarse) {
  return use_galerkin(__func__, context, plan, R, A, P,
                      [&](const auto& in, const auto& galerkin, const auto&... factors) {
                        galerkin.multiply(in.exec, factors..., in.matrix(coarse, "coarse"));
                      });
}

quintet_status quintet_add_plan_create(quintet_context context, quintet_add_plan* plan,
                                       quintet_matrix A, quintet_matrix B,
                                       const quintet_options* options) {
  return create_plan(__func__, context, plan, A, [&](const auto& in) {
    return AddPlan(in.exec, in.matrix(A, "A"), in.matrix(B, "B"),
                   options_of<MatrixOptions>(options));
  });
}

quintet_status quintet_add_fill(quintet_context context, quintet_add_plan plan, const void* alpha,
                                quintet_matrix A, const void* beta, quintet_matrix B,
                                quintet_matrix C) {
  return use_plan<AddPlan>(__func__, context, plan, [&](const auto& in, const auto& sum) {
    in.fill(C, "C", [&](const auto& result) {
      sum.fill(in.exec, in.scalar(alpha, "alpha"), in.matrix(A, "A"), in.scalar(beta, "beta"),
               in.matrix(B, "B"), result);
    });
  });
}

quintet_status quintet_add_add(quintet_context context, quintet_add_plan plan, const void* alpha,
                               quintet_matrix A, const void* beta, quintet_matrix B,
                               quintet_matrix C) {
  return use_plan<AddPlan>(__func__, context, plan, [&](const auto& in, const auto& sum) {
    sum.add(in.exec, in.scalar(alpha, "alpha"), in.matrix(A, "A"), in.scalar(beta, "beta"),
            in.matrix(B, "B"), in.matrix(C, "C"));
  });
}

quintet_status quintet_assembly_plan_create(quintet_context context, quintet_assembly_plan* plan,
                                            int64_t rows, int64_t cols, int64_t count,
                                            const void* i, const void* j, quintet_type offset_type,
                                            quintet_type column_type, int index_base,
                                            const quintet_options* options) {
  return guarded(__func__, [&](Call& call) {
    clear_handle(plan);
    Shaped like;
    like.types = TypeCodes{call.enter(context).place, offset_type, column_type};
    call.note_base(index_base);
    like.base = index_base;
    with_pattern_types(like.types, [&]<class Types>(Types /*types*/) {
      using Plan =
          AssemblyPlan<typename Types::Exec, typename Types::Ordinal, typename Types::Offset>;
      const Indices<Types> in(call);
      std::any copies[2];
      auto held = hold<typename Types::Exec>(
          Plan(in.exec, rows, cols, in.from_zero(i, count, index_base, copies[0], "i"),
               in.from_zero(j, count, index_base, copies[1], "j"),
               options_of<MatrixOptions>(options)),
          like);
      held->triplets = count;
      hand_over(std::move(held), plan);
    });
  });
}

quintet_status quintet_assembly_fill(quintet_context context, quintet_assembly_plan plan,
                                     const void* values, quintet_matrix A) {
  return use_assembly(__func__, context, plan, values, A,
                      [&](const auto& in, const auto& assembly, const auto& given) {
                        in.fill(A, "A",
                                [&](const auto& result) { assembly.fill(in.exec, given, result); });
                      });
}

quintet_status quintet_assembly_assemble(quintet_context context, quintet_assembly_plan plan,
                                         const void* values, quintet_matrix A) {
  return use_assembly(__func__, context, plan, values, A,
                      [&](const auto& in, const auto& assembly, const auto& given) {
                        assembly.assemble(in.exec, given, in.matrix(A, "A"));
                      });
}
