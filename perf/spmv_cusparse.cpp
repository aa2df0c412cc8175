// cuSPARSE at its best: each algorithm of each format, with its buffer allocated and its
// preprocessing done.
#include <memory>

#include "cusparse.hpp"
#include "spmv.hpp"

namespace quintet::perf {
namespace {

enum class PeerFormat { csr, coo, sell, bsr_by_rows, bsr_by_columns };

/// A descriptor, and the arrays of any conversion.
struct PeerMatrix {
  std::shared_ptr<void> arrays;
  std::shared_ptr<cusparseSpMatDescr> descriptor;

  explicit PeerMatrix(cusparseSpMatDescr_t matrix, std::shared_ptr<void> held = nullptr)
      : arrays(std::move(held)), descriptor(matrix, cusparseDestroySpMat) {}
};

template <class Scalar>
PeerMatrix as_coo(const Matrix<Scalar>& A) {
  const auto rows = std::make_shared<Kokkos::View<int*>>(allocate<int>(A.nnz()));
  check(cusparseXcsr2coo(handle(), A.row_offsets().data(), static_cast<int>(A.nnz()),
                         static_cast<int>(A.rows()), rows->data(), CUSPARSE_INDEX_BASE_ZERO));
  cusparseSpMatDescr_t matrix = nullptr;
  check(cusparseCreateCoo(&matrix, A.rows(), A.cols(), A.nnz(), rows->data(), A.columns().data(),
                          A.values().data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                          data_type<Scalar>));
  return PeerMatrix(matrix, rows);
}

template <class Scalar>
PeerMatrix in_format(const Matrix<Scalar>& A, PeerFormat format) {
  if (format == PeerFormat::csr) return PeerMatrix(describe_csr(A));
  if (format == PeerFormat::coo) return as_coo(A);
  const auto order = format == PeerFormat::bsr_by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
  const auto converted = std::make_shared<Converted<Scalar>>(
      format == PeerFormat::sell ? to_sell(A) : to_bsr(A, order));
  return PeerMatrix(converted->describe(), converted);
}

Kokkos::View<float*> in_float(const Kokkos::View<double*>& values) {
  const auto rounded = allocate<float>(values.size());
  Kokkos::parallel_for(
      "in_float", Range(0, static_cast<std::int64_t>(values.size())),
      KOKKOS_LAMBDA(std::int64_t k) { rounded(k) = static_cast<float>(values(k)); });
  return rounded;
}

/// In CSR or SELL.
PeerMatrix with_float_values(const Matrix<double>& A, PeerFormat format) {
  constexpr cusparseIndexType_t indices = CUSPARSE_INDEX_32I;
  const Converted<double> from =
      format == PeerFormat::sell ? to_sell(A)
                                 : Converted<double>{1, A.row_offsets(), A.columns(), A.values()};
  const Converted<float> to = {from.height, from.offsets, from.columns, in_float(from.values)};
  cusparseSpMatDescr_t matrix = nullptr;
  check(format == PeerFormat::sell
            ? cusparseCreateSlicedEll(&matrix, A.rows(), A.cols(), A.nnz(), to.values.extent_int(0),
                                      to.height, to.offsets.data(), to.columns.data(),
                                      to.values.data(), indices, indices, CUSPARSE_INDEX_BASE_ZERO,
                                      CUDA_R_32F)
            : cusparseCreateCsr(&matrix, A.rows(), A.cols(), A.nnz(), to.offsets.data(),
                                to.columns.data(), to.values.data(), indices, indices,
                                CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  return PeerMatrix(matrix, std::make_shared<Converted<float>>(to));
}

/// A product for each column of a block that is not row-major.
template <class Scalar>
Call vector_products(const Problem<Scalar>& problem, const PeerMatrix& A,
                     cusparseSpMVAlg_t algorithm, bool preprocesses = true, Op op = Op::none) {
  std::vector<std::shared_ptr<cusparseDnVecDescr>> x;
  std::vector<std::shared_ptr<cusparseDnVecDescr>> y;
  for (int j = 0; j < problem.shape.columns; ++j) {
    x.push_back(describe(problem.in_block().column(j)));
    y.push_back(describe(problem.out_block().column(j)));
  }
  const auto call = [=](auto function, std::size_t j, auto last) {
    const Scalar one = 1;
    const Scalar zero = 0;
    check(function(handle(),
                   op == Op::none ? CUSPARSE_OPERATION_NON_TRANSPOSE : CUSPARSE_OPERATION_TRANSPOSE,
                   &one, A.descriptor.get(), x[j].get(), &zero, y[j].get(), data_type<Scalar>,
                   algorithm, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, 0, &bytes);
  const auto buffer = make_buffer(bytes);
  if (preprocesses) call(cusparseSpMV_preprocess, 0, buffer.data());
  return [=, columns = x.size()] {
    for (std::size_t j = 0; j < columns; ++j) call(cusparseSpMV, j, buffer.data());
  };
}

template <class Scalar>
Call block_product(const Problem<Scalar>& problem, const PeerMatrix& A,
                   cusparseSpMMAlg_t algorithm) {
  const auto x = describe(problem.in_block());
  const auto y = describe(problem.out_block());
  const auto call = [=](auto function, auto last) {
    const Scalar one = 1;
    const Scalar zero = 0;
    check(function(handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                   &one, A.descriptor.get(), x.get(), &zero, y.get(), data_type<Scalar>, algorithm,
                   last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMM_bufferSize, &bytes);
  const auto buffer = make_buffer(bytes);
  call(cusparseSpMM_preprocess, buffer.data());
  return [=] { call(cusparseSpMM, buffer.data()); };
}

template <class Algorithm>
struct PeerVariant {
  const char* name;
  PeerFormat format;
  Algorithm algorithm;
};

constexpr PeerVariant<cusparseSpMVAlg_t> vector_variants[] = {
    {"cusparse_csr_alg1", PeerFormat::csr, CUSPARSE_SPMV_CSR_ALG1},
    {"cusparse_csr_alg2", PeerFormat::csr, CUSPARSE_SPMV_CSR_ALG2},
    {"cusparse_coo_alg1", PeerFormat::coo, CUSPARSE_SPMV_COO_ALG1},
    {"cusparse_coo_alg2", PeerFormat::coo, CUSPARSE_SPMV_COO_ALG2},
    {"cusparse_sell", PeerFormat::sell, CUSPARSE_SPMV_SELL_ALG1},
#if CUSPARSE_VERSION >= 12603
    {"cusparse_bsr_rows", PeerFormat::bsr_by_rows, CUSPARSE_SPMV_BSR_ALG1},
    {"cusparse_bsr_columns", PeerFormat::bsr_by_columns, CUSPARSE_SPMV_BSR_ALG1},
#endif
};

constexpr PeerVariant<cusparseSpMMAlg_t> block_variants[] = {
    {"cusparse_csr_alg1", PeerFormat::csr, CUSPARSE_SPMM_CSR_ALG1},
    {"cusparse_csr_alg2", PeerFormat::csr, CUSPARSE_SPMM_CSR_ALG2},
    {"cusparse_csr_alg3", PeerFormat::csr, CUSPARSE_SPMM_CSR_ALG3},
    {"cusparse_coo_alg1", PeerFormat::coo, CUSPARSE_SPMM_COO_ALG1},
    {"cusparse_coo_alg2", PeerFormat::coo, CUSPARSE_SPMM_COO_ALG2},
    {"cusparse_coo_alg3", PeerFormat::coo, CUSPARSE_SPMM_COO_ALG3},
    {"cusparse_coo_alg4", PeerFormat::coo, CUSPARSE_SPMM_COO_ALG4},
#if CUSPARSE_VERSION >= 12603
    {"cusparse_bsr_rows", PeerFormat::bsr_by_rows, CUSPARSE_SPMM_BSR_ALG1},
#endif
};

void add_vector_products(std::vector<Implementation>& all, const std::string& suffix) {
  for (const auto& variant : vector_variants) {
    all.emplace_back(variant.name + suffix, [variant](const auto& problem) -> Call {
      return vector_products(problem, in_format(problem.A, variant.format), variant.algorithm);
    });
    all.back().times_plan = variant.format == PeerFormat::csr && suffix.empty();
  }
}

}  // namespace

void add_cusparse_products(std::vector<Implementation>& all) { add_vector_products(all, ""); }

void add_cusparse_mixed_products(std::vector<Implementation>& all) {
  for (const auto& variant : vector_variants) {
    if (variant.format != PeerFormat::csr && variant.format != PeerFormat::sell) continue;
    all.emplace_back(variant.name, [variant](const Problem<double>& problem) -> Call {
      return vector_products(problem, with_float_values(problem.A, variant.format),
                             variant.algorithm);
    });
  }
}

void add_cusparse_one_shots(std::vector<Implementation>& all, Op op) {
  for (const auto& variant : vector_variants) {
    if (variant.format != PeerFormat::csr) continue;
    all.emplace_back(variant.name, [variant, op](const auto& problem) -> Call {
      return vector_products(problem, in_format(problem.A, variant.format), variant.algorithm,
                             false, op);
    });
  }
}

void add_cusparse_block_products(std::vector<Implementation>& all, BlockShape shape) {
  for (const auto& variant : block_variants) {
    all.emplace_back(variant.name, [variant](const auto& problem) -> Call {
      return block_product(problem, in_format(problem.A, variant.format), variant.algorithm);
    });
  }
  if (!shape.is_row_major) add_vector_products(all, "_loop");
}

}  // namespace quintet::perf
