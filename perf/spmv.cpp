#include "spmv.hpp"

#include <limits>
#include <numeric>
#include <quintet/spmv.hpp>
#include <quintet/transpose.hpp>

#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

Implementation planned_spmv(const std::string& name, SpmvOptions options) {
  options.expected_calls = many_calls;
  return {name, [options](const auto& problem) {
            const Exec exec;
            return call_with(SpmvPlan(exec, problem.A, options), [=](const auto& plan) {
              plan.apply(exec, 1, problem.in_block().view(), 0, problem.out_block().view());
            });
          }};
}

Implementation one_shot_spmv(const std::string& name, Backend backend, Op op = Op::none) {
  return {name, [=](const auto& problem) -> Call {
            const SpmvOptions options = {.backend = backend, .workspace = Workspace()};
            return [problem, op, exec = Exec(), options] {
              spmv(exec, op, 1, problem.A, problem.in_block().view(), 0, problem.out_block().view(),
                   options);
            };
          }};
}

Matrix<double> identity(std::int64_t rows) {
  HostMatrix A = {
      rows, rows, std::vector<std::int64_t>(rows + 1), {}, {false, std::vector(rows, 1.0)}};
  std::iota(A.row_offsets.begin(), A.row_offsets.end(), 0);
  A.columns.assign(A.row_offsets.begin(), A.row_offsets.end() - 1);
  return upload_matrix<double>(A);
}

/// Times step(plan, problem, zeros, ones), after which `out` is A * in, plus `in` if `adds_in`,
/// provided that it was zero before.
template <class Step>
Implementation fused_step(const std::string& name, bool adds_in, const Step& step) {
  return {name, [=](const Problem<double>& problem) {
            if (problem.A.rows() != problem.A.cols()) throw NotApplicable("it is not square");
            const Kokkos::View<double*> zeros("zeros", problem.A.rows());
            const Kokkos::View<double*> ones("ones", problem.A.rows());
            Kokkos::deep_copy(ones, 1.0);
            Call call = call_with(SpmvPlan(Exec(), problem.A, {.expected_calls = many_calls}),
                                  [=](const auto& plan) { step(plan, problem, zeros, ones); });
            keep_check([=] {
              Kokkos::deep_copy(problem.out, 0.0);
              call();
              std::vector terms = {Term<double>{{problem.A}, problem.in_block()}};
              if (adds_in)
                terms.push_back(Term<double>{{identity(problem.A.rows())}, problem.in_block()});
              return sum_difference(terms, problem.out_block());
            });
            return call;
          }};
}

void add_fused_steps(std::vector<Implementation>& all) {
  using Plan = SpmvPlan<Exec, double>;
  const Exec exec;
  all.push_back(
      fused_step("quintet_beta", false,
                 [exec](const Plan& plan, const Problem<double>& p, const Vector& /*zeros*/,
                        const Vector& /*ones*/) { plan.apply(exec, 1, p.in, 0.5, p.out); }));
  all.push_back(fused_step("quintet_dot", false,
                           [exec](const Plan& plan, const Problem<double>& p, const Vector& zeros,
                                  const Vector& /*ones*/) {
                             plan.apply_dot(exec, p.in, p.out, Kokkos::subview(zeros, 0));
                           }));
  all.push_back(fused_step(
      "quintet_relax", true,
      [exec](const Plan& plan, const Problem<double>& p, const Vector& zeros, const Vector& ones) {
        plan.relax(exec, zeros, ones, p.in, p.out, {.weight = -1});
      }));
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

/// Its results are checked on the device. `value_error` is as product_difference takes it.
Operation checked_product(const std::string& name, const std::vector<Implementation>& all,
                          double value_error = 0) {
  Operation operation = {name, nullptr, nullptr, all};
  operation.verify = [value_error](const auto& problem) {
    return product_difference(problem.A, problem.in_block(), problem.out_block(), value_error);
  };
  return operation;
}

std::vector<Implementation> on_both_backends(SpmvOptions options = {}) {
  const Implementation usual = planned_spmv("quintet", options);
  options.backend = Backend::generic;
  return {usual, planned_spmv("quintet_generic", options)};
}

/// A's pattern, with random values that depend on the unordered pair of indices.
Matrix<double> with_symmetric_values(const Matrix<double>& A) {
  if (A.rows() != A.cols()) throw NotApplicable("it is not square");
  const auto& offsets = A.row_offsets();
  const auto& columns = A.columns();
  const auto values = allocate<double>(A.nnz());
  Kokkos::parallel_for(
      "symmetric_values", Range(0, A.rows()), KOKKOS_LAMBDA(std::int64_t row) {
        for (int k = offsets(row); k < offsets(row + 1); ++k) {
          const std::int64_t col = columns(k);
          values(k) = random_number(row < col ? row << 32 | col : col << 32 | row);
        }
      });
  return {A.cols(), offsets, columns, values};
}

Operation symmetric_operation() {
  std::vector all = on_both_backends();
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_products(all);
#endif
  for (Implementation& one : all) one.times_plan = false;
  Operation operation = checked_product("spmv_symmetric", all);
  operation.derive = with_symmetric_values;
  return operation;
}

/// The largest blocks that A consists of.
reference::HostBlocks blocks_of(const HostMatrix& A) {
  for (int size = 6; size >= 2; --size) {
    if (auto blocks = reference::as_blocks(A, size)) return *std::move(blocks);
  }
  throw NotApplicable("the matrix does not consist of dense blocks");
}

auto upload_blocks(reference::HostBlocks blocks) {
  blocks.pattern.values.parts.resize(blocks.pattern.columns.size());
  const Matrix<double> pattern = upload_matrix<double>(blocks.pattern);
  const auto values = allocate<double>(std::ssize(blocks.values.parts));
  detail::upload(Exec(), values, [&](std::size_t k) { return blocks.values.parts[k]; });
  return BsrMatrix(blocks.size, pattern.cols(), pattern.row_offsets(), pattern.columns(), values);
}

Implementation block_spmv(const std::string& name, SpmvOptions options) {
  options.expected_calls = many_calls;
  return {name, [options](const Problem<double>& problem) {
            const Exec exec;
            const auto& A =
                problem.once("blocks", [&] { return upload_blocks(blocks_of(*problem.host_A)); });
            return call_with(SpmvPlan(exec, A, options), [=](const auto& plan) {
              plan.apply(exec, 1, problem.in, 0, problem.out);
            });
          }};
}

Operation block_operation() {
  std::vector all = {block_spmv("quintet", {}), block_spmv("quintet_in_place", {.memory_limit = 0}),
                     block_spmv("quintet_generic", {.backend = Backend::generic})};
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_products(all);
#endif
  for (Implementation& one : all) one.times_plan = false;
  Operation operation = checked_product("spmv_bsr", all);
  operation.adapt = [](const HostMatrix& A) {
    blocks_of(A);
    return A;
  };
  return operation;
}

Operation float_operation() {
  std::vector all = on_both_backends({.storage = Storage::float32});
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_mixed_products(all);
#endif
  return checked_product("spmv_float32", all, std::numeric_limits<float>::epsilon());
}

Operation one_shot_operation(Op op) {
  std::vector all = {one_shot_spmv("quintet", Backend::automatic, op),
                     one_shot_spmv("quintet_generic", Backend::generic, op)};
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_one_shots(all, op);
#endif
  if (op == Op::none) return checked_product("spmv_once", all);
  Operation operation = {"spmv_once_transposed", nullptr, nullptr, all};
  operation.verify = []<class Scalar>(const Problem<Scalar>& problem) {
    const auto& transposed =
        problem.once("transposed", [&] { return transpose(Exec(), problem.A); });
    return product_difference<Scalar>(transposed, problem.in_block(), problem.out_block());
  };
  operation.op = op;
  return operation;
}

Operation planned_operation() {
  std::vector all = on_both_backends();
  all.push_back(planned_spmv("quintet_autotune", {.autotune = true}));
  all.push_back(planned_spmv("quintet_unchecked", {.check_matrix = false}));
  all.push_back(one_shot_spmv("quintet_one_shot", Backend::automatic));
  add_fused_steps(all);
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
#ifdef QUINTET_HAS_MKL
  add_mkl_products(all);
#endif
  return checked_product("spmv", all);
}

}  // namespace

std::vector<Operation> spmv_operations() {
  return {planned_operation(),          float_operation(),
          one_shot_operation(Op::none), one_shot_operation(Op::transpose),
          symmetric_operation(),        block_operation()};
}

Operation spmm_operation(BlockShape shape) {
  std::vector all = on_both_backends();
  all.push_back(one_shot_spmv("quintet_one_shot", Backend::automatic));
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_block_products(all, shape);
#endif
#ifdef QUINTET_HAS_MKL
  add_mkl_block_products(all, shape);
#endif
  Operation operation = checked_product("spmm" + shape.suffix(), all);
  operation.shape = shape;
  return operation;
}

}  // namespace quintet::perf
