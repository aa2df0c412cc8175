#include <quintet/bfs.hpp>

#include "bfs/checks.hpp"
#include "bfs/options.hpp"
#include "bfs/searcher.hpp"
#include "instances.hpp"
#include "matrix/matrix_plan.hpp"

namespace quintet::detail {

template <class Exec, class Ordinal, class Offset>
class OpPlan<BfsOptions, Exec, GraphArrays<Ordinal, Offset>> {
  using Matrix = GraphArrays<Ordinal, Offset>;
  using Source = PlanInput<BfsOptions, Matrix>;
  using Searcher = bfs::Searcher<Exec, Ordinal, Offset>;

 public:
  static constexpr Family family = Family::bfs;
  static constexpr FamilyLabels labels = {"bfs", "quintet::bfs::plan", "quintet::bfs::prepare",
                                          "quintet::bfs::run", "quintet::bfs::update_values"};

  static constexpr Reads reads = Reads::few;

  static BfsOptions without_copies(BfsOptions options, Op /*op*/) {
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
      : searcher_(context, input.A.pattern, input.options, input.profile) {}

  void run(const Exec& exec, const SearchOperands<Ordinal>& io) const { searcher_.run(exec, io); }

  /// A graph has none.
  void update_values(const Exec& /*exec*/, const Source& /*input*/) {}

  void explain(Report& report, const Source& input) const {
    searcher_.explain(report, input.profile);
  }

 private:
  Searcher searcher_;
};

template <class Exec, class Ordinal, class Offset>
void bfs_once(const Exec& exec, const GraphArrays<Ordinal, Offset>& A,
              const SearchOperands<Ordinal>& vectors, const BfsOptions& options) {
  public_call("quintet::bfs::once", [&] {
    bfs::require_valid(options, A.pattern.rows, A.pattern.cols);
    bfs::require_operands(exec, A.pattern, vectors);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::bfs, options.backend),
                          options.workspace, nullptr);
    bfs::Searcher<Exec, Ordinal, Offset>(context, validated(exec, A).pattern, options,
                                         profile_for(exec, options.profile))
        .run(exec, vectors);
  });
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                         \
  template class MatrixPlanImpl<BfsOptions, SearchOperands<Ordinal>, Exec, \
                                GraphArrays<Ordinal, Offset>>;             \
  template void bfs_once(const Exec&, const GraphArrays<Ordinal, Offset>&, \
                         const SearchOperands<Ordinal>&, const BfsOptions&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
