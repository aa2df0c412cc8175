// IluPlan: the factors' pattern, their values, and the two solves, all on one analysis.
#include <cmath>
#include <quintet/ilu.hpp>

#include "instances.hpp"
#include "matrix/copies.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/refresh_checks.hpp"
#include "sptrsv/factor_pattern.hpp"
#include "sptrsv/factoring.hpp"
#include "sptrsv/solver.hpp"

namespace quintet {

std::string_view to_string(Factorization factorization) {
  if (factorization == Factorization::ilu0) return "ilu0";
  if (factorization == Factorization::ic0) return "ic0";
  throw ArgumentError("there is no Factorization with the value ", static_cast<int>(factorization));
}

}  // namespace quintet

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
struct IluPlanImpl<Exec, Scalar, Ordinal, Offset>::State : PlanState<Exec> {
  using Solver = sptrsv::Solver<Exec, Scalar, Ordinal, Offset>;

  State(const Exec& exec, const Matrix& given, const Allocate& allocate, const IluOptions& chosen)
      : PlanState<Exec>(exec, Family::sptrsv, chosen.backend),
        options(chosen),
        profile(profile_for(exec, options.profile)) {
    require_valid(given.pattern);
    require_on_device(exec, given);
    PatternFacts facts = inspect_pattern(exec, given.pattern, Sides::sample);
    const Matrix A = trimmed(given, facts.entries);
    size = size_of(A.pattern);
    pattern_hash = facts.hash;
    if (options.check_matrix) {
      checks.emplace(exec, *this, std::initializer_list<MatrixWords>{words_of(A.pattern)},
                     MatrixWords{});
    }

    Context<Exec> context(exec, this->backend, options.workspace, &this->memory);
    sptrsv::InitialValues<Scalar, Offset> initial;
    initial.shift = options.shift;
    if (options.factorization == Factorization::ic0) {
      const bool is_upper = sptrsv::stored_triangle(exec, A.pattern, facts) == Triangle::upper;
      initial.mirror = is_upper ? sptrsv::Mirror::lower : sptrsv::Mirror::upper;
    }
    Scalar* values = store_pattern(context, A.pattern, allocate, initial);

    const auto lower_input = solve_input(Triangle::lower);
    const auto upper_input = solve_input(Triangle::upper);
    auto lower_analysis = lower_input.analysed(context);
    auto upper_analysis = upper_input.analysed(context);
    if (size.rows > 0) {
      factoring.emplace(context, factors.pattern, values, initial, lower_analysis, profile);
      factoring->run(exec, A.values);
    }
    lower = Solver(context, lower_input, lower_analysis);
    upper = Solver(context, upper_input, upper_analysis, &lower_analysis);
  }

  IluOptions options;
  const DeviceProfile& profile;
  MatrixSize size = {};  // of the caller's matrix
  std::uint64_t pattern_hash = 0;
  std::optional<RefreshChecks<Exec>> checks;
  Matrix factors = {};
  std::optional<sptrsv::Factoring<Exec, Scalar, Ordinal, Offset>> factoring;  // unless it is 0 x 0
  Solver lower;
  Solver upper;
  bool update_failed = false;

  void require_factors() const {
    if (!update_failed) return;
    throw StateError("the last update_values failed: the plan runs again once one succeeds");
  }

 private:
  void require_valid(const CsrPattern<Ordinal, Offset>& A) const {
    to_string(options.factorization);  // refuses a value outside the enumeration
    if (!std::isfinite(options.shift)) {
      throw ArgumentError("shift is ", options.shift, ", but must be finite");
    }
    if (A.rows != A.cols) {
      throw ShapeError("an incomplete factorisation needs a square matrix, but this one is ",
                       A.rows, " x ", A.cols);
    }
    sptrsv::require_valid(solve_input(Triangle::lower).options, A.rows, A.cols);
  }

  sptrsv::SolveInput<Scalar, Ordinal, Offset> solve_input(Triangle triangle) const {
    const Diagonal diagonal = triangle == Triangle::lower ? Diagonal::unit : Diagonal::stored;
    SptrsvOptions solve = sptrsv::solve_options(options, triangle, diagonal);
    solve.storage = options.storage;
    return {factors,     Op::none, solve, profile, std::string(to_string(options.factorization)),
            pattern_hash};
  }

  /// Allocates the factors and writes their pattern, tells `initial` where its values come from,
  /// and returns the factors' values.
  Scalar* store_pattern(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                        const Allocate& allocate, sptrsv::InitialValues<Scalar, Offset>& initial) {
    constexpr const char* label = "quintet::sptrsv::factor_pattern";
    const auto found = sptrsv::factor_pattern(context, A, initial.mirror);
    const Index entries = found.pattern.entries;
    const ResultArrays<Scalar, Ordinal> result = allocate(A.rows, entries);
    copy_offsets(context.exec, label, A.rows, found.pattern.offsets, result.offsets);
    copy(context.exec, label, entries, found.pattern.columns, result.columns);
    const auto* offsets = static_cast<const Offset*>(result.offsets.data);
    factors = Matrix{{A.rows, A.rows, entries, offsets, result.columns}, result.values};
    initial.sources = persist(context, label, found.sources, found.source_count);
    initial.starts =
        persist(context, label, found.starts, found.starts == nullptr ? 0 : entries + 1);
    return result.values;
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
IluPlanImpl<Exec, Scalar, Ordinal, Offset>::IluPlanImpl(const Exec& exec, const Matrix& A,
                                                        const Allocate& allocate,
                                                        const IluOptions& options)
    : state_(build_plan<State>("quintet::sptrsv::ilu_plan", exec, A, allocate, options)) {}

template <class Exec, class Scalar, class Ordinal, class Offset>
void IluPlanImpl<Exec, Scalar, Ordinal, Offset>::apply(const Exec& exec,
                                                       const System<Scalar>& io) const {
  use_plan("quintet::sptrsv::ilu_apply", exec, state_, [&](const State& plan) {
    plan.require_factors();
    sptrsv::require_system(exec, plan.factors, io, "r", "z");
    plan.lower.solve(exec, io);
    const DenseArray<Scalar>& z = io.x;
    const System<Scalar> in_place = {{z.data, z.rows, z.cols, z.row_stride, z.col_stride}, z};
    plan.upper.solve(exec, in_place);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void IluPlanImpl<Exec, Scalar, Ordinal, Offset>::mark_stale() {
  state_->update_failed = true;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void IluPlanImpl<Exec, Scalar, Ordinal, Offset>::update_values(const Exec& exec,
                                                               const Matrix& given) {
  constexpr const char* label = "quintet::sptrsv::ilu_update_values";
  use_plan(label, exec, state_, [&](State& plan) {
    const Matrix A = of_planned_size(exec, plan.size, given, "the matrix");
    if (overlap(footprint(plan.factors.values, plan.factors.pattern.entries), A)) {
      throw AliasError("the matrix shares memory with the plan's factors");
    }
    if (plan.checks) {
      plan.checks->compare(exec, plan.checks->comparisons({words_of(A.pattern)}, nullptr));
      fence(exec, label);
      plan.faults.throw_if_fault();
    }
    if (plan.factoring) plan.factoring->run(exec, A.values);
    plan.lower.load_values(exec, plan.factors);
    plan.upper.load_values(exec, plan.factors);
    plan.update_failed = false;
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void IluPlanImpl<Exec, Scalar, Ordinal, Offset>::require_factors() const {
  state_->require_factors();
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void IluPlanImpl<Exec, Scalar, Ordinal, Offset>::check(const Exec& exec) const {
  check_plan(exec, state_, [](const State& plan) { plan.require_factors(); });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void IluPlanImpl<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec, const Matrix& A) const {
  require_pattern(exec, state_->size, state_->pattern_hash, A.pattern, "the matrix");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Report IluPlanImpl<Exec, Scalar, Ordinal, Offset>::report() const {
  const State& plan = *state_;
  Report report =
      plan.start_report(std::string(to_string(plan.options.factorization)), plan.profile);
  const auto& pattern = plan.factors.pattern;
  report.bytes_held += model::array_bytes(pattern.rows + 1, sizeof(Offset)) +
                       model::array_bytes(pattern.entries, sizeof(Ordinal)) +
                       model::array_bytes(pattern.entries, sizeof(Scalar));
  sptrsv::explain_both(report, plan.profile, plan.lower, plan.upper);
  return report;
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class IluPlanImpl<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
