// SptrsvPlan and the one-shot solve: analyse the pattern, choose, build a schedule, and run it.
#include <quintet/sptrsv.hpp>

#include "instances.hpp"
#include "matrix/matrix_plan.hpp"
#include "sptrsv/solver.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
class OpPlan<SptrsvOptions, Exec, CsrArrays<Scalar, Ordinal, Offset>> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Input = PlanInput<SptrsvOptions, Matrix>;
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
    options.triangle = sptrsv::stored_triangle(exec, A.pattern, facts);
  }

  static UsedEntries used_entries(const SptrsvOptions& options) {
    using enum UsedEntries;
    const bool is_unit = options.diagonal == Diagonal::unit;
    if (options.triangle == Triangle::upper) return is_unit ? strictly_upper : upper;
    return is_unit ? strictly_lower : lower;
  }

  /// An update waits for its check of the diagonal.
  static bool update_waits(const SptrsvOptions& options) {
    return options.diagonal == Diagonal::stored;
  }

  static SptrsvOptions without_copies(SptrsvOptions options, Op /*op*/, const Matrix& /*A*/) {
    options.algorithm = sptrsv::leanest_algorithm<Exec>;
    options.expected_calls = 1;  // too few for a packed copy
    return options;
  }

  static void require_valid(const SptrsvOptions& options, const Matrix& A) {
    sptrsv::require_valid(options, A.pattern.rows, A.pattern.cols);
  }

  static void require_operands(const Exec& exec, Op op, const Matrix& A, const System<Scalar>& io) {
    to_string(op);  // refuses a value that is no Op
    sptrsv::require_system(exec, A, io);
  }

  OpPlan(Context<Exec>& context, Op op, const Input& input) {
    const sptrsv::SolveInput<Scalar, Ordinal, Offset> solve = {
        input.A, op, input.options, input.profile, operation_name(labels, op), input.facts.hash};
    auto analysis = solve.analysed(context);
    solver_ = Solver(context, solve, analysis);
  }

  void run(const Exec& exec, const System<Scalar>& io) const { solver_.solve(exec, io); }
  void update_values(const Exec& exec, const Input& input) { solver_.load_values(exec, input.A); }
  void explain(Report& report, const Input& input) const { solver_.explain(report, input.profile); }

 private:
  Solver solver_;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void sptrsv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const System<Scalar>& system, const SptrsvOptions& options) {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Plan = OpPlan<SptrsvOptions, Exec, Matrix>;
  public_call("quintet::sptrsv::once", [&] {
    sptrsv::require_valid(options, A.pattern.rows, A.pattern.cols);
    Plan::require_operands(exec, op, A, system);
    require_on_device(exec, A);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::sptrsv, options.backend),
                          options.workspace, nullptr);
    const bool is_named = options.triangle != Triangle::automatic;
    const PatternFacts facts =
        inspect_pattern(exec, A.pattern, is_named ? Sides::none : Sides::sample);
    PlanInput<SptrsvOptions, Matrix> input = {trimmed(A, facts.entries), options,
                                              profile_for(exec, options.profile), facts};
    input.options.expected_calls =
        max(ceil_div(system.x.cols, sptrsv::group_vectors<Scalar>), Index{1});
    Plan::resolve(exec, input.A, input.facts, input.options);
    Plan(context, op, input).run(exec, system);
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                              \
  template class MatrixPlanImpl<SptrsvOptions, System<Scalar>, Exec,                    \
                                CsrArrays<Scalar, Ordinal, Offset>>;                    \
  template void sptrsv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&, \
                            const System<Scalar>&, const SptrsvOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
