// The plans that hold a matrix. Python keeps the matrix's arrays alive.
#include <nanobind/stl/pair.h>

#include "matrices.hpp"
#include "options.hpp"

namespace quintet::python {
namespace {

/// What a call gives a plan, which reads the part that is its own.
struct Call {
  Stream stream;
  const Input& in;
  const Output& out;
  int form = 0;  // an Op, a Sweep, or whether each source has its own search
  double omega = 1;
  Index length = 0;  // of a sparse vector, whose values are `in`
  const Input* in_indices = nullptr;
  const Output* out_indices = nullptr;
};

/// A plan of any family and types.
struct Plan {
  std::function<Index(const Call&)> run;
  std::function<void(Stream, const Csr<Input>&)> update_values;
  std::function<void(Stream)> check;
  std::function<std::string()> report;
};

/// run(exec, plan, call) returns a count, where the family has one.
template <class Exec, class Typed, class Run>
Plan erased(const std::shared_ptr<Typed>& typed, const Run& run) {
  return {[=](const Call& call) {
            return run_on<Exec>(call.stream,
                                [&](auto& place) { return run(place.exec, *typed, call); });
          },
          nullptr, checker_of<Exec>(typed), reporter_of<Exec>(typed)};
}

/// run(exec, plan, call, scalar).
template <template <class...> class Family, class Options, class Run>
Plan make_plan(Stream stream, const Csr<Input>& A, const nb::dict& keywords, const Run& run) {
  const auto options = options_from<Options>(keywords);
  Plan plan;
  with_types_of(A, [&]<class Types, class Scalar>(Types, std::type_identity<Scalar>) {
    using Exec = typename Types::Exec;
    using Typed = Family<Exec, Scalar, typename Types::Ordinal, typename Types::Offset>;
    const auto typed = run_on<Exec>(stream, [&](auto& place) {
      return std::make_shared<Typed>(place.exec, matrix_of<Types, Scalar>(A), options);
    });
    plan = erased<Exec>(typed, [run](const Exec& exec, const Typed& own, const Call& call) {
      return run(exec, own, call, Scalar());
    });
    plan.update_values = [typed](Stream on, const Csr<Input>& next) {
      run_on<Exec>(on, [&](auto& place) {
        typed->update_values(place.exec, matrix_of<Types, Scalar>(next));
      });
    };
  });
  return plan;
}

template <class Exec, class Scalar>
auto operands_of(const Call& call) {
  return std::pair(columns_of<Exec, const Scalar>(call.in, "the input"),
                   columns_of<Exec, Scalar>(call.out, "the output"));
}

struct Multiply {
  template <class Exec, class Typed, class Scalar>
  Index operator()(const Exec& exec, const Typed& plan, const Call& call, Scalar /*type*/) const {
    if constexpr (std::is_same_v<Scalar, float> && QUINTET_ENABLE_DOUBLE != 0) {
      if (call.in.dtype() == dtype_of<double>()) return (*this)(exec, plan, call, 0.0);
    }
    const auto [x, y] = operands_of<Exec, Scalar>(call);
    plan.apply(exec, c::op_of(call.form), Scalar(1), x, Scalar(0), y);
    return 0;
  }
};

struct Solve {
  template <class Exec, class Typed, class Scalar>
  Index operator()(const Exec& exec, const Typed& plan, const Call& call, Scalar /*type*/) const {
    const auto [b, x] = operands_of<Exec, Scalar>(call);
    if constexpr (requires { plan.solve(exec, b, x); }) {
      plan.solve(exec, c::op_of(call.form), b, x);
    } else if constexpr (requires { plan.apply(exec, b, x); }) {
      plan.apply(exec, b, x);
    } else {
      plan.apply(exec, c::enumerator<Sweep>(call.form, 3, "the sweep"), call.omega, b, x);
    }
    return 0;
  }
};

struct MultiplySparse {
  template <class Exec, class Scalar, class Ordinal, class Offset>
  Index operator()(const Exec& exec, const SpmspvPlan<Exec, Scalar, Ordinal, Offset>& plan,
                   const Call& call, Scalar /*type*/) const {
    const SparseVector x(call.length,
                         contiguous_of<Exec, const Ordinal>(*call.in_indices, "the indices"),
                         contiguous_of<Exec, const Scalar>(call.in, "the values"));
    SparseVector y(static_cast<Index>(call.out.size()),
                   contiguous_of<Exec, Ordinal>(*call.out_indices, "the output"),
                   contiguous_of<Exec, Scalar>(call.out, "the output"));
    plan.apply(exec, c::op_of(call.form), x, y);
    return y.size();
  }
};

Plan make_search(Stream stream, const Csr<Input>& A, const nb::dict& keywords) {
  const auto options = options_from<BfsOptions>(keywords);
  Plan plan;
  with_pattern_of(std::get<1>(A), std::get<2>(A), [&]<class Types>(Types) {
    using Exec = typename Types::Exec;
    using Vertex = typename Types::Ordinal;
    using Typed = BfsPlan<Exec, Vertex, typename Types::Offset>;
    const auto graph = graph_of<Types>(A);
    const auto typed = run_on<Exec>(
        stream, [&](auto& place) { return std::make_shared<Typed>(place.exec, graph, options); });
    plan = erased<Exec>(typed, [](const Exec& exec, const Typed& own, const Call& call) {
      const auto sources = contiguous_of<Exec, const Vertex>(call.in, "the sources");
      if (call.form != 0) {
        return own.run_each(exec, sources, columns_of<Exec, Vertex>(call.out, "the levels"))
            .reached;
      }
      return own.run(exec, sources, contiguous_of<Exec, Vertex>(call.out, "the levels")).reached;
    });
  });
  return plan;
}

template <template <class...> class Family, class Options, class Run>
void bind_family(nb::module_& core, const char* name) {
  core.def(name, [](Stream stream, const Csr<Input>& A, const nb::dict& keywords) {
    return make_plan<Family, Options>(stream, A, keywords, Run());
  });
}

}  // namespace

void bind_plans(nb::module_& core) {
  nb::class_<Plan>(core, "Plan")
      .def("run",
           [](const Plan& plan, Stream stream, const Input& in, const Output& out, int form,
              double omega) {
             return plan.run({stream, in, out, form, omega});
           })
      .def("run_sparse",
           [](const Plan& plan, Stream stream, int op, Index length, const Input& indices,
              const Input& values, const Output& out_indices, const Output& out) {
             return plan.run({stream, values, out, op, 1, length, &indices, &out_indices});
           })
      .def("update_values", [](const Plan& plan, Stream stream,
                               const Csr<Input>& A) { plan.update_values(stream, A); })
      .def("check", [](const Plan& plan, Stream stream) { plan.check(stream); })
      .def("report", [](const Plan& plan) { return plan.report(); });
  bind_family<SpmvPlan, SpmvOptions, Multiply>(core, "spmv_plan");
  bind_family<SptrsvPlan, SptrsvOptions, Solve>(core, "sptrsv_plan");
  bind_family<IluPlan, IluOptions, Solve>(core, "ilu_plan");
  bind_family<GaussSeidelPlan, GaussSeidelOptions, Solve>(core, "gauss_seidel_plan");
  bind_family<SpmspvPlan, SpmspvOptions, MultiplySparse>(core, "spmspv_plan");
  core.def("bfs_plan", make_search);
}

}  // namespace quintet::python
