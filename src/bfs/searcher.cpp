#include "bfs/searcher.hpp"

#include "bfs/dispatch.hpp"
#include "bfs/graph.hpp"
#include "instances.hpp"
#include "matrix/tiling.hpp"
#include "matrix/validate.hpp"
#include "runtime/launch.hpp"

namespace quintet::detail::bfs {
namespace {

template <class Exec, class Ordinal>
void require_sources(const Exec& exec, const Sources<Ordinal>& sources, Index vertices) {
  Index source = sources.source;
  if (const auto listed = sources.listed; listed.cols > 0) {
    const auto bad = find_first(
        exec, "quintet::bfs::check_sources", listed.rows, KOKKOS_LAMBDA(Index i) {
          const Ordinal vertex = listed.data[i * listed.row_stride];
          return vertex < 0 || vertex >= vertices;
        });
    if (!bad) return;
    source = fetch(exec, listed.data + *bad * listed.row_stride, 1).front();
  }
  if (source >= 0 && source < vertices) return;
  throw ArgumentError("the source ", source, " is no vertex: the graph has ", vertices,
                      ", counted from 0");
}

template <class Ordinal, class Exec>
Marks<Ordinal> make_marks(Context<Exec>& context, Index vertices) {
  using Word = std::uint32_t;
  const Index words = words_for(vertices);
  const auto [visited, settled, recent, queue] =
      context.template persistent_together<Word, Word, Word, Ordinal>(scratch_label, words, words,
                                                                      words, vertices);
  return {visited, settled, recent, queue};
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
struct Searcher<Exec, Ordinal, Offset>::State {
  CsrPattern<Ordinal, Offset> A;
  BfsOptions options;
  Backend backend;
  BackendChoice<Exec, TunedKernels, GenericKernels> kernels;
  Features features;
  Decision decision = {};
  Search<Ordinal, Offset> blank_job = {};  // with no operands
  Index probed_source = 0;

  Progress search(const Exec& exec, const Search<Ordinal, Offset>& job) const {
    return kernels.visit([&](const auto& chosen) { return chosen.search(exec, job); });
  }

  void adopt(const KeptGraph<Ordinal, Offset>& kept, BfsAlgorithm algorithm,
             const DeviceProfile& profile) {
    features.with_in_edges = kept.whole.vertices;
    blank_job.graph = kept.graph;
    blank_job.rates = rates_of({features, profile, backend}, algorithm);
    blank_job.rates.whole = kept.whole;
  }

  void probe(Context<Exec>& context, const DeviceProfile& profile) {
    constexpr Index most_traced = 1 << 16;
    constexpr BfsAlgorithm plain = BfsAlgorithm::frontier;
    adopt(context.temporarily([&] { return make_graph(context, A, plain); }), plain, profile);
    Search<Ordinal, Offset> job = blank_job;
    // An edge's vertex is likelier than just any to be in the largest component.
    job.sources.source = probed_source = row_of_entry(context.exec, A, A.entries / 2);
    job.levels = {context.template temporary<Ordinal>(A.rows), A.rows, 1, 1, 0};
    job.trace.capacity = min(A.rows, most_traced);
    job.trace.levels = context.template temporary<Level>(job.trace.capacity);
    features.level_count = search(context.exec, job).levels;
    features.levels =
        fetch(context.exec, job.trace.levels, min(features.level_count, job.trace.capacity));
  }
};

template <class Exec, class Ordinal, class Offset>
Searcher<Exec, Ordinal, Offset>::Searcher(Context<Exec>& context,
                                          const CsrPattern<Ordinal, Offset>& A,
                                          const BfsOptions& options, const DeviceProfile& profile)
    : state_(std::make_shared<State>(
          State{A, options, context.backend, decltype(State::kernels)(context, A.rows),
                Features{A.rows,
                         A.entries,
                         A.rows,
                         {0, sizeof(Ordinal), sizeof(Offset)},
                         estimate_tiles(context, A, least_tile_edges)}})) {
  State& state = *state_;
  state.blank_job.marks = make_marks<Ordinal>(context, A.rows);
  if (context.is_for_plan()) {
    if (A.entries > 0) state.probe(context, profile);
    state.decision = decide({state.features, profile, context.backend}, options);
  } else if (options.algorithm != BfsAlgorithm::automatic) {
    state.decision.algorithm = options.algorithm;
  }
  const BfsAlgorithm algorithm = state.decision.algorithm;
  state.adopt(make_graph(context, A, algorithm), algorithm, profile);
}

template <class Exec, class Ordinal, class Offset>
void Searcher<Exec, Ordinal, Offset>::run(const Exec& exec,
                                          const SearchOperands<Ordinal>& io) const {
  const State& state = *state_;
  require_sources(exec, io.sources, state.A.rows);
  Search<Ordinal, Offset> job = state.blank_job;
  job.sources = io.sources;
  job.levels = io.levels;
  job.parents = io.parents;
  const Progress result = state.A.rows > 0 ? state.search(exec, job) : Progress();
  if (state.options.deterministic && io.parents.cols > 0) {
    generic::choose_least_parents(exec, state.A, job);
  }
  *io.reached = result.visited.vertices;
  *io.level_count = result.levels;
}

template <class Exec, class Ordinal, class Offset>
void Searcher<Exec, Ordinal, Offset>::explain(Report& report, const DeviceProfile& profile) const {
  const State& state = *state_;
  const Problem problem = {state.features, profile, state.backend};
  bfs::explain(report, problem, state.decision);
  const auto& graph = state.blank_job.graph;
  report.layout = has_tiles(state.decision.algorithm)
                      ? concat(graph.out.tiles.count, " tiles of bits, and ",
                               graph.out.list.entries, " edges beside them")
                      : "the caller's arrays";
  if (needs_entering_edges(state.decision.algorithm)) {
    report.layout += graph.in.list.offsets == graph.out.list.offsets ? ", which are symmetric"
                                                                     : ", and a transposed copy";
  }
}

template <class Exec, class Ordinal, class Offset>
const Features& Searcher<Exec, Ordinal, Offset>::features() const {
  return state_->features;
}

template <class Exec, class Ordinal, class Offset>
Index Searcher<Exec, Ordinal, Offset>::probed_source() const {
  return state_->probed_source;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) template class Searcher<Exec, Ordinal, Offset>;
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::bfs
