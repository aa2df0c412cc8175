// The triple product, as R * (A * P).
#include <quintet/galerkin.hpp>

#include "instances.hpp"
#include "matrix/refresh_checks.hpp"
#include "matrix/transpose.hpp"
#include "primitives/hash.hpp"
#include "spgemm/planned_product.hpp"

namespace quintet::detail {

template <class Scalar, class Ordinal, class Offset>
void require_chain(const TripleFactors<Scalar, Ordinal, Offset>& factors) {
  const auto& A = factors.A.pattern;
  const auto& P = factors.P.pattern;
  if (A.cols != P.rows || (!factors.R && A.rows != P.rows)) {
    throw ShapeError("A is ", A.rows, " x ", A.cols, " and P is ", P.rows, " x ", P.cols,
                     ", but A needs ", factors.R ? "a column" : "a row and a column",
                     " for each row of P");
  }
  if (factors.R && factors.R->pattern.cols != A.rows) {
    throw ShapeError("R is ", factors.R->pattern.rows, " x ", factors.R->pattern.cols, " and A is ",
                     A.rows, " x ", A.cols, ", but R needs a column for each row of A");
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset>
struct GalerkinPlanImpl<Exec, Scalar, Ordinal, Offset>::State : PlanState<Exec> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Product = spgemm::PlannedProduct<Exec, Scalar, Ordinal, Offset>;
  static constexpr const char* label = "quintet::spgemm::intermediates";

  State(const Exec& exec, const Factors& given, const SpgemmOptions& options)
      : PlanState<Exec>(exec, Family::spgemm, options.backend) {
    require_chain(given);
    const Matrix A = known_a.learn(exec, given.A, "A");
    const Matrix P = known_p.learn(exec, given.P, "P");
    const Workspace workspace = options.workspace.value_or(Workspace());
    // Each step has a context of its own, so that the next can use its temporaries again.
    const auto step = [&](const auto& work) {
      Context<Exec> context(exec, this->backend, workspace, &this->memory);
      work(context);
    };
    Matrix R = given.R ? known_r.learn(exec, *given.R, "R") : Matrix();
    if (!given.R)
      step([&](Context<Exec>& context) { transposed = transpose_pattern(context, P.pattern); });
    step([&](Context<Exec>& context) {
      first = std::make_unique<Product>(context, A, P, options, workspace);
      form_intermediates(context, A, P);
    });
    if (!given.R) R = adjoint_of(exec, P);
    step([&](Context<Exec>& context) {
      second = std::make_unique<Product>(context, R, AP, options, workspace);
      const Index entries = second->pattern().entries;
      second->finish(context, R, AP,
                     {given.R ? known_r.hash : known_p.hash, mix(known_a.hash, known_p.hash)},
                     context.template temporary<Scalar>(entries));
    });
    if (!options.check_matrix) return;
    const MatrixWords result = words_of(second->pattern());
    checks.emplace(exec, *this,
                   std::initializer_list<MatrixWords>{words_of(A.pattern), words_of(P.pattern)},
                   result, MatrixRole::prolongator);
    checks->record_result(exec, result, ResultSource::plan);
    if (!given.R) return;
    r_checks.emplace(exec, *this, std::initializer_list<MatrixWords>{words_of(R.pattern)},
                     MatrixWords(), MatrixRole::restriction);
  }

  void form_intermediates(Context<Exec>& context, const Matrix& A, const Matrix& P) {
    const auto size = first->pattern();
    require_indexable<Ordinal, Offset>(size.rows, size.cols, size.entries);
    Offset* offsets = nullptr;
    std::tie(offsets, ap_values, r_values) =
        context.template persistent_together<Offset, Scalar, Scalar>(
            label, size.rows + 1, size.entries, transposed.pattern.entries);
    copy_offsets(context.exec, label, size.rows, size.offsets,
                 AnyOffsets{offsets, sizeof(Offset) == 8});
    first->finish(context, A, P, {known_a.hash, known_p.hash}, ap_values);
    AP = Matrix{{size.rows, size.cols, size.entries, offsets, first->pattern().columns}, ap_values};
  }

  Matrix adjoint_of(const Exec& exec, const Matrix& P) const {
    gather_values(exec, P.pattern.entries, transposed.sources, P.values, r_values, true);
    return {transposed.pattern, r_values};
  }

  KnownPattern known_r;
  KnownPattern known_a;
  KnownPattern known_p;
  TransposedPattern<Ordinal, Offset> transposed = {};  // of P, unless R is given
  Scalar* r_values = nullptr;
  Matrix AP = {};
  Scalar* ap_values = nullptr;
  std::unique_ptr<Product> first;
  std::unique_ptr<Product> second;
  std::optional<RefreshChecks<Exec>> checks;
  std::optional<RefreshChecks<Exec>> r_checks;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
GalerkinPlanImpl<Exec, Scalar, Ordinal, Offset>::GalerkinPlanImpl(const Exec& exec,
                                                                  const Factors& factors,
                                                                  const SpgemmOptions& options)
    : state_(build_plan<State>("quintet::spgemm::galerkin_plan", exec, factors, options)) {}

template <class Exec, class Scalar, class Ordinal, class Offset>
CsrPattern<Ordinal, Offset> GalerkinPlanImpl<Exec, Scalar, Ordinal, Offset>::result_size() const {
  const auto coarse = state_->second->pattern();
  return {coarse.rows, coarse.cols, coarse.entries};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void GalerkinPlanImpl<Exec, Scalar, Ordinal, Offset>::run(
    const Exec& exec, const Factors& factors, const ResultArrays<Scalar, Ordinal>& coarse,
    bool writes_pattern) const {
  use_plan("quintet::spgemm::galerkin", exec, state_, [&](State& plan) {
    using Matrix = typename State::Matrix;
    const Matrix A = of_planned_size(exec, plan.known_a.size, factors.A, "A");
    const Matrix P = of_planned_size(exec, plan.known_p.size, factors.P, "P");
    const Matrix R =
        factors.R ? of_planned_size(exec, plan.known_r.size, *factors.R, "R") : Matrix();
    const auto C = checked_result(exec, size_of(result_size()), coarse, writes_pattern, R, A, P);
    ChecksumJobs pending = {};
    const bool compares = plan.checks && !Device<Exec>::is_capturing(exec);
    if (compares) {
      if (plan.r_checks)
        plan.r_checks->compare(exec, plan.r_checks->comparisons({words_of(R.pattern)}, nullptr));
      const MatrixWords result = words_of(C);
      pending = plan.checks->comparisons({words_of(A.pattern), words_of(P.pattern)},
                                         writes_pattern ? nullptr : &result);
      if constexpr (is_host<Exec>) plan.checks->compare(exec, std::exchange(pending, {}));
    }
    const auto& AP = plan.AP.pattern;
    plan.first->run(
        exec, A, P,
        {AP.rows, AP.cols, AP.entries, {}, const_cast<Ordinal*>(AP.columns), plan.ap_values}, false,
        &pending);
    plan.second->run(exec, factors.R ? R : plan.adjoint_of(exec, P), plan.AP, C, writes_pattern,
                     nullptr);
    if (compares) plan.checks->compare(exec, pending);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void GalerkinPlanImpl<Exec, Scalar, Ordinal, Offset>::check(const Exec& exec) const {
  check_plan(exec, state_);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Report GalerkinPlanImpl<Exec, Scalar, Ordinal, Offset>::report() const {
  const State& plan = *state_;
  Report report = plan.start_report("galerkin", *plan.first->problem().profile);
  Report second = report;
  plan.first->explain(report);
  plan.second->explain(second);
  report.predicted_seconds += second.predicted_seconds;
  report.unplanned_seconds += second.unplanned_seconds;
  for (const Feature& feature : second.features) {
    report.features.push_back({"coarse_" + feature.name, feature.value});
  }
  return report;
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class GalerkinPlanImpl<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
