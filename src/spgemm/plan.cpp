// The plan of one product, which checks each call's matrices.
#include <quintet/spgemm.hpp>

#include "instances.hpp"
#include "matrix/refresh_checks.hpp"
#include "spgemm/planned_product.hpp"

namespace quintet::detail {
namespace spgemm {
namespace {

/// For a C that no call of the plan has filled, so that only its row offsets are known. It must
/// have those offsets, and in each row columns that rise within range.
template <class Exec, class Ordinal>
void check_foreign_result(const Exec& exec, const Index* offsets,
                          const ResultArrays<NoValue, Ordinal>& C, FaultSink faults) {
  for_each(
      exec, "quintet::spgemm::check_result", C.rows, KOKKOS_LAMBDA(Index row) {
        bool is_valid = offset_at(C.offsets, row) == offsets[row] &&
                        offset_at(C.offsets, row + 1) == offsets[row + 1];
        Index last = -1;
        for (Index k = offsets[row]; k < offsets[row + 1] && is_valid; ++k) {
          is_valid = C.columns[k] > last && C.columns[k] < C.cols;
          last = C.columns[k];
        }
        if (!is_valid)
          report(faults, FaultKind::changed_pattern, static_cast<Index>(MatrixRole::result));
      });
  if constexpr (is_host<Exec>) fence(exec, "quintet::spgemm::check_result");
}

}  // namespace
}  // namespace spgemm

template <class Exec, class Scalar, class Ordinal, class Offset>
struct SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::State : PlanState<Exec> {
  State(const Exec& exec, const Matrix& A, const Matrix& B, const SpgemmOptions& options)
      : PlanState<Exec>(exec, Family::spgemm, options.backend) {
    require_on_device(exec, A);
    require_on_device(exec, B);
    const Workspace workspace = options.workspace.value_or(Workspace());
    Context<Exec> context(exec, this->backend, workspace, &this->memory);
    product = std::make_unique<Product>(context, A, B, options, workspace);
    const Matrix a = known_a.learn(exec, A);
    const Matrix b = known_b.learn(exec, B);
    product->finish(context, a, b, {known_a.hash, known_b.hash});
    if (!options.check_matrix) return;
    const MatrixWords result = words_of(product->pattern());
    checks.emplace(exec, *this,
                   std::initializer_list<MatrixWords>{words_of(a.pattern), words_of(b.pattern)},
                   result);
    if (result.columns != nullptr) checks->record_result(exec, result, ResultSource::plan);
  }

  using Product = spgemm::PlannedProduct<Exec, Scalar, Ordinal, Offset>;

  std::unique_ptr<Product> product;
  KnownPattern known_a;
  KnownPattern known_b;
  std::optional<RefreshChecks<Exec>> checks;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::SpgemmPlanImpl(const Exec& exec, const Matrix& A,
                                                              const Matrix& B,
                                                              const SpgemmOptions& options)
    : state_(build_plan<State>("quintet::spgemm::plan", exec, A, B, options)) {}

template <class Exec, class Scalar, class Ordinal, class Offset>
auto SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::result_size() const -> Result {
  const auto C = state_->product->pattern();
  return {C.rows, C.cols, C.entries, {}};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::require_operands(const Exec& exec,
                                                                     const Matrix& A,
                                                                     const Matrix& B) const {
  require_device(exec, state_->device);
  of_planned_size(exec, state_->known_a.size, A, "A");
  of_planned_size(exec, state_->known_b.size, B, "B");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::run(const Exec& exec, const Matrix& A,
                                                        const Matrix& B, const Result& C,
                                                        bool writes_pattern) const {
  use_plan("quintet::spgemm::multiply", exec, state_, [&](State& plan) {
    const Matrix a = of_planned_size(exec, plan.known_a.size, A, "A");
    const Matrix b = of_planned_size(exec, plan.known_b.size, B, "B");
    const Result c = checked_result(exec, size_of(result_size()), C, writes_pattern, a, b);
    RefreshChecks<Exec>* checks =
        plan.checks && !Device<Exec>::is_capturing(exec) ? &*plan.checks : nullptr;
    const MatrixWords result = words_of(c);
    ChecksumJobs pending = {};
    if (checks != nullptr) {
      if (!writes_pattern && !checks->knows_result()) {
        spgemm::check_foreign_result<Exec, Ordinal>(
            exec, plan.product->pattern().offsets,
            {c.rows, c.cols, c.entries, c.offsets, c.columns}, plan.faults.sink());
      }
      pending = checks->comparisons({words_of(a.pattern), words_of(b.pattern)},
                                    writes_pattern ? nullptr : &result);
      // A host refuses before it writes. A tuned kernel compares while it multiplies.
      if constexpr (is_host<Exec>) checks->compare(exec, std::exchange(pending, {}));
    }
    plan.product->run(exec, a, b, c, writes_pattern, &pending);
    if (checks == nullptr) return;
    checks->compare(exec, pending);
    constexpr auto filled = is_host<Exec> ? ResultSource::plan : ResultSource::unchecked_fill;
    checks->record_result(exec, result, writes_pattern ? filled : ResultSource::caller);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::check(const Exec& exec) const {
  check_plan(exec, state_);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec, const Matrix& A,
                                                             const Matrix& B) const {
  state_->known_a.require(exec, A, "A");
  state_->known_b.require(exec, B, "B");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Report SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>::report() const {
  Report report = state_->start_report("spgemm", *state_->product->problem().profile);
  state_->product->explain(report);
  return report;
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class SpgemmPlanImpl<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
