// What builds a matrix from others. Python allocates the results.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/vector.h>

#include "matrices.hpp"
#include "options.hpp"

namespace quintet::python {
namespace {

using Operands = std::vector<Csr<Input>>;
using Allocate = std::function<Csr<Output>(Index)>;

/// What a call gives a builder, which reads the part that is its own.
struct Build {
  Stream stream;
  const Operands& operands;
  const Csr<Output>& result;
  bool writes_pattern;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 1;
  const Input* values = nullptr;  // of triplets
};

/// A plan of any types that writes a matrix.
struct Builder {
  Index entries = 0;
  std::function<void(const Build&)> write;
  std::function<void(Stream)> check;
  std::function<std::string()> report;
};

/// write(exec, plan, call).
template <class Exec, class Typed, class Write>
Builder builder_of(const std::shared_ptr<Typed>& typed, Index entries, const Write& write) {
  Builder builder = {entries,
                     [=](const Build& call) {
                       run_on<Exec>(call.stream,
                                    [&](auto& place) { write(place.exec, *typed, call); });
                     },
                     checker_of<Exec>(typed), nullptr};
  if constexpr (requires { typed->report(); }) builder.report = reporter_of<Exec>(typed);
  return builder;
}

/// Returns use(each of the first `Count` operands as a matrix).
template <std::size_t Count, class Types, class Scalar, class Use>
auto with_operands(const Operands& operands, const Use& use) {
  if (operands.size() != Count)
    throw ArgumentError("the plan takes ", Count, " matrices, but was given ", operands.size());
  return [&]<std::size_t... I>(std::index_sequence<I...> /*numbers*/) {
    return use(matrix_of<Types, Scalar>(operands[I])...);
  }
  (std::make_index_sequence<Count>());
}

template <class Scalar>
Scalar scalar_of(std::complex<double> number) {
  if constexpr (detail::is_complex<Scalar>) {
    using Real = typename Scalar::value_type;
    return {static_cast<Real>(number.real()), static_cast<Real>(number.imag())};
  } else {
    if (number.imag() != 0) throw nb::type_error("a real matrix cannot have a complex factor");
    return static_cast<Scalar>(number.real());
  }
}

struct WriteProduct {
  template <class Exec, class Typed, class Scalar, class... Matrices>
  void operator()(const Exec& exec, const Typed& plan, const Build& call, Scalar /*type*/,
                  const Matrices&... matrices) const {
    call.writes_pattern ? plan.fill(exec, matrices...) : plan.multiply(exec, matrices...);
  }
};

struct WriteTranspose {
  template <class Exec, class Typed, class Scalar, class Matrix, class Result>
  void operator()(const Exec& exec, const Typed& plan, const Build& call, Scalar /*type*/,
                  const Matrix& A, const Result& result) const {
    call.writes_pattern ? plan.fill(exec, A, result) : plan.transpose(exec, A, result);
  }
};

struct WriteSum {
  template <class Exec, class Typed, class Scalar, class Matrix, class Result>
  void operator()(const Exec& exec, const Typed& plan, const Build& call, Scalar /*type*/,
                  const Matrix& A, const Matrix& B, const Result& result) const {
    const auto alpha = scalar_of<Scalar>(call.alpha);
    const auto beta = scalar_of<Scalar>(call.beta);
    call.writes_pattern ? plan.fill(exec, alpha, A, beta, B, result)
                        : plan.add(exec, alpha, A, beta, B, result);
  }
};

template <Restriction Kind>
struct Galerkin {
  template <class Exec, class Scalar, class Ordinal, class Offset>
  using Plan = GalerkinPlan<Exec, Scalar, Ordinal, Offset, Kind>;
};

template <template <class, class, class, class> class Family, std::size_t Count, class Options,
          class Write>
Builder make_builder(Stream stream, const Operands& operands, const nb::dict& keywords) {
  const auto options = options_from<Options>(keywords);
  Builder builder;
  with_types_of(operands.at(0), [&]<class Types, class Scalar>(Types, std::type_identity<Scalar>) {
    using Exec = typename Types::Exec;
    using Typed = Family<Exec, Scalar, typename Types::Ordinal, typename Types::Offset>;
    const auto typed = run_on<Exec>(stream, [&](auto& place) {
      return with_operands<Count, Types, Scalar>(operands, [&](const auto&... matrices) {
        return std::make_shared<Typed>(place.exec, matrices..., options);
      });
    });
    builder = builder_of<Exec>(
        typed, typed->nnz(), [](const Exec& exec, const Typed& plan, const Build& call) {
          with_operands<Count, Types, Scalar>(call.operands, [&](const auto&... matrices) {
            Write()(exec, plan, call, Scalar(), matrices..., matrix_of<Types, Scalar>(call.result));
          });
        });
  });
  return builder;
}

Builder make_assembly(Stream stream, Index rows, Index cols, const Input& i, const Input& j,
                      const nb::dict& keywords) {
  const auto options = options_from<MatrixOptions>(keywords);
  Builder builder;
  with_pattern_of(i, i, [&]<class Types>(Types) {
    using Exec = typename Types::Exec;
    using Ordinal = typename Types::Ordinal;
    using Typed = AssemblyPlan<Exec, Ordinal, typename Types::Offset>;
    const auto typed = run_on<Exec>(stream, [&](auto& place) {
      return std::make_shared<Typed>(place.exec, rows, cols,
                                     contiguous_of<Exec, const Ordinal>(i, "i"),
                                     contiguous_of<Exec, const Ordinal>(j, "j"), options);
    });
    builder = builder_of<Exec>(
        typed, typed->nnz(), [](const Exec& exec, const Typed& plan, const Build& call) {
          c::with_scalar(
              code_of(call.values->dtype(), false), [&]<class Scalar>(std::type_identity<Scalar>) {
                const auto values = contiguous_of<Exec, const Scalar>(*call.values, "the values");
                const auto A = matrix_of<Types, Scalar>(call.result);
                call.writes_pattern ? plan.fill(exec, values, A) : plan.assemble(exec, values, A);
              });
        });
  });
  return builder;
}

/// A * B, or with a third operand the entries of it that this mask has.
void multiply_matrices(Stream stream, const Operands& operands, const Allocate& allocate,
                       const nb::dict& keywords) {
  const bool is_masked = operands.size() > 2;
  const auto options = is_masked ? SpgemmOptions() : options_from<SpgemmOptions>(keywords);
  const auto masked =
      is_masked ? options_from<MaskedSpgemmOptions>(keywords) : MaskedSpgemmOptions();
  with_types_of(operands.at(0), [&]<class Types, class Scalar>(Types, std::type_identity<Scalar>) {
    std::optional<Csr<Output>> C;
    const auto result_for = [&](Index entries) {
      return matrix_of<Types, Scalar>(C.emplace(allocate(entries)));
    };
    run_on<typename Types::Exec>(stream, [&](auto& place) {
      const auto A = matrix_of<Types, Scalar>(operands[0]);
      const auto B = matrix_of<Types, Scalar>(operands.at(1));
      is_masked ? masked_spgemm(place.exec, A, B, graph_of<Types>(operands[2]), result_for, masked)
                : spgemm(place.exec, A, B, result_for, options);
    });
  });
}

}  // namespace

void bind_builders(nb::module_& core) {
  nb::class_<Builder>(core, "Builder")
      .def_ro("entries", &Builder::entries)
      .def("write",
           [](const Builder& builder, Stream stream, const Csr<Output>& result, bool writes_pattern,
              const Operands& operands, std::complex<double> alpha, std::complex<double> beta) {
             builder.write({stream, operands, result, writes_pattern, alpha, beta});
           })
      .def("assemble",
           [](const Builder& builder, Stream stream, const Csr<Output>& result, bool writes_pattern,
              const Input& values) {
             builder.write({stream, {}, result, writes_pattern, 1, 1, &values});
           })
      .def("check", [](const Builder& builder, Stream stream) { builder.check(stream); })
      .def("report", [](const Builder& builder) { return builder.report(); });
  core.def("spgemm_plan", make_builder<SpgemmPlan, 2, SpgemmOptions, WriteProduct>);
  core.def("galerkin_plan",
           make_builder<Galerkin<Restriction::adjoint>::Plan, 2, SpgemmOptions, WriteProduct>);
  core.def("restricted_galerkin_plan",
           make_builder<Galerkin<Restriction::given>::Plan, 3, SpgemmOptions, WriteProduct>);
  core.def("transpose_plan", make_builder<TransposePlan, 1, TransposeOptions, WriteTranspose>);
  core.def("add_plan", make_builder<AddPlan, 2, MatrixOptions, WriteSum>);
  core.def("assembly_plan", make_assembly);
  core.def("spgemm", multiply_matrices);
}

}  // namespace quintet::python
