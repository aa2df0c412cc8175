#include "reliability/cases.hpp"

#include <quintet/error.hpp>
#include <random>

#include "bfs/targets.hpp"
#include "conv/problems.hpp"
#include "gauss_seidel/targets.hpp"
#include "ilu/targets.hpp"
#include "spgemm/factors.hpp"
#include "spmspv/targets.hpp"
#include "spmv/targets.hpp"
#include "sptrsv/targets.hpp"
#include "sptrsv/triangles.hpp"

namespace quintet::test {
namespace {

using detail::concat;
using Size = std::int64_t;

template <class AnyTarget>
std::vector<AnyTarget> on_space(std::vector<AnyTarget> targets, const std::string& space) {
  std::erase_if(targets, [&](const AnyTarget& target) { return !target.name.starts_with(space); });
  return targets;
}

template <class Options>
Options with(Options options, const Workspace& workspace) {
  options.workspace = workspace;
  return options;
}

Case spmv_case(const Target& target, const Problem& problem, const SpmvOptions& options,
               Route route) {
  return {concat("spmv on ", target.name, ", ", to_string(options.algorithm)),
          [=](const Workspace& workspace) {
            return target.agrees(problem, with(options, workspace), route);
          }};
}

/// For the families whose targets take a list of configurations.
template <class AnyTarget, class AnyProblem, class Options>
Case listed_case(const char* family, const AnyTarget& target, const AnyProblem& problem,
                 const Options& options, Route route) {
  return {concat(family, " on ", target.name, ", ", name_of(options)),
          [=](const Workspace& workspace) {
            return target.agrees(problem, std::vector{with(options, workspace)}, route);
          }};
}

Case spgemm_case(const ProductTarget& target, const Factors& factors, const SpgemmOptions& options,
                 Route route) {
  return {concat("spgemm on ", target.name, ", ", name_of(options)),
          [=, typed = target.typed(factors)](const Workspace& workspace) {
            return target.gives(typed, reference::spgemm(typed.A, typed.B),
                                std::vector{with(options, workspace)}, route);
          }};
}

Case transpose_case(const ProductTarget& target, const HostMatrix& A, bool conjugate,
                    Backend backend, Route route) {
  return {concat("transpose on ", target.name, ", ", to_string(backend)),
          [=, typed = target.typed({A, {}}).A](const Workspace& /*workspace*/) {
            const HostMatrix T = reference::transposed(typed, conjugate);
            reference::ExpectedProduct expected = {T, {}};
            // Only the conversion to the target's type rounds.
            for (Size k = 0; k < T.nnz(); ++k) expected.slack.push_back(std::abs(T.values[k]));
            const std::string difference = expected.first_difference(
                target.transpose(typed, conjugate, backend, route), target.epsilon);
            return ::testing::AssertionResult(difference.empty()) << difference;
          }};
}

Case conv_case(const ConvTarget& target, const ConvProblem& problem, const ConvOptions& options) {
  return {concat("conv on ", target.name, ", ", name_of(options)), [=](const Workspace& workspace) {
            ConvProblem lent = problem;
            lent.map.geometry.workspace = workspace;
            return target.agrees(lent, {with(options, workspace)});
          }};
}

Case map_case(const ConvTarget& target, const MapProblem& map) {
  return {"map on " + target.name, [=](const Workspace& workspace) {
            MapProblem lent = map;
            lent.geometry.workspace = workspace;
            return target.agrees(lent, 1);
          }};
}

Case voxel_case(const ConvTarget& target, const PointProblem& problem) {
  return {"voxelize on " + target.name,
          [=](const Workspace& /*workspace*/) { return target.agrees(problem); }};
}

class RandomCases {
 public:
  RandomCases(std::string space, std::uint64_t seed) : space_(std::move(space)), impl_(seed) {}

  Case spmv() {
    const Target target = target_of(all_targets());
    HostMatrix A = matrix();
    const Op op = one_of(all_ops);
    const int vectors = 1 + static_cast<int>(below(5));
    Problem problem = target.problem(std::move(A), op, vectors, impl_());
    problem.placement = static_cast<Placement>(below(3));
    if (one_in(3)) problem.beta = static_cast<double>(below(2));
    SpmvOptions options = one_of(target.configurations(true));
    options.deterministic = one_in(2);
    return spmv_case(target, problem, options, one_of(all_routes));
  }

  Case sptrsv() {
    const SolveTarget target = target_of(solve_targets());
    HostMatrix A = one_in(awkward_odds) ? one_of(awkward_triangles()).A : random_triangles(impl_());
    SolveProblem problem =
        target.problem(std::move(A), Triangle::lower, Op::none, one_in(4) ? 3 : 1);
    problem.triangle = one_of(both_triangles);
    problem.op = one_of(all_ops);
    problem.placement = static_cast<Placement>(below(3));
    problem.is_in_place = one_in(4);
    if (one_in(4)) problem.storage = Storage::float32;
    const SptrsvOptions options = one_of(solve_configurations(target.backends));
    return listed_case("sptrsv", target, problem, options, one_of(all_routes));
  }

  Case ilu() {
    const IluTarget target = target_of(ilu_targets());
    HostMatrix A = one_in(awkward_odds) ? one_of(blocked_triangles()).A : random_triangles(impl_());
    const Factorization factorization = one_of(both_factorizations);
    IluProblem problem = target.problem(std::move(A), factorization, one_in(4) ? 3 : 1);
    problem.shift = static_cast<double>(below(2));
    if (one_in(4)) problem.storage = Storage::float32;
    problem.placement = one_of(all_placements);
    problem.is_in_place = one_in(4);
    const IluOptions options = one_of(target.configurations());
    return listed_case("ilu", target, problem, options,
                       one_in(2) ? Route::plan : Route::updated_plan);
  }

  Case gauss_seidel() {
    const SweepTarget target = target_of(sweep_targets());
    const HostMatrix A =
        one_in(awkward_odds) ? one_of(blocked_triangles()).A : random_triangles(impl_());
    HostMatrix wide = with_ghosts(A, one_in(2) ? 0 : below(100));
    SweepProblem problem = target.problem(std::move(wide), Sweep::forward, 1, one_in(4) ? 3 : 1);
    problem.sweep = one_of(all_sweeps);
    problem.omega = one_of(std::array{1.0, 0.75, 1.25});
    problem.placement = one_of(all_placements);
    const GaussSeidelOptions options = one_of(target.configurations());
    return listed_case("gauss_seidel", target, problem, options,
                       one_in(2) ? Route::plan : Route::updated_plan);
  }

  Case spgemm() {
    const ProductTarget target = target_of(product_targets());
    const Factors factors = random_factors(impl_());
    const SpgemmOptions options = one_of(product_configurations(target.backends));
    return spgemm_case(target, factors, options, one_of(all_routes));
  }

  Case transpose() {
    const ProductTarget target = target_of(product_targets());
    const HostMatrix A = matrix();
    const bool conjugate = one_in(2);
    const Backend backend = one_of(target.backends);
    return transpose_case(target, A, conjugate, backend, one_of(all_routes));
  }

  Case spmspv() {
    const SparseTarget target = target_of(sparse_targets());
    HostMatrix A = matrix();
    const double density = 1.0 / static_cast<double>(1 << below(12));
    SparseProblem problem = target.problem(std::move(A), {density}, one_of(all_ops));
    problem.semiring = one_of(semirings_of(target));
    if (const Size length = problem.xs[0].length; length > 0) {
      const Size size = below(100);
      problem.xs.push_back(jumbled_vector(length, size, target.is_complex, impl_()));
    }
    const Size rows = problem.op == Op::none ? problem.A.rows : problem.A.cols;
    if (one_in(2)) problem.allowed = random_mask(rows, impl_());
    problem.is_complemented = one_in(2);
    SpmspvOptions options = one_of(sparse_configurations(target.backends));
    options.deterministic = one_in(3);
    return listed_case("spmspv", target, problem, options, one_of(all_routes));
  }

  Case bfs() {
    const SearchTarget target = target_of(search_targets());
    SearchProblem problem = random_search(impl_());
    if (one_in(3)) {
      problem = {squared(matrix()), {{}}};
      if (problem.A.rows > 0) problem.sources.push_back({below(problem.A.rows)});
    }
    BfsOptions options = one_of(search_configurations(target.backends));
    options.deterministic = one_in(3);
    problem.has_parents = options.deterministic || one_in(2);
    return listed_case("bfs", target, problem, options, one_in(2) ? Route::plan : Route::one_shot);
  }

  Case conv() {
    const ConvTarget target = target_of(conv_targets());
    const ConvProblem problem = random_problem(target, impl_());
    if (one_in(8)) return map_case(target, problem.map);
    if (one_in(7)) return voxel_case(target, random_points(target, impl_()));
    ConvOptions options = {.algorithm = one_of(conv_algorithms)};
    if (one_in(4)) options.algorithm = ConvAlgorithm::automatic;
    options.gather_tile = one_of(std::array{0, 1, 2, 4, 8});
    options.scatter_tile = one_of(std::array{0, 1, 2, 4, 8});
    options.block_rows = one_of(std::array{0, 64, 128, 256});
    if (one_in(2)) options.padding_percent = static_cast<int>(below(300));
    return conv_case(target, problem, options);
  }

  Case any() {
    using Self = RandomCases;
    if (one_in(25)) return transpose();
    if (one_in(6)) return one_in(2) ? ilu() : gauss_seidel();
    const auto family = one_of(std::array{&Self::spmv, &Self::sptrsv, &Self::spgemm, &Self::spmspv,
                                          &Self::bfs, &Self::conv});
    return (this->*family)();
  }

 private:
  static constexpr Size awkward_odds = 10;

  Size below(Size end) { return static_cast<Size>(impl_() % end); }
  bool one_in(Size odds) { return below(odds) == 0; }

  template <class Choices>
  typename Choices::value_type one_of(const Choices& choices) {
    return choices[below(std::ssize(choices))];
  }

  template <class AnyTarget>
  AnyTarget target_of(std::vector<AnyTarget> targets) {
    return one_of(on_space(std::move(targets), space_));
  }

  /// Now and then one that takes many blocks of a GPU.
  HostMatrix matrix() {
    if (one_in(awkward_odds)) return one_of(awkward_matrices()).A;
    if (!one_in(50)) return random_matrix(impl_());
    const std::array recipes = {concat("rmat:", 10 + below(4), ":8"),
                                concat("grid2d5:", 30 + below(100)),
                                concat("mixed:", 8 + below(8))};
    const std::string recipe = one_of(recipes);
    return generate_matrix(recipe, impl_());
  }

  std::string space_;
  std::mt19937_64 impl_;
};

}  // namespace

Case random_case(const std::string& space, std::uint64_t seed) {
  return RandomCases(space, seed).any();
}

std::vector<Case> cases_of_every_algorithm(const std::string& space) {
  const HostMatrix A = generate_matrix("mixed:4");
  const Target products = on_space(all_targets(), space).front();
  const SolveTarget solves = on_space(solve_targets(), space).front();
  const ProductTarget matrix_products = on_space(product_targets(), space).front();
  const SparseTarget sparse_products = on_space(sparse_targets(), space).front();
  const SearchTarget searches = on_space(search_targets(), space).front();
  const std::vector<Backend>& backends = products.backends;

  // Transposed, since that builds all that a plain call does and more.
  const Problem product = products.problem(A, Op::transpose);
  const SolveProblem solve =
      solves.problem(generate_matrix("grid2d5:9"), Triangle::lower, Op::transpose);
  SparseProblem sparse_product = sparse_products.problem(A, {1}, Op::transpose);
  sparse_product.xs.push_back(jumbled_vector(A.rows, 20, sparse_products.is_complex, 1));
  const SearchProblem search = {squared(A), {{0}}};

  std::vector<Case> all;
  for (const Route route : {Route::one_shot, Route::plan}) {
    for (const SpmvOptions& options : products.configurations()) {
      all.push_back(spmv_case(products, product, options, route));
    }
    for (const SptrsvOptions& options : solve_configurations(backends)) {
      all.push_back(listed_case("sptrsv", solves, solve, options, route));
    }
    for (const SpgemmOptions& options : product_configurations(backends)) {
      all.push_back(spgemm_case(matrix_products, {A, reference::transposed(A)}, options, route));
    }
    for (const SpmspvOptions& options : sparse_configurations(backends)) {
      all.push_back(listed_case("spmspv", sparse_products, sparse_product, options, route));
    }
    for (const BfsOptions& options : search_configurations(backends)) {
      all.push_back(listed_case("bfs", searches, search, options, route));
    }
    for (const Backend backend : backends) {
      all.push_back(transpose_case(matrix_products, A, false, backend, route));
    }
  }
  const IluTarget factorisations = on_space(ilu_targets(), space).front();
  const HostMatrix unsorted = jumbled(generate_matrix("grid2d5:6"), 1);
  int turn = 0;
  for (const IluOptions& options : factorisations.configurations()) {
    const IluProblem problem = factorisations.problem(unsorted, both_factorizations[turn++ % 2]);
    all.push_back(listed_case("ilu", factorisations, problem, options, Route::plan));
  }
  const SweepTarget sweeps = on_space(sweep_targets(), space).front();
  for (const GaussSeidelOptions& options : sweeps.configurations()) {
    const SweepProblem problem = sweeps.problem(with_ghosts(unsorted, 3), Sweep::symmetric);
    all.push_back(listed_case("gauss_seidel", sweeps, problem, options, Route::plan));
  }
  for (const Backend backend : backends) {
    all.push_back(
        spmv_case(products, product, {.backend = backend, .autotune = true}, Route::plan));
  }
  for (const ConvTarget& target : on_space(map_targets(), space)) {
    const ConvProblem layer = target.problem({random_voxels(200), {.stride = 2}}, 3, 8);
    for (const ConvOptions& options : forced_algorithms()) {
      all.push_back(conv_case(target, layer, options));
    }
    all.push_back(conv_case(target, layer, {.autotune = true}));
    all.push_back(map_case(target, layer.map));
    all.push_back(voxel_case(target, random_points(target, 0)));
  }
  return all;
}

}  // namespace quintet::test
