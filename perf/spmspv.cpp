#include "spmspv.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <quintet/io.hpp>
#include <quintet/spmspv.hpp>

#include "reference/bfs.hpp"
#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

constexpr auto densities = std::to_array<Density>({{"_1e-4", 1e-4},
                                                   {"_1e-3", 1e-3},
                                                   {"_1e-2", 1e-2},
                                                   {"_1e-1", 1e-1},
                                                   {"", 1},
                                                   {"_frontier", 0},
                                                   {"_runs", -0.1},
                                                   {"_half_runs", -0.5}});

/// With a share of 0, the widest level of a search. With a negative one, as many runs of 1,024.
std::vector<std::int64_t> clustered_indices(const HostMatrix& A, double share) {
  constexpr std::int64_t run = 1024;
  std::vector<std::int64_t> indices;
  if (share < 0 || A.rows != A.cols) {
    const auto period = share < 0 ? std::llround(-1 / share) : A.cols;
    for (std::int64_t i = 0; i < A.cols; ++i) {
      if (i / run % period == 0) indices.push_back(i);
    }
    return indices;
  }
  const auto search = reference::bfs(A, {A.columns.at(A.columns.size() / 2)});
  std::vector<std::int64_t> sizes(search.level_count);
  for (const std::int64_t level : search.levels) {
    if (level >= 0) ++sizes[level];
  }
  const auto widest = std::ranges::max_element(sizes) - sizes.begin();
  for (std::int64_t i = 0; i < A.cols; ++i) {
    if (search.levels[i] == widest) indices.push_back(i);
  }
  return indices;
}

SparseProblem make_problem(const HostMatrix& A, double share) {
  const auto size = static_cast<std::int64_t>(share * static_cast<double>(A.cols));
  SparseProblem made;
  made.x = reference::random_sparse_vector(A.cols, std::max<std::int64_t>(size, 1),
                                           A.values.is_complex, 1);
  if (share <= 0) {
    made.x.indices = clustered_indices(A, share);
    made.x.values = reference::random_values(made.x.size(), A.values.is_complex, 1);
  }
  made.expected = reference::spmspv(Op::none, Semiring::plus_times, A, made.x);
  std::vector<char> is_in_x(A.cols);
  for (const std::int64_t index : made.x.indices) is_in_x[index] = 1;
  for (const std::int64_t column : A.columns) made.products += is_in_x[column];
  return made;
}

template <class Scalar>
Call prepare_spmspv(const Problem<Scalar>& problem, const SpmspvOptions& options,
                    const Density& density, bool is_enqueued = false) {
  const Exec exec;
  const SparseProblem& own = sparse_problem(problem, density);
  auto x = to_device<Scalar>(exec, own.x);
  const auto y = std::make_shared<SparseVector<Scalar, Exec::memory_space>>(exec, problem.A.rows());
  SpmspvPlan plan(exec, problem.A, options);
  // A plan that is often given a full x makes an SpmvPlan.
  for (int i = 0; i < (density.share == 1 && is_gpu ? 64 : 1); ++i) plan.apply(exec, x, *y);
  if (is_enqueued) x.device_size(exec);
  keep_check([=, &own] { return own.expected.first_difference(to_host(exec, *y)); });
  return call_with(std::move(plan), [=](const auto& kept) {
    is_enqueued ? kept.enqueue(exec, x, *y) : kept.apply(exec, x, *y);
  });
}

}  // namespace

std::map<std::string, SparseProblem> sparse_problems(const HostMatrix& A) {
  std::map<std::string, std::future<SparseProblem>> making;
  for (const Density& density : densities) {
    making[density.variant] =
        std::async(std::launch::async, make_problem, std::cref(A), density.share);
  }
  std::map<std::string, SparseProblem> made;
  for (auto& [variant, future] : making) made[variant] = future.get();
  return made;
}

Operation spmspv_operation() {
  std::vector<Implementation> all;
  all.push_back(plan_alone([](const auto& problem) {
    const SpmspvOptions options = {.expected_calls = many_calls};
    return call_with(SpmspvPlan(Exec(), problem.A, options), [](const auto&) {});
  }));
  for (const Density& density : densities) {
    const std::size_t first = all.size();
    const auto add = [&](const std::string& name, SpmspvOptions options) {
      options.expected_calls = many_calls;
      all.emplace_back(
          name, [=](const auto& problem) { return prepare_spmspv(problem, options, density); });
    };
    add("quintet", {});
    add("quintet_deterministic", {.deterministic = true});
    if (is_gpu) add("quintet_generic", {.backend = Backend::generic});
    for (const SpmspvAlgorithm algorithm : spmspv_algorithms) {
      const std::string name(to_string(algorithm));
      add("quintet_" + name, {.algorithm = algorithm});
      if (is_gpu)
        add("quintet_generic_" + name, {.algorithm = algorithm, .backend = Backend::generic});
    }
#ifdef QUINTET_HAS_GRAPHBLAS
    add_graphblas_products(all, density);
#endif
    for (std::size_t i = first; i < all.size(); ++i) all[i].variant = density.variant;
    if (density.share <= 0 || density.share == 1) continue;
    all.emplace_back("quintet", [=](const auto& problem) {
      return prepare_spmspv(problem, {.expected_calls = many_calls}, density, true);
    });
    all.back().variant = std::string("_enqueue") + density.variant;
  }
  return {"spmspv", nullptr, nullptr, all};
}

}  // namespace quintet::perf
