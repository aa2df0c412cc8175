// The table of the solve's algorithms. Beside its id and name, a row has
//   needs_levels           whether it runs on level sets, and so holds a copy of the triangle
//   tie_order              of equal predictions the lowest wins: the simpler and the safer
//   choices(problem, options), if it has parameters: the values that are worth ranking
//   applies(features, choice), has_own_costs(problem), cost(costs, choice)
//   Storage, variant       the Schedule that it builds, and the last argument of its constructor
//   solve<Kernels>(exec, storage, io)
#pragma once

#include <memory>

#include "model/algorithm_table.hpp"
#include "sptrsv/by_level.hpp"
#include "sptrsv/from_csr.hpp"

namespace quintet::detail::sptrsv {

using Algorithms = model::AlgorithmTable<sptrsv_algorithms, Sequential, TwoPhase, WritingFirst,
                                         Hybrid, LevelSchedule, LevelSlices, LevelBands>;

/// A row's storage, joined to its launch on one backend's kernels.
template <class Row, class Kernels, class Exec, class Scalar, class Storage>
class Launcher final : public Storage {
 public:
  template <class... Arguments>
  explicit Launcher(Arguments&... arguments) : Storage(arguments..., Row::variant) {}

 private:
  void solve_one(const Exec& exec, const System<Scalar>& io) const override {
    Row::template solve<Kernels>(exec, static_cast<const Storage&>(*this), io);
  }
};

/// Builds `choice`, with A's values loaded, for vectors of `Scalar` and for `Kernels`, which are
/// those of the context's backend.
template <class Scalar, class Kernels, class Exec, class Stored, class Ordinal, class Offset>
std::unique_ptr<Schedule<Exec, Stored, Scalar, Ordinal, Offset>> make_schedule(
    Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis, const Choice& choice,
    const CsrArrays<Stored, Ordinal, Offset>& A) {
  std::unique_ptr<Schedule<Exec, Stored, Scalar, Ordinal, Offset>> schedule;
  Algorithms::visit(choice.algorithm, [&](auto row) {
    using Row = decltype(row);
    using Storage = typename Row::template Storage<Exec, Stored, Scalar, Ordinal, Offset>;
    schedule =
        std::make_unique<Launcher<Row, Kernels, Exec, Scalar, Storage>>(context, analysis, choice);
  });
  schedule->load_values(context.exec, A);
  return schedule;
}

}  // namespace quintet::detail::sptrsv
