// The table of the solve's algorithms. Beside its id and name, a row has
//   needs_levels           whether it runs on level sets, and so holds a copy of the triangle
//   tie_order              of equal predictions the lowest wins: the simpler and the safer
//   choices(problem, options), if it has parameters: the values that are worth ranking
//   applies(features, choice), has_own_costs(problem), cost(costs, choice)
//   Built, variant         the Schedule that it builds, and the last argument of its constructor
//   solve<Kernels>(exec, built, io)
#pragma once

#include <memory>

#include "model/algorithm_table.hpp"
#include "sptrsv/by_level.hpp"
#include "sptrsv/from_csr.hpp"

namespace quintet::detail::sptrsv {

using Algorithms = model::AlgorithmTable<sptrsv_algorithms, Sequential, TwoPhase, WritingFirst,
                                         Hybrid, LevelSchedule, LevelSlices, LevelBands>;

/// A row's schedule, joined to its launch on one backend's kernels.
template <class Row, class Kernels, class Exec, class Scalar, class Built>
class Launcher final : public Built {
 public:
  template <class... Arguments>
  explicit Launcher(Arguments&... arguments) : Built(arguments..., Row::variant) {}

 private:
  void solve_together(const Exec& exec, const System<Scalar>& io) const override {
    Row::template solve<Kernels>(exec, static_cast<const Built&>(*this), io);
  }
};

/// Builds `choice`, with A's values loaded, for `Kernels`, which are those of the context's
/// backend.
template <class Kernels, class Exec, class Scalar, class Ordinal, class Offset>
std::unique_ptr<Schedule<Exec, Scalar, Ordinal, Offset>> make_schedule(
    Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis, const Choice& choice,
    const CsrArrays<Scalar, Ordinal, Offset>& A) {
  std::unique_ptr<Schedule<Exec, Scalar, Ordinal, Offset>> schedule;
  Algorithms::visit(choice.algorithm, [&](auto row) {
    using Row = decltype(row);
    using Built = typename Row::template Built<Exec, Scalar, Ordinal, Offset>;
    schedule =
        std::make_unique<Launcher<Row, Kernels, Exec, Scalar, Built>>(context, analysis, choice);
  });
  schedule->load_values(context.exec, A);
  return schedule;
}

}  // namespace quintet::detail::sptrsv
