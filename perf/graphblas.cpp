// SuiteSparse:GraphBLAS on the host, with its own OpenMP threads.
#include <quintet/error.hpp>
#include <utility>

#include "bfs.hpp"
#include "spmspv.hpp"

extern "C" {
#include <GraphBLAS.h>
}

namespace quintet::perf {
namespace {

using GrbMatrix = std::shared_ptr<std::remove_pointer_t<GrB_Matrix>>;
using Vector = std::shared_ptr<std::remove_pointer_t<GrB_Vector>>;
using Indices = std::vector<GrB_Index>;

void check(GrB_Info status) {
  if (status != GrB_SUCCESS) throw Error("GraphBLAS failed with status ", static_cast<int>(status));
}

GrbMatrix make_matrix(const HostMatrix& A, GxB_Format_Value format) {
  static const GrB_Info started = GrB_init(GrB_NONBLOCKING);
  check(started);
  const Indices offsets(A.row_offsets.begin(), A.row_offsets.end());
  Indices rows;
  for (std::int64_t row = 0; row < A.rows; ++row) rows.resize(offsets[row + 1], row);
  const Indices columns(A.columns.begin(), A.columns.end());
  GrB_Matrix matrix = nullptr;
  check(GrB_Matrix_new(&matrix, GrB_FP64, A.rows, A.cols));
  GrbMatrix kept(matrix, [](GrB_Matrix own) { GrB_Matrix_free(&own); });
  check(GxB_Matrix_Option_set(matrix, GxB_FORMAT, format));
  check(GrB_Matrix_build_FP64(matrix, rows.data(), columns.data(), A.values.parts.data(),
                              rows.size(), GrB_PLUS_FP64));
  check(GrB_Matrix_wait(matrix, GrB_MATERIALIZE));
  return kept;
}

Vector make_vector(GrB_Type type, GrB_Index length) {
  GrB_Vector vector = nullptr;
  check(GrB_Vector_new(&vector, type, length));
  return {vector, [](GrB_Vector own) { GrB_Vector_free(&own); }};
}

GrB_Index size_of(const Vector& vector) {
  GrB_Index size = 0;
  check(GrB_Vector_nvals(&size, vector.get()));
  return size;
}

HostSparseVector entries_of(const Vector& vector, std::int64_t length) {
  GrB_Index size = size_of(vector);
  Indices indices(size + 1);  // never null
  std::vector<double> values(size + 1);
  check(GrB_Vector_extractTuples_FP64(indices.data(), values.data(), &size, vector.get()));
  return {
      length, {indices.begin(), indices.end() - 1}, {false, {values.begin(), values.end() - 1}}};
}

/// It pushes a matrix that is stored by columns, and pulls one that is stored by rows.
Call product(const Problem<double>& problem, const Density& density, GxB_Format_Value format) {
  const HostMatrix& host_A = *problem.host_A;
  const SparseProblem& own = sparse_problem(problem, density);
  const GrbMatrix A = problem.once(detail::concat("graphblas ", format),
                                   [&] { return make_matrix(host_A, format); });
  const Vector x = make_vector(GrB_FP64, host_A.cols);
  const Vector y = make_vector(GrB_FP64, host_A.rows);
  const Indices indices(own.x.indices.begin(), own.x.indices.end());
  check(GrB_Vector_build_FP64(x.get(), indices.data(), own.x.values.parts.data(), indices.size(),
                              GrB_PLUS_FP64));
  if (format == GxB_BY_ROW) {  // or each product would be looked for in x's indices
    check(GxB_Vector_Option_set(x.get(), GxB_SPARSITY_CONTROL, GxB_BITMAP + GxB_FULL));
  }
  keep_check(
      [y, &own] { return own.expected.first_difference(entries_of(y, own.expected.y.length)); });
  return [=] {
    check(GrB_mxv(y.get(), nullptr, nullptr, GrB_PLUS_TIMES_SEMIRING_FP64, A.get(), x.get(),
                  nullptr));
    check(GrB_Vector_wait(y.get(), GrB_MATERIALIZE));
  };
}

/// The masked products of a level-synchronous search of an undirected graph.
class Searcher {
 public:
  Searcher(const HostMatrix& A, bool may_pull)
      : vertices_(A.rows),
        edges_(A.nnz()),
        may_pull_(may_pull),
        A_(make_matrix(A, GxB_BY_ROW)),
        degrees_(make_vector(GrB_INT64, A.rows)),
        some_degrees_(make_vector(GrB_INT64, A.rows)),
        frontier_(make_vector(GrB_BOOL, A.rows)),
        levels_(make_vector(GrB_INT32, A.rows)) {
    // Every value is 1.
    check(GrB_Matrix_reduce_Monoid(degrees_.get(), nullptr, nullptr, GrB_PLUS_MONOID_INT64,
                                   A_.get(), nullptr));
  }

  void search(std::int64_t source) const {
    // Beamer's rule, with the constants that suit GraphBLAS.
    constexpr std::int64_t edge_ratio = 8;
    constexpr GrB_Index vertex_ratio = 512;
    GrB_Vector frontier = frontier_.get();
    check(GrB_Vector_clear(levels_.get()));
    check(GrB_Vector_clear(frontier));
    check(GrB_Vector_setElement_BOOL(frontier, true, source));
    std::int64_t unexplored = edges_;
    bool pulls = false;
    GrB_Index before = 0;
    GrB_Index size = 1;
    for (int level = 0; size > 0; ++level) {
      check(GrB_Vector_assign_INT32(levels_.get(), frontier, nullptr, level, GrB_ALL, vertices_,
                                    GrB_DESC_S));
      // An assignment to an empty vector leaves it sparse, and each level would then merge it all.
      check(GxB_Vector_Option_set(levels_.get(), GxB_SPARSITY_CONTROL, GxB_BITMAP));
      if (pulls) {
        pulls = size >= before || size > vertices_ / vertex_ratio;
      } else if (may_pull_) {
        const std::int64_t leaving = frontier_edges();
        unexplored -= leaving;
        pulls = size > before && leaving > unexplored / edge_ratio;
      }
      check(GxB_Vector_Option_set(frontier, GxB_SPARSITY_CONTROL, pulls ? GxB_BITMAP : GxB_SPARSE));
      check(pulls ? GrB_mxv(frontier, levels_.get(), nullptr, GxB_ANY_PAIR_BOOL, A_.get(), frontier,
                            GrB_DESC_RSC)
                  : GrB_vxm(frontier, levels_.get(), nullptr, GxB_ANY_PAIR_BOOL, frontier, A_.get(),
                            GrB_DESC_RSC));
      before = std::exchange(size, size_of(frontier_));
    }
  }

  reference::Vertices levels() const {
    const HostSparseVector found = entries_of(levels_, static_cast<std::int64_t>(vertices_));
    reference::Vertices all(vertices_, -1);
    for (std::int64_t i = 0; i < found.size(); ++i) {
      all[found.indices[i]] = static_cast<std::int64_t>(found.values.parts[i]);
    }
    return all;
  }

 private:
  std::int64_t frontier_edges() const {
    check(GrB_Vector_assign(some_degrees_.get(), frontier_.get(), nullptr, degrees_.get(), GrB_ALL,
                            vertices_, GrB_DESC_RS));
    std::int64_t sum = 0;
    check(GrB_Vector_reduce_INT64(&sum, nullptr, GrB_PLUS_MONOID_INT64, some_degrees_.get(),
                                  nullptr));
    return sum;
  }

  GrB_Index vertices_;
  std::int64_t edges_;
  bool may_pull_;
  GrbMatrix A_;
  Vector degrees_;
  Vector some_degrees_;
  Vector frontier_;
  Vector levels_;
};

}  // namespace

void add_graphblas_products(std::vector<Implementation>& all, const Density& density) {
  for (const GxB_Format_Value format : {GxB_BY_COL, GxB_BY_ROW}) {
    all.emplace_back(
        format == GxB_BY_COL ? "graphblas_push" : "graphblas_pull",
        [=](const Problem<double>& problem) { return product(problem, density, format); });
  }
}

void add_graphblas_searches(std::vector<Implementation>& all) {
  for (const bool may_pull : {false, true}) {
    all.emplace_back(may_pull ? "graphblas_push_pull" : "graphblas_push",
                     [=](const Problem<double>& problem) {
                       const Searcher searcher(*problem.host_A, may_pull);
                       return call_searches(
                           problem, [=](std::int64_t source) { searcher.search(source); },
                           [=] { return searcher.levels(); });
                     });
  }
}

}  // namespace quintet::perf
