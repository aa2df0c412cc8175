// BFS's plan and one-shot call: check, probe, choose, and build the searcher.
#include <quintet/bfs.hpp>

#include "bfs/searcher.hpp"
#include "bfs/timing.hpp"
#include "instances.hpp"
#include "matrix/matrix_plan.hpp"

namespace quintet::detail {

template <class Exec, class Ordinal, class Offset>
class OpPlan<BfsOptions, Exec, GraphArrays<Ordinal, Offset>> {
  using Matrix = GraphArrays<Ordinal, Offset>;
  using Source = PlanInput<BfsOptions, Matrix>;

 public:
  static constexpr Family family = Family::bfs;
  static constexpr FamilyLabels labels = {"bfs", "quintet::bfs::plan", "quintet::bfs::prepare",
                                          "quintet::bfs::run", "quintet::bfs::update_values"};

  static constexpr Reads reads = Reads::few;

  static BfsOptions without_copies(BfsOptions options, Op /*op*/, const Matrix& /*A*/) {
    options.algorithm = BfsAlgorithm::frontier;
    return options;
  }

  static void require_valid(const BfsOptions& options, const Matrix& A) {
    bfs::require_valid(options, A.pattern.rows, A.pattern.cols);
  }

  static void require_operands(const Exec& exec, Op /*op*/, const Matrix& A,
                               const SearchOperands<Ordinal>& io) {
    bfs::require_operands(exec, A.pattern, io);
  }

  OpPlan(Context<Exec>& context, Op /*op*/, const Source& input)
      : searcher_(context, input.A.pattern, input.profile,
                  bfs::needs_tile_estimate(input.options, context.backend)),
        is_deterministic_(input.options.deterministic) {
    searcher_.probe(context);
    const auto time = [&](BfsAlgorithm algorithm) {
      return searcher_.time(context.exec, algorithm, model::trial_batch_seconds).timing.seconds;
    };
    decision_ = bfs::decide(
        searcher_.problem(), input.options,
        bfs::Tuner{Device<Exec>::properties(context.exec).name, input.facts.hash, time});
    searcher_.adopt(context, decision_.choice);
  }

  void run(const Exec& exec, const SearchOperands<Ordinal>& io) const {
    searcher_.run(exec, io, is_deterministic_);
  }

  std::size_t grown_bytes() const { return searcher_.grown_bytes(); }

  /// A graph has none.
  void update_values(const Exec& /*exec*/, const Source& /*input*/) {}

  void explain(Report& report, const Source& /*input*/) const {
    bfs::explain(report, searcher_.problem(), decision_);
    report.layout = searcher_.describe(bfs::traits_of(decision_.choice));
  }

 private:
  bfs::Searcher<Exec, Ordinal, Offset> searcher_;
  bool is_deterministic_;
  model::Decision<BfsAlgorithm> decision_;
};

template <class Exec, class Ordinal, class Offset>
void bfs_once(const Exec& exec, const GraphArrays<Ordinal, Offset>& A,
              const SearchOperands<Ordinal>& vectors, const BfsOptions& options) {
  public_call("quintet::bfs::once", [&] {
    bfs::require_valid(options, A.pattern.rows, A.pattern.cols);
    bfs::require_operands(exec, A.pattern, vectors);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::bfs, options.backend),
                          options.workspace, nullptr);
    // Transposing costs more than any one search saves.
    const bool is_forced = options.algorithm != BfsAlgorithm::automatic;
    bfs::Searcher<Exec, Ordinal, Offset> searcher(
        context, validated(exec, A).pattern, profile_for(exec, options.profile),
        bfs::needs_tile_estimate(options, context.backend));
    searcher.adopt(context, is_forced ? options.algorithm : BfsAlgorithm::frontier);
    searcher.run(exec, vectors, options.deterministic);
  });
}

template <class Exec>
std::vector<bfs::TimedSearch> bfs::time_searches(
    const Exec& exec, Backend backend, const CsrPattern<int, int>& A, const DeviceProfile& profile,
    double batch_seconds, const std::function<bool(const Problem&, BfsAlgorithm)>& is_wanted) {
  PlanMemory memory;
  Context<Exec> context(exec, backend, std::nullopt, &memory);
  Searcher<Exec, int, int> searcher(context, A, profile, true);
  searcher.probe(context);
  std::vector<TimedSearch> timed;
  for (const BfsAlgorithm algorithm : bfs_algorithms) {
    if (!is_wanted(searcher.problem(), algorithm)) continue;
    timed.push_back(searcher.time(exec, algorithm, batch_seconds));
  }
  return timed;
}

#define QUINTET_INSTANTIATE_TIMING(Exec)                                               \
  template std::vector<bfs::TimedSearch> bfs::time_searches(                           \
      const Exec&, Backend, const CsrPattern<int, int>&, const DeviceProfile&, double, \
      const std::function<bool(const bfs::Problem&, BfsAlgorithm)>&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE_TIMING)

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                         \
  template class MatrixPlanImpl<BfsOptions, SearchOperands<Ordinal>, Exec, \
                                GraphArrays<Ordinal, Offset>>;             \
  template void bfs_once(const Exec&, const GraphArrays<Ordinal, Offset>&, \
                         const SearchOperands<Ordinal>&, const BfsOptions&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
