#include "spmv.hpp"

#include <quintet/spmv.hpp>

#include "reference/spmv.hpp"

namespace quintet::perf {
namespace {

Implementation planned_spmv(const std::string& name, SpmvOptions options) {
  options.expected_calls = many_calls;
  return {name, [options](const auto& problem) {
            const Exec exec;
            return call_with(SpmvPlan(exec, problem.A, options), [=](const auto& plan) {
              plan.apply(exec, 1, problem.in, 0, problem.out);
            });
          }};
}

Implementation one_shot_spmv() {
  return {"quintet_one_shot", [](const auto& problem) -> Call {
            return [problem, exec = Exec(), options = SpmvOptions{.workspace = Workspace()}] {
              spmv(exec, 1, problem.A, problem.in, 0, problem.out, options);
            };
          }};
}

/// Every candidate with all its parameters forced, against which the model's choice is judged.
void add_forced_candidates(std::vector<Implementation>& all) {
  using enum SpmvAlgorithm;
  for (const int block : is_gpu ? std::vector{128, 256, 512} : std::vector{0}) {
    const auto add = [&](const std::string& variant, SpmvOptions options) {
      options.block_threads = block;
      all.push_back(planned_spmv(detail::concat("quintet_", to_string(options.algorithm), variant,
                                                is_gpu ? "_b" + std::to_string(block) : ""),
                                 options));
    };
    for (const bool one_launch : {true, false}) {
      const char* variant = one_launch ? "_joined" : "_apart";
      add(variant, {.algorithm = merge_path, .one_launch = one_launch});
      add(variant, {.algorithm = partitioned, .one_launch = one_launch});
    }
    add("_unsorted", {.algorithm = sliced_ell, .sort_window = 1});
    add("_sorted", {.algorithm = sliced_ell, .sort_window = 512});
    for (const int panels : {2, 4})
      add(detail::concat('_', panels), {.algorithm = column_panels, .panels = panels});
    if (!is_gpu) continue;
    for (int lanes = 1; lanes <= 32; lanes *= 2) {
      add(detail::concat('_', lanes), {.algorithm = csr_vector, .lanes_per_row = lanes});
    }
    for (const SpmvAlgorithm padded : {ell, hyb}) add("", {.algorithm = padded});
  }
}

Check spmv_check(const HostMatrix& A, const HostArray& x) {
  return [expected = reference::spmv(Op::none, 1, A, x)](const HostArray& y) {
    return expected.first_difference(y);
  };
}

}  // namespace

Operation spmv_operation() {
  std::vector all = {planned_spmv("quintet", {}),
                     planned_spmv("quintet_generic", {.backend = Backend::generic}),
                     planned_spmv("quintet_autotune", {.autotune = true}), one_shot_spmv()};
  all.front().times_plan = true;
  for (const SpmvAlgorithm algorithm : spmv_algorithms) {
    const std::string name(to_string(algorithm));
    all.push_back(planned_spmv("quintet_" + name, {.algorithm = algorithm}));
    if (is_gpu) {
      all.push_back(planned_spmv("quintet_generic_" + name,
                                 {.algorithm = algorithm, .backend = Backend::generic}));
    }
  }
  add_forced_candidates(all);
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_products(all);
#endif
#ifdef QUINTET_HAS_KOKKOS_KERNELS
  add_kokkos_kernels_products(all);
#endif
  return {"spmv", nullptr, spmv_check, all};
}

}  // namespace quintet::perf
