// A level of the multigrid example as a user of cuSPARSE would write it, with fused vector kernels.
#include "amg.hpp"
#include "pcg.hpp"
#include "solve_matrices.hpp"
#include "spgemm_cusparse.hpp"

namespace quintet::perf {

/// y = A * x + beta * y, preprocessed.
class PeerProduct {
 public:
  PeerProduct() = default;

  /// With `tries_all`, in the variant that trials find fastest.
  PeerProduct(const Matrix<double>& A, bool tries_all, const Vector& x, const Vector& y)
      : PeerProduct(A, CUSPARSE_SPMV_CSR_ALG1, x, y) {
    if (!tries_all) return;
    const auto seconds_of = [&](const PeerProduct& product) {
      const Call call = [&] { product(x, 0, y); };
      seconds_for(1, call);
      return seconds_for(10, call);
    };
    for (const cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG2, CUSPARSE_SPMV_SELL_ALG1}) {
      try {
        const PeerProduct other(A, algorithm, x, y);
        if (seconds_of(other) < seconds_of(*this)) *this = other;
      } catch (const NotApplicable&) {
        continue;
      }
    }
  }

  void operator()(const Vector& x, double beta, const Vector& y) const {
    check(cusparseDnVecSetValues(x_.get(), x.data()));
    check(cusparseDnVecSetValues(y_.get(), y.data()));
    call(cusparseSpMV, beta, buffer_.data());
  }

 private:
  PeerProduct(const Matrix<double>& A, cusparseSpMVAlg_t algorithm, const Vector& x,
              const Vector& y)
      : algorithm_(algorithm), x_(describe(x)), y_(describe(y)) {
    if (algorithm == CUSPARSE_SPMV_SELL_ALG1) sell_ = to_sell(A);
    matrix_ = {sell_.describe ? sell_.describe() : describe_csr(A), cusparseDestroySpMat};
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, 0, &bytes);
    buffer_ = make_buffer(bytes);
    call(cusparseSpMV_preprocess, 0, buffer_.data());
  }

  template <class Function, class Last>
  void call(Function function, double beta, Last last) const {
    const double one = 1;
    check(function(handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), x_.get(), &beta,
                   y_.get(), CUDA_R_64F, algorithm_, last));
  }

  cusparseSpMVAlg_t algorithm_ = CUSPARSE_SPMV_CSR_ALG1;
  Converted<double> sell_;
  std::shared_ptr<cusparseSpMatDescr> matrix_;
  std::shared_ptr<cusparseDnVecDescr> x_;
  std::shared_ptr<cusparseDnVecDescr> y_;
  Kokkos::View<char*> buffer_;
};

Matrix<double> tentative_prolongator(const amg::Aggregates& aggregates) {
  const auto of_row = aggregates.of_row;
  const std::int64_t rows = of_row.extent_int(0);
  const auto offsets = allocate<int>(rows + 1);
  const auto columns = allocate<int>(rows);
  const auto ones = allocate<double>(rows);
  int entries = 0;
  Kokkos::parallel_scan(
      "tentative", Range(0, rows + 1),
      KOKKOS_LAMBDA(std::int64_t row, int& next, bool is_final) {
        if (is_final) offsets(row) = next;
        if (row == rows || of_row(row) < 0) return;
        if (is_final) columns(next) = of_row(row);
        if (is_final) ones(next) = 1;
        ++next;
      },
      entries);
  const auto used = Kokkos::make_pair(0, entries);
  return {aggregates.count, offsets, Kokkos::subview(columns, used), Kokkos::subview(ones, used)};
}

class CusparseLevel {
 public:
  struct Options {
    bool reuses = false;     // SpGEMM's reuse interface
    bool tries_all = false;  // formats, whose values it cannot refresh
    std::shared_ptr<SpgemmBuffers> buffers = std::make_shared<SpgemmBuffers>();
  };

  CusparseLevel(const Matrix<double>& A, Options options) : A_(A), options_(std::move(options)) {
    if (A.rows() > 0)
      product_ =
          PeerProduct(A, options_.tries_all, options_.tries_all ? Vector("x", A.rows()) : t_, t_);
  }

  void update_values() const {}

  void diagonal(const Vector& d) const {
    const int* offsets = A_.row_offsets().data();
    const int* columns = A_.columns().data();
    const double* values = A_.values().data();
    Kokkos::parallel_for(
        "diagonal", Range(0, A_.rows()), KOKKOS_LAMBDA(std::int64_t row) {
          d(row) = values[find_entry(offsets, columns, row, row)];
        });
  }

  Matrix<double> coarsen(const amg::Aggregates& aggregates, const Vector& scale, double weight) {
    const Matrix<double> tentative = tentative_prolongator(aggregates);
    CusparseSpgemm<double> step(A_, tentative, CUSPARSE_SPGEMM_ALG1, options_.buffers);
    step.multiply();
    P_ = step.result();
    const int* offsets = P_.row_offsets().data();
    const int* columns = P_.columns().data();
    double* values = P_.values().data();
    Kokkos::parallel_for(
        "smooth", Range(0, A_.rows()), KOKKOS_LAMBDA(std::int64_t row) {
          for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
            values[k] =
                (columns[k] == aggregates.of_row(row) ? 1 : 0) - weight * scale(row) * values[k];
          }
        });
    galerkin_ = cusparse_galerkin(A_, P_, options_.reuses, options_.buffers);
    const Vector coarse = Kokkos::subview(scale, Kokkos::make_pair(0, aggregates.count));
    prolong_ = PeerProduct(P_, options_.tries_all, coarse, t_);
    restrict_ = PeerProduct(galerkin_.R, options_.tries_all, scale,
                            Kokkos::subview(t_, Kokkos::make_pair(0, aggregates.count)));
    return galerkin_.coarse;
  }

  void refresh(const Matrix<double>& /*coarse*/) const { galerkin_.refresh(); }

  void relax(const Vector& b, const Vector& scale, const Vector& x, const Vector& next,
             double weight, double momentum) const {
    product_(x, 0, t_);
    const double* t = t_.data();
    Kokkos::parallel_for(
        "relax", Range(0, A_.rows()), KOKKOS_LAMBDA(std::int64_t i) {
          const double inertia = momentum == 0 ? 0 : momentum * (x(i) - next(i));
          next(i) = x(i) + weight * scale(i) * (b(i) - t[i]) + inertia;
        });
  }

  void restrict_residual(const Vector& b, const Vector& x, const Vector& r,
                         const Vector& coarse_b) const {
    product_(x, 0, r);
    combine(1, b, -1, r);
    restrict_(r, 0, coarse_b);
  }

  void correct(const Vector& coarse_x, const Vector& x) const { prolong_(coarse_x, 1, x); }

  void multiply(const Vector& p, const Vector& q, const amg::Number& p_dot_q) const {
    product_(p, 0, q);
    amg::dot(p, q, p_dot_q);
  }

 private:
  Matrix<double> A_;
  Matrix<double> P_;
  Options options_;
  Vector t_ = allocate<double>(A_.rows());
  PeerProduct product_;
  PeerProduct prolong_;
  PeerProduct restrict_;
  PeerGalerkin galerkin_;
};

void add_cusparse_amg(std::vector<Implementation>& all) {
  using Options = CusparseLevel::Options;
  add_amg<CusparseLevel>(all, "cusparse", {"_setup", "_refresh", "_solve"},
                         [] { return Options(); });
  add_amg<CusparseLevel>(all, "cusparse_reuse", {"_setup", "_refresh"},
                         [] { return Options{.reuses = true}; });
  add_amg<CusparseLevel>(all, "cusparse_sell", {"_solve"},
                         [] { return Options{.tries_all = true}; });
}

}  // namespace quintet::perf
