// Chooses and builds one triangle's schedule, and times candidates for it.
#include "sptrsv/solver.hpp"

#include <optional>

#include "instances.hpp"
#include "primitives/trial.hpp"
#include "runtime/operands.hpp"
#include "sptrsv/algorithms.hpp"
#include "sptrsv/trials.hpp"

namespace quintet::detail::sptrsv {
namespace {

/// For the context's backend.
template <class Exec, class Scalar, class Ordinal, class Offset>
std::unique_ptr<Schedule<Exec, Scalar, Ordinal, Offset>> build_schedule(
    Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis, const Choice& choice,
    const CsrArrays<Scalar, Ordinal, Offset>& A) {
  return with_backend<Exec, TunedKernels, GenericKernels>(context.backend, [&](auto kernels) {
    return make_schedule<decltype(kernels)>(context, analysis, choice, A);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
model::TuningKey tuning_key(const Context<Exec>& context,
                            const SolveInput<Scalar, Ordinal, Offset>& input) {
  const auto& A = input.A.pattern;
  const SptrsvOptions& options = input.options;
  return {input.operation, Device<Exec>::properties(context.exec).name,
          concat(A.rows, " x ", A.cols, ", ", A.entries, " entries, pattern ", std::hex,
                 input.pattern_hash, std::dec, is_complex<Scalar> ? ", complex" : ", real",
                 ", bytes ", sizeof(Scalar), '/', sizeof(Ordinal), '/', sizeof(Offset), ", ",
                 to_string(options.triangle), ", ", to_string(options.diagonal), " diagonal, ",
                 to_string(context.backend), ", ", to_string(options.algorithm),
                 model::forced_text({{"bands", options.bands}}),
                 options.storage == Storage::float32 ? ", float32" : "")};
}

}  // namespace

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
        // As every solve does.
        require_vectors(context_.exec, A_, {io_.b, "b"}, {io_.x, "x"}, InPlace::allowed);
        schedule->solve(context_.exec, io_);
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Solver<Exec, Scalar, Ordinal, Offset>::Solver(Context<Exec>& context,
                                              const SolveInput<Scalar, Ordinal, Offset>& input,
                                              Analysis<Ordinal, Offset>& analysis,
                                              const Analysis<Ordinal, Offset>* other)
    : backend_(context.backend), features_(analysis.features) {
  const SptrsvOptions& options = input.options;
  if (features_.rows == 0) {
    if (options.algorithm != SptrsvAlgorithm::automatic) {
      decision_.choice.algorithm = options.algorithm;
    }
    decision_.reason = "there is nothing to solve";
    return;
  }
  const Problem problem = {analysis.features, input.profile, backend_};
  const auto find_levels = [&] { add_levels(context, analysis, input.profile, other); };
  if (context.is_for_plan()) {
    std::optional<Trials<Exec, Scalar, Ordinal, Offset>> trials;
    const auto time = [&](const Choice& choice) {
      if (!trials) trials.emplace(context, input.A);
      return trials->time(analysis, choice).seconds;
    };
    const auto key = [&] { return tuning_key(context, input); };
    decision_ = decide(problem, options, PlanHooks{find_levels, time, key});
  } else {
    decision_.choice = decide_once(problem, options, PlanHooks{find_levels});
  }
  schedule_ = build_schedule(context, analysis, decision_.choice, input.A);
  features_ = analysis.features;
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class Trials<Exec, Scalar, Ordinal, Offset>;    \
  template class Solver<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
