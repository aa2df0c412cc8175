// cuSPARSE at its best: each algorithm with its buffer allocated and its preprocessing done.
#include <algorithm>
#include <limits>
#include <memory>
#include <quintet/io.hpp>

#include "cusparse.hpp"
#include "spmv.hpp"

namespace quintet::perf {
namespace {

template <class Scalar>
class CusparseProduct {
 public:
  /// Takes over `matrix`, whose arrays `arrays` keeps alive.
  CusparseProduct(const Problem<Scalar>& problem, cusparseSpMatDescr_t matrix,
                  cusparseSpMVAlg_t algorithm, std::shared_ptr<void> arrays = nullptr)
      : arrays_(std::move(arrays)),
        matrix_(matrix, cusparseDestroySpMat),
        x_(describe(problem.in)),
        y_(describe(problem.out)),
        algorithm_(algorithm) {
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    buffer_ = make_buffer(bytes);
    call(cusparseSpMV_preprocess, buffer_.data());
  }

  void operator()() const { call(cusparseSpMV, buffer_.data()); }

 private:
  template <class Function, class Last>
  void call(Function function, Last last) const {
    const Scalar one = 1;
    const Scalar zero = 0;
    check(function(handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), x_.get(), &zero,
                   y_.get(), data_type<Scalar>, algorithm_, last));
  }

  std::shared_ptr<void> arrays_;
  std::shared_ptr<cusparseSpMatDescr> matrix_;
  std::shared_ptr<cusparseDnVecDescr> x_;
  std::shared_ptr<cusparseDnVecDescr> y_;
  cusparseSpMVAlg_t algorithm_;
  Kokkos::View<char*> buffer_;
};

/// cuSPARSE has no conversion to its sliced ELL, so this one is made on the host.
template <class Scalar>
struct SlicedArrays {
  static constexpr std::int64_t slice_rows = 32;

  Kokkos::View<int*> offsets;
  Kokkos::View<int*> columns;
  Kokkos::View<Scalar*> values;

  explicit SlicedArrays(const HostMatrix& A) {
    const auto length = [&](std::int64_t row) {
      return A.row_offsets[row + 1] - A.row_offsets[row];
    };
    std::vector<std::int64_t> starts = {0};
    for (std::int64_t first = 0; first < A.rows; first += slice_rows) {
      std::int64_t width = 0;
      for (std::int64_t row = first; row < std::min(first + slice_rows, A.rows); ++row) {
        width = std::max(width, length(row));
      }
      starts.push_back(starts.back() + width * slice_rows);
    }
    if (starts.back() > std::numeric_limits<int>::max()) {
      throw NotApplicable("its padding overflows 32-bit offsets");
    }
    std::vector<int> sources(starts.back(), -1);
    for (std::int64_t row = 0; row < A.rows; ++row) {
      for (std::int64_t slot = 0; slot < length(row); ++slot) {
        sources[starts[row / slice_rows] + slot * slice_rows + row % slice_rows] =
            static_cast<int>(A.row_offsets[row] + slot);
      }
    }
    offsets = Kokkos::View<int*>("offsets", starts.size());
    columns = Kokkos::View<int*>("columns", sources.size());
    values = Kokkos::View<Scalar*>("values", sources.size());
    detail::upload(Exec(), offsets, [&](std::size_t i) { return starts[i]; });
    detail::upload(Exec(), columns,
                   [&](std::size_t i) { return sources[i] < 0 ? -1 : A.columns[sources[i]]; });
    detail::upload(Exec(), values, [&](std::size_t i) {
      return sources[i] < 0 ? Scalar(0) : detail::scalar_at<Scalar>(A.values, sources[i]);
    });
  }
};

template <class Scalar>
Call sliced_product(const Problem<Scalar>& problem) {
  const auto& A = problem.A;
  const auto sliced = std::make_shared<SlicedArrays<Scalar>>(*problem.host_A);
  cusparseSpMatDescr_t matrix = nullptr;
  check(cusparseCreateSlicedEll(
      &matrix, A.rows(), A.cols(), A.nnz(), static_cast<std::int64_t>(sliced->values.size()),
      sliced->slice_rows, sliced->offsets.data(), sliced->columns.data(), sliced->values.data(),
      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<Scalar>));
  return CusparseProduct<Scalar>(problem, matrix, CUSPARSE_SPMV_SELL_ALG1, sliced);
}

}  // namespace

void add_cusparse_products(std::vector<Implementation>& all) {
  const auto add_csr = [&](const char* name, cusparseSpMVAlg_t algorithm) {
    all.emplace_back(name, [=](const auto& problem) -> Call {
      return CusparseProduct(problem, describe_csr(problem.A), algorithm);
    });
    all.back().times_plan = true;
  };
  add_csr("cusparse_csr_alg1", CUSPARSE_SPMV_CSR_ALG1);
  add_csr("cusparse_csr_alg2", CUSPARSE_SPMV_CSR_ALG2);
  all.emplace_back("cusparse_sell", [](const auto& problem) { return sliced_product(problem); });
}

}  // namespace quintet::perf
