// SptrsvPlan and the one-shot solve: analyse the pattern, choose, build a schedule, and run it.
#include <memory>
#include <optional>
#include <quintet/sptrsv.hpp>

#include "instances.hpp"
#include "matrix/matrix_plan.hpp"
#include "primitives/trial.hpp"
#include "runtime/operands.hpp"
#include "sptrsv/algorithms.hpp"
#include "sptrsv/trials.hpp"

namespace quintet::detail {
namespace sptrsv {

template <class Exec, class Scalar, class Ordinal, class Offset>
void require_operands(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                      const System<Scalar>& io) {
  to_string(op);  // refuses a value that is no Op
  const Index rows = A.pattern.rows;
  if (io.b.rows != rows || io.x.rows != rows) {
    throw ShapeError("a ", rows, " x ", rows, " matrix needs b and x of ", rows,
                     " rows, but b has ", io.b.rows, " and x has ", io.x.rows);
  }
  require_vectors(exec, A, {io.b, "b"}, {io.x, "x"}, InPlace::allowed);
}

/// For the context's backend, in the matrix's own scalar type.
template <class Exec, class Scalar, class Ordinal, class Offset>
std::unique_ptr<Schedule<Exec, Scalar, Scalar, Ordinal, Offset>> build_schedule(
    Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis, const Choice& choice,
    const CsrArrays<Scalar, Ordinal, Offset>& A) {
  return with_backend<Exec, TunedKernels, GenericKernels>(context.backend, [&](auto kernels) {
    return make_schedule<Scalar, decltype(kernels)>(context, analysis, choice, A);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Trials<Exec, Scalar, Ordinal, Offset>::Trials(Context<Exec>& context,
                                              const CsrArrays<Scalar, Ordinal, Offset>& A)
    : context_(context), A_(A) {
  const Index rows = A.pattern.rows;
  auto* vectors = context.template temporary<Scalar>(2 * rows);
  fill(context.exec, "quintet::sptrsv::trial", 2 * rows, vectors, Scalar(0));
  io_ = System<Scalar>{{vectors, rows, 1, 1, rows}, {vectors + rows, rows, 1, 1, rows}};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
model::Timing Trials<Exec, Scalar, Ordinal, Offset>::time(const Analysis<Ordinal, Offset>& analysis,
                                                          const Choice& choice) const {
  return time_trial(
      context_.exec, context_.backend,
      [&](Context<Exec>& context) { return build_schedule(context, analysis, choice, A_); },
      [&](const auto& schedule) {
        sptrsv::require_operands(context_.exec, Op::none, A_, io_);  // as every solve does
        schedule->solve(context_.exec, io_);
      });
}

}  // namespace sptrsv

template <class Exec, class Scalar, class Ordinal, class Offset>
class OpPlan<SptrsvOptions, Exec, CsrArrays<Scalar, Ordinal, Offset>> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Input = PlanInput<SptrsvOptions, Matrix>;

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

  /// An update waits for its check of the diagonal.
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

  OpPlan(Context<Exec>& context, Op op, const Input& input)
      : backend_(context.backend),
        features_(sptrsv::features_of<Scalar>(input.A, op, input.options.diagonal)) {
    const SptrsvOptions& options = input.options;
    if (features_.rows == 0) {
      if (options.algorithm != SptrsvAlgorithm::automatic)
        decision_.choice.algorithm = options.algorithm;
      decision_.reason = "there is nothing to solve";
      return;
    }
    auto analysis = sptrsv::analyse(context, input.A.pattern, op, options.triangle, features_);
    const sptrsv::Problem problem = {analysis.features, input.profile, backend_};
    const auto find_levels = [&] { sptrsv::add_levels(context, analysis, input.profile); };
    if (context.is_for_plan()) {
      std::optional<sptrsv::Trials<Exec, Scalar, Ordinal, Offset>> trials;
      const auto time = [&](const sptrsv::Choice& choice) {
        if (!trials) trials.emplace(context, input.A);
        return trials->time(analysis, choice).seconds;
      };
      const auto key = [&] { return tuning_key(context, op, input); };
      decision_ = sptrsv::decide(problem, options, sptrsv::PlanHooks{find_levels, time, key});
    } else {
      decision_.choice = sptrsv::decide_once(problem, options, sptrsv::PlanHooks{find_levels});
    }
    schedule_ = sptrsv::build_schedule(context, analysis, decision_.choice, input.A);
    features_ = std::move(analysis.features);
  }

  void run(const Exec& exec, const System<Scalar>& io) const {
    if (schedule_) schedule_->solve(exec, io);
  }

  void update_values(const Exec& exec, const Input& input) {
    if (schedule_) schedule_->load_values(exec, input.A);
  }

  void explain(Report& report, const Input& input) const {
    report.layout = schedule_ ? schedule_->describe() : "no rows";
    sptrsv::explain(report, sptrsv::Problem{features_, input.profile, backend_}, decision_);
  }

 private:
  static model::TuningKey tuning_key(const Context<Exec>& context, Op op, const Input& input) {
    const auto& A = input.A.pattern;
    const SptrsvOptions& options = input.options;
    return {operation_name(labels, op), Device<Exec>::properties(context.exec).name,
            concat(A.rows, " x ", A.cols, ", ", A.entries, " entries, pattern ", std::hex,
                   input.facts.hash, std::dec, is_complex<Scalar> ? ", complex" : ", real",
                   ", bytes ", sizeof(Scalar), '/', sizeof(Ordinal), '/', sizeof(Offset), ", ",
                   to_string(options.triangle), ", ", to_string(options.diagonal), " diagonal, ",
                   to_string(context.backend), ", ", to_string(options.algorithm),
                   model::forced_text({{"bands", options.bands}}))};
  }

  Backend backend_;
  sptrsv::Features features_;
  model::Decision<sptrsv::Choice> decision_;
  // Null for a matrix with no rows.
  std::unique_ptr<sptrsv::Schedule<Exec, Scalar, Scalar, Ordinal, Offset>> schedule_;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void sptrsv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const System<Scalar>& system, const SptrsvOptions& options) {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Plan = OpPlan<SptrsvOptions, Exec, Matrix>;
  public_call("quintet::sptrsv::once", [&] {
    sptrsv::require_valid(options, A.pattern.rows, A.pattern.cols);
    sptrsv::require_operands(exec, op, A, system);
    require_on_device(exec, A);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::sptrsv, options.backend),
                          options.workspace, nullptr);
    const bool is_named = options.triangle != Triangle::automatic;
    const PatternFacts facts =
        inspect_pattern(exec, A.pattern, is_named ? Sides::none : Sides::sample);
    PlanInput<SptrsvOptions, Matrix> input = {trimmed(A, facts.entries), options,
                                              profile_for(exec, options.profile), facts};
    input.options.expected_calls = max(system.x.cols, Index{1});
    Plan::resolve(exec, input.A, input.facts, input.options);
    Plan(context, op, input).run(exec, system);
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                              \
  template class sptrsv::Trials<Exec, Scalar, Ordinal, Offset>;                         \
  template class MatrixPlanImpl<SptrsvOptions, System<Scalar>, Exec,                    \
                                CsrArrays<Scalar, Ordinal, Offset>>;                    \
  template void sptrsv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&, \
                            const System<Scalar>&, const SptrsvOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
