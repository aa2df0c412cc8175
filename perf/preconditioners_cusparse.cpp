// Preconditioners as a user of cuSPARSE composes them, from its fastest product and solves.
#include <algorithm>
#include <limits>

#include "pcg.hpp"
#include "preconditioners.hpp"
#include "spmv.hpp"
#include "sptrsv_cusparse.hpp"

namespace quintet::perf {
namespace {

using RealProblem = Problem<double>;

/// csrilu02, which overwrites a matrix with its factors.
class CusparseIlu {
 public:
  /// Analyses the pattern. `buffer` is enlarged if it is too small.
  CusparseIlu(const Matrix<double>& LU, Kokkos::View<char*>& buffer) : LU_(LU) {
    csrilu02Info_t created = nullptr;
    check(cusparseCreateCsrilu02Info(&created));
    analysis_ = {created, cusparseDestroyCsrilu02Info};
    int bytes = 0;
    call(cusparseDcsrilu02_bufferSize, &bytes);
    if (buffer.extent_int(0) < bytes) buffer = make_buffer(bytes);
    buffer_ = buffer;
    call(cusparseDcsrilu02_analysis, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer_.data());
  }

  void operator()() const {
    call(cusparseDcsrilu02, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer_.data());
  }

 private:
  template <class Function, class... Last>
  void call(Function function, Last... last) const {
    check(function(handle(), static_cast<int>(LU_.rows()), static_cast<int>(LU_.nnz()), kind_.get(),
                   LU_.values().data(), LU_.row_offsets().data(), LU_.columns().data(),
                   analysis_.get(), last...));
  }

  Matrix<double> LU_;
  std::shared_ptr<cusparseMatDescr> kind_ = legacy_descriptor();
  Kokkos::View<char*> buffer_;
  std::shared_ptr<csrilu02Info> analysis_;
};

/// Its memory is warm, and it is not charged for the copy of A that it overwrites: it factors its
/// own result again, which takes as long.
Call prepare_csrilu02(const RealProblem& problem) {
  const Matrix<double> LU = problem.once("factors", [&] { return scaled(problem.A, 1); });
  const auto buffer =
      problem.once("buffer", [] { return std::make_shared<Kokkos::View<char*>>(); });
  const CusparseIlu factor(LU, *buffer);
  factor();
  keep_check([=] {
    Kokkos::deep_copy(LU.values(), problem.A.values());
    factor();
    return factor_difference(problem.A, LU);
  });
  return factor;
}

Matrix<double> cusparse_factors(const Matrix<double>& A) {
  const Matrix<double> LU = scaled(A, 1);
  Kokkos::View<char*> buffer;
  const CusparseIlu factor(LU, buffer);
  factor();
  Exec().fence();
  return LU;
}

/// The position of the candidate that is quickest to prepare and then call `calls` times. Each is
/// tried once on a matrix of this size, whichever benchmarks ask.
std::size_t fastest(const std::vector<Implementation>& candidates, const RealProblem& problem,
                    std::int64_t calls) {
  struct Seconds {
    double setup = std::numeric_limits<double>::infinity();
    double call = 0;
  };
  static std::map<std::string, Seconds> tried;
  const auto total = [&](const Implementation& candidate) {
    const auto [place, is_new] = tried.try_emplace(
        detail::concat(candidate.name, ' ', problem.A.rows(), ' ', problem.A.nnz()));
    Seconds& seconds = place->second;
    try {
      if (is_new) {
        Call call;
        Exec().fence();
        const double setup = seconds_for(1, [&] { call = candidate.real(problem); });
        // Quick calls are timed in a batch, so that the wait does not decide.
        const int batch = seconds_for(1, call) < 1e-3 ? 10 : 1;
        seconds = {setup, seconds_for(batch, call) / batch};
      }
    } catch (const NotApplicable&) {
      seconds = {};
    }
    return seconds.setup + static_cast<double>(calls) * seconds.call;
  };
  std::vector<double> totals;
  totals.reserve(candidates.size());
  for (const Implementation& candidate : candidates) totals.push_back(total(candidate));
  return std::ranges::min_element(totals) - totals.begin();
}

Implementation fastest_product(const RealProblem& problem, std::int64_t calls) {
  std::vector<Implementation> products;
  add_cusparse_products(products);
  std::erase_if(products, [](const Implementation& one) { return !one.variant.empty(); });
  return products[fastest(products, problem, calls)];
}

/// A way to solve with one triangle of a matrix that has both.
struct SolveMethod {
  SpsvAlgorithm algorithm;
  bool takes_copy;  // of the triangle alone

  std::string name() const { return algorithm.name + (takes_copy ? " on a copy" : ""); }

  Call prepare(RealProblem problem, Triangle triangle, Diagonal diagonal) const {
    const Sides sides = triangle == Triangle::lower ? Sides::lower : Sides::upper;
    if (takes_copy) problem.A = part_of(problem.A, sides, NewDiagonal::kept);
    return csr_solve(problem, algorithm.value, triangle, diagonal);
  }
};

SolveMethod fastest_solve(const RealProblem& problem, std::int64_t calls) {
  std::vector<SolveMethod> methods;
  std::vector<Implementation> trials;
  for (const SpsvAlgorithm& algorithm : spsv_algorithms()) {
    for (const bool takes_copy : {true, false}) {
      const SolveMethod method = {algorithm, takes_copy};
      methods.push_back(method);
      trials.emplace_back(method.name(), [=](const RealProblem& trial) {
        return method.prepare(trial, Triangle::lower, Diagonal::stored);
      });
    }
  }
  return methods[fastest(trials, problem, calls)];
}

Call both_solves(const SolveMethod& method, const Matrix<double>& LU,
                 const Kokkos::View<double*>& r, const Kokkos::View<double*>& z) {
  const auto y = allocate<double>(r.size());
  return [forward = method.prepare({nullptr, LU, r, y}, Triangle::lower, Diagonal::unit),
          backward = method.prepare({nullptr, LU, y, z}, Triangle::upper, Diagonal::stored)] {
    forward();
    backward();
  };
}

Call prepare_cusparse_apply(const RealProblem& problem) {
  const SolveMethod method = fastest_solve(problem, many_calls);
  const Matrix<double> LU = cusparse_factors(problem.A);
  facts().choice = method.name();
  keep_apply_check(problem, LU);
  return both_solves(method, LU, problem.in, problem.out);
}

/// Solves (D + L) * x = b - U * x.
Call prepare_cusparse_sweep(const RealProblem& problem) {
  const Facts shared = facts();
  const Kokkos::View<double*> x("x", problem.out.size());
  const Kokkos::View<double*> rest("rest", problem.out.size());
  const RealProblem upper = {nullptr, part_of(problem.A, Sides::upper, NewDiagonal::none), x, rest};
  if (upper.A.nnz() == 0) throw NotApplicable("the matrix is triangular");
  const Implementation product = fastest_product(upper, many_calls);
  const SolveMethod method = fastest_solve(problem, many_calls);
  const Call sweep =
      [upper, b = problem.in, multiply = product.real(upper),
       solve = method.prepare({nullptr, problem.A, rest, x}, Triangle::lower, Diagonal::stored)] {
        multiply();
        combine(1, b, -1, upper.out);
        solve();
      };
  facts() = shared;
  facts().choice = product.name + ", " + method.name();
  keep_sweep_check(problem, x, sweep);
  return sweep;
}

}  // namespace

void add_cusparse_ilu(std::vector<Implementation>& all) {
  all.emplace_back("cusparse_csrilu02", prepare_csrilu02);
  all.back().times_plan = true;
}

void add_cusparse_ilu_apply(std::vector<Implementation>& all) {
  all.emplace_back("cusparse", prepare_cusparse_apply);
}

void add_cusparse_gauss_seidel(std::vector<Implementation>& all) {
  all.emplace_back("cusparse", prepare_cusparse_sweep);
}

PcgSetup cusparse_pcg_setup(const RealProblem& problem, std::int64_t iterations) {
  const Implementation product = fastest_product(problem, iterations);
  const SolveMethod method = fastest_solve(problem, iterations);
  return [=](const Matrix<double>& A, const PcgVectors& v) -> PcgKernels {
    const RealProblem multiplied = {nullptr, A, v.p, v.q};
    return {product.real(multiplied), both_solves(method, cusparse_factors(A), v.r, v.z),
            product.name + ", " + method.name()};
  };
}

}  // namespace quintet::perf
