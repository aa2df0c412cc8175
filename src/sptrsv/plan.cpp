#include <quintet/sptrsv.hpp>

#include "instances.hpp"
#include "matrix/matrix_plan.hpp"
#include "sptrsv/checks.hpp"
#include "sptrsv/options.hpp"
#include "sptrsv/solver.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
class OpPlan<SptrsvOptions, Exec, CsrArrays<Scalar, Ordinal, Offset>> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Source = PlanInput<SptrsvOptions, Matrix>;
  using Solver = sptrsv::Solver<Exec, Scalar, Ordinal, Offset>;

 public:
  static constexpr Family family = Family::sptrsv;
  static constexpr FamilyLabels labels = {"sptrsv", "quintet::sptrsv::plan",
                                          "quintet::sptrsv::prepare", "quintet::sptrsv::solve",
                                          "quintet::sptrsv::update_values"};

  static constexpr Reads reads = Reads::all;

  /// Names the triangle, if the options leave it open.
  static void resolve(const Exec& exec, const Matrix& A, PatternFacts& facts,
                      SptrsvOptions& options) {
    if (options.triangle != Triangle::automatic) return;
    if (facts.below < 0 && !facts.saw_every_entry) {
      facts = inspect_pattern(exec, A.pattern, Sides::every_entry);
    }
    options.triangle = facts.below < 0 && facts.above >= 0 ? Triangle::upper : Triangle::lower;
  }

  static UsedEntries used_entries(const SptrsvOptions& options) {
    using enum UsedEntries;
    const bool is_unit = options.diagonal == Diagonal::unit;
    if (options.triangle == Triangle::upper) return is_unit ? strictly_upper : upper;
    return is_unit ? strictly_lower : lower;
  }

  /// It does so to check the diagonal.
  static bool update_waits(const SptrsvOptions& options) {
    return options.diagonal == Diagonal::stored;
  }

  static SptrsvOptions without_copies(SptrsvOptions options, Op /*op*/) {
    options.algorithm = is_host<Exec> ? SptrsvAlgorithm::sequential : SptrsvAlgorithm::hybrid;
    return options;
  }

  static void require_valid(const SptrsvOptions& options, const Matrix& A) {
    sptrsv::require_valid(options, A.pattern.rows, A.pattern.cols);
  }

  static void require_operands(const Exec& exec, Op op, const Matrix& A, const System<Scalar>& io) {
    sptrsv::require_operands(exec, op, A, io);
  }

  OpPlan(Context<Exec>& context, Op op, const Source& input)
      : solver_(context, op, input.A, input.options, input.profile, input.options.expected_calls) {}

  void run(const Exec& exec, const System<Scalar>& io) const { solver_.solve(exec, io); }

  void update_values(const Exec& exec, const Source& input) {
    solver_.update_values(exec, input.A);
  }

  void explain(Report& report, const Source& input) const {
    solver_.explain(report, input.profile);
  }

 private:
  Solver solver_;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void sptrsv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const System<Scalar>& system, const SptrsvOptions& options) {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  public_call("quintet::sptrsv::once", [&] {
    sptrsv::require_valid(options, A.pattern.rows, A.pattern.cols);
    sptrsv::require_operands(exec, op, A, system);
    require_on_device(exec, A);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::sptrsv, options.backend),
                          options.workspace, nullptr);
    const bool is_named = options.triangle != Triangle::automatic;
    PatternFacts facts = inspect_pattern(exec, A.pattern, is_named ? Sides::none : Sides::sample);
    const Matrix used = trimmed(A, facts.entries);
    SptrsvOptions resolved = options;
    OpPlan<SptrsvOptions, Exec, Matrix>::resolve(exec, used, facts, resolved);
    sptrsv::Solver<Exec, Scalar, Ordinal, Offset>(context, op, used, resolved,
                                                  profile_for(exec, options.profile),
                                                  max(system.x.cols, Index{1}))
        .solve(exec, system);
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                              \
  template class MatrixPlanImpl<SptrsvOptions, System<Scalar>, Exec,                    \
                                CsrArrays<Scalar, Ordinal, Offset>>;                    \
  template void sptrsv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&, \
                            const System<Scalar>&, const SptrsvOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
