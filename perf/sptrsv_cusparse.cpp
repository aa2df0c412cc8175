// cuSPARSE's triangular solves, in every algorithm and format.
#include "sptrsv_cusparse.hpp"

#include "sptrsv.hpp"

namespace quintet::perf {
namespace {

std::shared_ptr<cusparseSpMatDescr> as_lower(cusparseSpMatDescr_t descriptor) {
  return as_triangle(descriptor, Triangle::lower, Diagonal::stored);
}

template <class Scalar>
Call sell_solve(const Problem<Scalar>& problem) {
  const Converted<Scalar> sliced = to_sell(problem.A);
  const CusparseSolve<Scalar> solve(as_lower(sliced.describe()), problem.in_block(),
                                    problem.out_block(), CUSPARSE_SPSV_ALG_DEFAULT);
  return [solve, sliced] { solve(); };
}

/// SpSV takes no BSR, so this is the older bsrsv2.
Call bsr_solve(const Problem<double>& problem) {
  constexpr auto policy = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
  const Converted<double> blocked = to_bsr(problem.A, CUSPARSE_ORDER_COL);
  bsrsv2Info_t created = nullptr;
  check(cusparseCreateBsrsv2Info(&created));
  const std::shared_ptr<bsrsv2Info> analysis(created, cusparseDestroyBsrsv2Info);
  const int block_rows = blocked.offsets.extent_int(0) - 1;
  const int blocks = blocked.columns.extent_int(0);
  const auto call = [=, kind = legacy_descriptor()](auto function, auto... last) {
    check(function(handle(), CUSPARSE_DIRECTION_COLUMN, CUSPARSE_OPERATION_NON_TRANSPOSE,
                   block_rows, blocks, kind.get(), blocked.values.data(), blocked.offsets.data(),
                   blocked.columns.data(), blocked.height, analysis.get(), last...));
  };
  int bytes = 0;
  call(cusparseDbsrsv2_bufferSize, &bytes);
  const auto buffer = make_buffer(bytes);
  call(cusparseDbsrsv2_analysis, policy, buffer.data());
  return [=, kind = legacy_descriptor()] {
    const double one = 1;
    check(cusparseDbsrsv2_solve(handle(), CUSPARSE_DIRECTION_COLUMN,
                                CUSPARSE_OPERATION_NON_TRANSPOSE, block_rows, blocks, &one,
                                kind.get(), blocked.values.data(), blocked.offsets.data(),
                                blocked.columns.data(), blocked.height, analysis.get(),
                                problem.in.data(), problem.out.data(), policy, buffer.data()));
  };
}

template <class Scalar>
Call spsv_update(const Problem<Scalar>& problem, cusparseSpSVAlg_t algorithm) {
  return prepare_update(problem, [=](const Problem<Scalar>& earlier) {
    const CusparseSolve<Scalar> solve(as_lower(describe_csr(earlier.A)), earlier.in_block(),
                                      earlier.out_block(), algorithm);
    return std::pair<Call, Call>([solve, A = earlier.A] { solve.update(A.values().data()); },
                                 solve);
  });
}

template <class Scalar>
Call spsm_solve(const Problem<Scalar>& problem) {
  cusparseSpSMDescr_t created = nullptr;
  check(cusparseSpSM_createDescr(&created));
  const std::shared_ptr<cusparseSpSMDescr> analysis(created, cusparseSpSM_destroyDescr);
  const auto call = [analysis, L = as_lower(describe_csr(problem.A)),
                     b = describe(problem.in_block()),
                     x = describe(problem.out_block())](auto function, auto... last) {
    const Scalar one = 1;
    check(function(handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                   &one, L.get(), b.get(), x.get(), data_type<Scalar>, CUSPARSE_SPSM_ALG_DEFAULT,
                   analysis.get(), last...));
  };
  std::size_t bytes = 0;
  call(cusparseSpSM_bufferSize, &bytes);
  const auto buffer = make_buffer(bytes);
  call(cusparseSpSM_analysis, buffer.data());
  return [call, buffer] { call(cusparseSpSM_solve); };
}

}  // namespace

void add_cusparse_solves(std::vector<Implementation>& all) {
  for (const SpsvAlgorithm& named : spsv_algorithms()) {
    const cusparseSpSVAlg_t algorithm = named.value;
    all.emplace_back(named.name,
                     [=](const auto& problem) { return csr_solve(problem, algorithm); });
    all.back().times_plan = true;
    all.emplace_back(named.name,
                     [=](const auto& problem) { return spsv_update(problem, algorithm); });
    all.back().variant = "_update";
  }
  all.emplace_back("cusparse_spsv_sell", [](const auto& problem) { return sell_solve(problem); });
  all.emplace_back("cusparse_bsrsv2", bsr_solve);
}

void add_cusparse_block_solves(std::vector<Implementation>& all, BlockShape shape) {
  all.emplace_back("cusparse_spsm", [](const auto& problem) { return spsm_solve(problem); });
  if (shape.is_row_major) return;
  const SpsvAlgorithm newest = spsv_algorithms().back();
  all.emplace_back(newest.name + "_loop", [algorithm = newest.value](const auto& problem) {
    return csr_solve(problem, algorithm);
  });
}

}  // namespace quintet::perf
