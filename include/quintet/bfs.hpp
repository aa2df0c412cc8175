// Breadth-first search of the directed graph that has an edge from i to j where A(i, j) is stored.
//
// `sources` is a vertex, or a View of vertices that all have level 0. `levels` and `parents` are
// Views of rank 1 with an element for each vertex, which is -1 where the search does not reach. A
// source is its own parent. Every search waits for `exec`.
#pragma once

#include <concepts>
#include <memory>
#include <quintet/bfs_options.hpp>
#include <quintet/detail/matrix_plan_impl.hpp>
#include <quintet/detail/sparse_arrays.hpp>
#include <quintet/graph.hpp>
#include <quintet/report.hpp>

namespace quintet {

/// How far a search went.
struct BfsResult {
  std::int64_t reached = 0;  ///< vertices, the sources included
  std::int64_t levels = 0;   ///< one more than the greatest level
};

namespace detail {

template <class Exec, class Ordinal, class Offset>
void bfs_once(const Exec& exec, const GraphArrays<Ordinal, Offset>& A,
              const SearchOperands<Ordinal>& vectors, const BfsOptions& options);

struct NoParents {};

template <class T>
concept SourceOrSources = std::integral<T> || DenseView<T>;

template <class T>
concept ParentsOrNone = std::is_same_v<T, NoParents> || DenseView<T>;

/// `Ordinal` is the matrix's canonical type, const for an input.
template <class Exec, class Ordinal, int Rank = 1, class View>
DenseArray<Ordinal> canonical_vertices(const View& view) {
  using Own = typename View::value_type;
  static_assert(rank_of<View> == Rank && is_index<Own> && sizeof(Own) == sizeof(Ordinal),
                "quintet: sources, levels and parents are Views of rank 1, of integers of the size "
                "of the matrix's columns, and run_each's levels are of rank 2");
  static_assert(std::is_const_v<Ordinal> || (std::is_signed_v<Own> && !std::is_const_v<Own>),
                "quintet: levels and parents must be signed, and cannot be a View of const");
  static_assert(require_reachable<Exec, View>());
  return {reinterpret_cast<Ordinal*>(view.data()), static_cast<Index>(view.extent(0)),
          Rank == 1 ? 1 : static_cast<Index>(view.extent(Rank - 1)),
          static_cast<Index>(view.stride(0)),
          static_cast<Index>((Rank - 1) * view.stride(Rank - 1))};
}

/// Calls search(operands), and returns what it found.
template <class Exec, class Ordinal, class S, class Levels, class Parents, class Search>
BfsResult with_search_operands(const S& sources, const Levels& levels, const Parents& parents,
                               const Search& search) {
  BfsResult result;
  SearchOperands<Ordinal> operands = {
      {}, canonical_vertices<Exec, Ordinal>(levels), {}, &result.reached, &result.levels};
  if constexpr (DenseView<S>) {
    operands.sources.listed = canonical_vertices<Exec, const Ordinal>(sources);
  } else {
    operands.sources.source = static_cast<Index>(sources);
  }
  if constexpr (DenseView<Parents>) operands.parents = canonical_vertices<Exec, Ordinal>(parents);
  search(operands);
  return result;
}

}  // namespace detail

/// A graph analysed and converted for repeated searches. Movable, not copyable.
///
/// The plan keeps A's Views alive, and its pattern must not change. A's values are never read, and
/// may be of any type. A plan serves one call at a time.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Ordinal, Offset the types of A's columns and row offsets
template <class Exec, class Ordinal = int, class Offset = int>
class BfsPlan {
  static_assert(detail::require_compiled_pattern<Exec, Ordinal, Offset>());
  using Vertex = detail::CanonicalIndex<Ordinal>;
  using Graph = detail::GraphArrays<Vertex, detail::CanonicalIndex<Offset>>;

 public:
  /// An empty plan, to be assigned later.
  BfsPlan() = default;

  /// Checks A's structure, searches it once, and chooses an algorithm.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] A a square matrix, of which only the pattern is read
  /// \param options how the algorithm is chosen
  template <SparsePattern Matrix>
  BfsPlan(const Exec& exec, const Matrix& A, const BfsOptions& options = {})
      : impl_(exec, Graph{detail::canonical_pattern<Exec>(A)}, std::make_shared<const Matrix>(A),
              options) {}

  /// Searches. Does not allocate. A source that is no vertex throws before anything is written.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] sources a vertex, or a View of vertices
  /// \param[out] levels each vertex's distance from the nearest source, or -1
  /// \param[out] parents each vertex's predecessor on a shortest path, or -1; may be left out
  /// \return the numbers of vertices reached and of levels
  template <detail::SourceOrSources S, DenseView Levels,
            detail::ParentsOrNone Parents = detail::NoParents>
  BfsResult run(const Exec& exec, const S& sources, const Levels& levels,
                const Parents& parents = {}) const {
    return detail::with_search_operands<Exec, Vertex>(
        sources, levels, parents, [&](const auto& vectors) { impl_.run(exec, Op::none, vectors); });
  }

  /// A search from each source. On a graph of few levels, 64 at a time share their reads of the
  /// edges, for which the first such call allocates 72 bytes a vertex.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] sources a View of vertices
  /// \param[out] levels a View of rank 2, with a row for each vertex and a column for each source
  /// \return the vertices reached, summed over the searches, and the most levels that any has
  template <DenseView Sources, DenseView Levels>
  BfsResult run_each(const Exec& exec, const Sources& sources, const Levels& levels) const {
    BfsResult result;
    impl_.run(exec, Op::none,
              {.sources = {0, detail::canonical_vertices<Exec, const Vertex>(sources)},
               .levels = detail::canonical_vertices<Exec, Vertex, 2>(levels),
               .parents = {},
               .reached = &result.reached,
               .level_count = &result.levels,
               .is_each = true});
    return result;
  }

  /// Throws StructureError if the graph has changed in place. It compares the whole graph, where a
  /// search compares a sample.
  ///
  /// \param exec the instance that does the work, for which it waits
  void check(const Exec& exec) const { impl_.check(exec); }

  /// Throws unless a matrix has the pattern that the plan was built for.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] A the matrix
  template <SparsePattern Matrix>
  void validate(const Exec& exec, const Matrix& A) const {
    impl_.validate(exec, Graph{detail::canonical_pattern<Exec>(A)});
  }

  /// What the plan chose and why. Its times are for the search that it made itself.
  Report report() const { return impl_.report(Op::none); }

 private:
  detail::MatrixPlanImpl<BfsOptions, detail::SearchOperands<Vertex>, Exec, Graph> impl_;
};

// As constrained as the constructor, whose own guide would otherwise win with the default indices.
template <class Exec, SparsePattern Matrix>
BfsPlan(const Exec&, const Matrix&, const BfsOptions& = {})
    -> BfsPlan<Exec, detail::OrdinalOf<Matrix>, detail::OffsetOf<Matrix>>;

/// One search. Checks A's structure, and goes top-down unless the options force an algorithm.
/// Times nothing, whatever the options say.
///
/// \param exec the instance that does the work, for which it waits
/// \param[in] A a square matrix, of which only the pattern is read
/// \param[in] sources a vertex, or a View of vertices
/// \param[out] levels each vertex's distance from the nearest source, or -1
/// \param[out] parents each vertex's predecessor on a shortest path, or -1
/// \param options any forced algorithm, and where temporaries come from
/// \return the numbers of vertices reached and of levels
template <ExecutionSpace Exec, SparsePattern Matrix, detail::SourceOrSources S, DenseView Levels,
          detail::ParentsOrNone Parents>
BfsResult bfs(const Exec& exec, const Matrix& A, const S& sources, const Levels& levels,
              const Parents& parents, const BfsOptions& options = {}) {
  using Vertex = detail::CanonicalIndex<detail::OrdinalOf<Matrix>>;
  using Graph = detail::GraphArrays<Vertex, detail::CanonicalIndex<detail::OffsetOf<Matrix>>>;
  return detail::with_search_operands<Exec, Vertex>(
      sources, levels, parents, [&](const auto& vectors) {
        detail::bfs_once(exec, Graph{detail::canonical_pattern<Exec>(A)}, vectors, options);
      });
}

/// One search, with no parents.
///
/// \param exec the instance that does the work, for which it waits
/// \param[in] A a square matrix, of which only the pattern is read
/// \param[in] sources a vertex, or a View of vertices
/// \param[out] levels each vertex's distance from the nearest source, or -1
/// \param options any forced algorithm, and where temporaries come from
/// \return the numbers of vertices reached and of levels
template <ExecutionSpace Exec, SparsePattern Matrix, detail::SourceOrSources S, DenseView Levels>
BfsResult bfs(const Exec& exec, const Matrix& A, const S& sources, const Levels& levels,
              const BfsOptions& options = {}) {
  return bfs(exec, A, sources, levels, detail::NoParents(), options);
}

}  // namespace quintet
