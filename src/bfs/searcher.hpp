// A search on each backend, and the probing search by which a plan chooses its algorithm.
#pragma once

#include <string>

#include "bfs/each.hpp"
#include "bfs/generic.hpp"
#include "bfs/graph.hpp"
#include "bfs/timing.hpp"
#include "matrix/validate.hpp"
#include "primitives/trial.hpp"
#include "runtime/launch.hpp"
#include "runtime/operands.hpp"
#include "runtime/readback.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/bfs/kernels.hpp"
#endif

namespace quintet::detail::bfs {

inline constexpr const char* scratch_label = "quintet::bfs::scratch";

template <class Exec>
class GenericKernels {
 public:
  GenericKernels(Context<Exec>& context, Index vertices) {
    std::tie(counters_, starts_) = context.template persistent_together<generic::Counters, Index>(
        scratch_label, 1, vertices + 1);
  }

  /// Waits for `exec`.
  template <class Ordinal, class Offset>
  Progress search(const Exec& exec, const Search<Ordinal, Offset>& job) const {
    return generic::search(exec, job, counters_, starts_);
  }

 private:
  generic::Counters* counters_ = nullptr;
  Index* starts_ = nullptr;
};

template <class Exec>
class TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
class TunedKernels<Kokkos::Cuda> {
 public:
  TunedKernels(Context<Kokkos::Cuda>& context, Index /*vertices*/)
      : result_(context),
        counters_(context.persistent<cuda_backend::SearchCounters>(scratch_label, 1)) {}

  template <class Ordinal, class Offset>
  Progress search(const Kokkos::Cuda& exec, const Search<Ordinal, Offset>& job) const {
    run_cuda(exec, "quintet::bfs::search", [&](cudaStream_t stream) {
      return cuda_backend::search(stream, job, counters_, result_.slot());
    });
    return result_.read(exec);
  }

 private:
  Readback<Progress> result_;
  cuda_backend::SearchCounters* counters_;
};
#endif

template <class Exec, class Ordinal, class Offset>
void require_operands(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                      const SearchOperands<Ordinal>& io) {
  const Named<Ordinal> outputs[] = {{io.levels, "levels"}, {io.parents, "parents"}};
  for (const auto& [array, name] : outputs) {
    if (array.cols > 0 && array.rows != A.rows) {
      throw ShapeError("the graph has ", A.rows, " vertices, but ", name, " has ", array.rows,
                       " elements");
    }
  }
  if (io.is_each && io.levels.cols != io.sources.listed.rows) {
    throw ShapeError("there are ", io.sources.listed.rows, " sources, but levels has ",
                     io.levels.cols, " columns");
  }
  require_apart(exec, A, {operand("the levels", io.levels), operand("the parents", io.parents)},
                {operand("the sources", io.sources.listed)});
}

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

/// A graph in one algorithm's layout, and the bitmaps and queue that its searches use.
template <class Exec, class Ordinal, class Offset>
class Searcher {
  using Job = Search<Ordinal, Offset>;

 public:
  /// It can search once it has adopted an algorithm. `profile` must outlast it.
  Searcher(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
           const DeviceProfile& profile, bool estimates_tiles)
      : A_(A),
        profile_(&profile),
        backend_(context.backend),
        kernels_(context, A.rows),
        features_{A.rows, A.entries, A.rows, {0, sizeof(Ordinal), sizeof(Offset)}} {
    if (estimates_tiles) features_.tiles = estimate_tiles(context, A, least_tile_edges);
    blank_job_.marks = make_marks<Ordinal>(context, A.rows);
  }

  Problem problem() const { return {features_, *profile_, backend_}; }

  void adopt(Context<Exec>& context, BfsAlgorithm algorithm) {
    const auto kept = make_graph(context, A_, traits_of(algorithm));
    features_.with_in_edges = kept.whole.vertices;
    blank_job_.graph = kept.graph;
    blank_job_.rates = rates_of(problem(), algorithm);
    blank_job_.rates.whole = kept.whole;
  }

  /// Searches top-down once, and keeps the levels' sizes among the features.
  void probe(Context<Exec>& context) {
    constexpr Index most_traced = 1 << 16;
    if (A_.entries == 0) return;
    // An edge's vertex is likelier than just any to be in the largest component.
    probed_source_ = row_of_entry(context.exec, A_, A_.entries / 2);
    Job job = context.temporarily([&] {
      adopt(context, BfsAlgorithm::frontier);
      return blank_job_;
    });
    job.sources.source = probed_source_;
    job.levels = temporary_levels(context);
    job.trace.capacity = min(A_.rows, most_traced);
    job.trace.levels = context.template temporary<Level>(job.trace.capacity);
    features_.level_count = search(context.exec, job).levels;
    features_.levels =
        fetch(context.exec, job.trace.levels, min(features_.level_count, job.trace.capacity));
  }

  /// Times the probing search with `algorithm`, whose layout it holds only meanwhile.
  TimedSearch time(const Exec& exec, BfsAlgorithm algorithm, double batch_seconds) const {
    const Trial trial(exec, backend_, [&](Context<Exec>& own) {
      Searcher copy = *this;
      copy.adopt(own, algorithm);
      return copy;
    });
    Context<Exec> context(exec, backend_, std::nullopt, nullptr);
    Index reached = 0;
    Index levels = 0;
    SearchOperands<Ordinal> io = {{}, temporary_levels(context), {}, &reached, &levels};
    io.sources.source = probed_source_;
    const double seconds = seconds_per_call(exec, batch_seconds, [&] {
      require_operands(exec, A_, io);  // as every search does
      if (A_.rows > 0) trial.made.run(exec, io, false);
    });
    return {count_work(trial.made.problem(), algorithm), {seconds, trial.setup_seconds}};
  }

  void run(const Exec& exec, const SearchOperands<Ordinal>& io, bool is_deterministic) const {
    require_sources(exec, io.sources, A_.rows);
    if (io.is_each) return run_each(exec, io);
    Job job = blank_job_;
    job.sources = io.sources;
    job.levels = io.levels;
    job.parents = io.parents;
    const Progress result = A_.rows > 0 ? search(exec, job) : Progress();
    if (is_deterministic && io.parents.cols > 0) generic::choose_least_parents(exec, A_, job);
    *io.reached = result.visited.vertices;
    *io.level_count = result.levels;
  }

  /// What `run_each` keeps.
  std::size_t grown_bytes() const { return group_memory_.bytes(); }

  /// For a report, of the algorithm that it has adopted.
  std::string describe(const Traits& traits) const {
    const auto& graph = blank_job_.graph;
    std::string text = traits.has_tiles ? concat(graph.out.tiles.count, " tiles of bits, and ",
                                                 graph.out.list.entries, " edges beside them")
                                        : "the caller's arrays";
    if (traits.needs_in_edges()) {
      text += graph.in.list.offsets == graph.out.list.offsets ? ", which are symmetric"
                                                              : ", and a transposed copy";
    }
    return text;
  }

 private:
  const each::Group<Exec, Ordinal, Offset>& group(const Exec& exec) const {
    if (group_) return *group_;
    group_memory_ = {};
    Context<Exec> context(exec, backend_, std::nullopt, &group_memory_);
    const auto& in = blank_job_.graph.in;
    return group_.emplace(context, A_, in.tiles.count == 0 ? in.list : decltype(A_){});
  }

  void run_each(const Exec& exec, const SearchOperands<Ordinal>& io) const {
    // With fewer searches or more levels, a word of bits shares too little.
    constexpr Index least_shared = is_host<Exec> ? 4 : 8;
    constexpr Index most_shared_levels = 40;
    const auto count = [&](const Progress& result) {
      *io.reached += result.visited.vertices;
      *io.level_count = max(*io.level_count, result.levels);
    };
    bool shares = features_.level_count <= most_shared_levels;
    for (Index first = 0; first < io.levels.cols; first += each::most_searches) {
      DenseArray<const Ordinal> sources = io.sources.listed;
      DenseArray<Ordinal> levels = io.levels;
      sources.data += first * sources.row_stride;
      levels.data += first * levels.col_stride;
      sources.rows = levels.cols = min<Index>(levels.cols - first, each::most_searches);
      if (shares && sources.rows >= least_shared) {
        if (const auto result = group(exec).search(exec, sources, levels)) {
          count(*result);
          continue;
        }
        shares = false;
      }
      Job job = blank_job_;
      for (Index i = 0; i < sources.rows; ++i) {
        job.sources.listed = {sources.data + i * sources.row_stride, 1, 1, 1, 0};
        job.levels = {levels.data + i * levels.col_stride, levels.rows, 1, levels.row_stride, 0};
        count(search(exec, job));
      }
    }
    fence(exec, each::label);
  }

  Progress search(const Exec& exec, const Job& job) const {
    return kernels_.visit([&](const auto& chosen) { return chosen.search(exec, job); });
  }

  DenseArray<Ordinal> temporary_levels(Context<Exec>& context) const {
    return {context.template temporary<Ordinal>(A_.rows), A_.rows, 1, 1, 0};
  }

  CsrPattern<Ordinal, Offset> A_;
  const DeviceProfile* profile_;
  Backend backend_;
  BackendChoice<Exec, TunedKernels, GenericKernels> kernels_;
  Features features_;
  Job blank_job_ = {};  // with no operands
  Index probed_source_ = 0;
  // For run_each, from its first call on. A plan serves one call at a time.
  mutable PlanMemory group_memory_;
  mutable std::optional<each::Group<Exec, Ordinal, Offset>> group_;
};

}  // namespace quintet::detail::bfs
