// A plan of each family with its operands, built and not yet used.
#pragma once

#include <functional>
#include <memory>
#include <quintet/quintet.hpp>

#include "conv/transfer.hpp"
#include "reference/bfs.hpp"
#include "reference/gauss_seidel.hpp"
#include "reference/ilu.hpp"
#include "reference/inputs.hpp"
#include "reference/spgemm.hpp"
#include "reference/spmv.hpp"
#include "reference/sptrsv.hpp"
#include "spmspv/targets.hpp"

namespace quintet::test {

struct BuiltPlan {
  /// Its first call builds more: a transpose, a result, or a layer's part of its map.
  std::function<void()> run;
  /// Describes what is wrong with the latest result.
  std::function<std::string()> difference;
};

/// Each plan has the `turn`th of its family's algorithms.
template <class Exec>
class BuiltPlans {
 public:
  /// Enough for every algorithm to have its turn.
  static constexpr int turns = spmv_algorithms.size();

  BuiltPlans(const Exec& exec, Backend backend, int turn)
      : exec_(exec),
        backend_(backend),
        turn_(turn),
        host_A_(reference::with_dominant_diagonal(generate_matrix("rmat:8:6", turn), true)),
        host_x_(reference::random_array(host_A_.rows, 1, false, turn)),
        A_(to_device<double>(exec, host_A_)),
        x_(to_device<double>(exec, host_x_)) {}

  /// They must not outlive this.
  std::vector<BuiltPlan> all() const {
    return {spmv(), sptrsv(), ilu(), gauss_seidel(), spgemm(), spmspv(), bfs(), conv()};
  }

 private:
  using Memory = typename Exec::memory_space;
  using Matrix = CsrMatrix<double, Memory>;
  static constexpr Op op = Op::transpose;

  template <class T>
  static std::shared_ptr<T> shared(T value) {
    return std::make_shared<T>(std::move(value));
  }

  template <class Options, class Algorithms>
  Options options(const Algorithms& algorithms) const {
    return {.algorithm = algorithms[turn_ % algorithms.size()], .backend = backend_};
  }

  BuiltPlan spmv() const {
    const auto plan = shared(SpmvPlan(exec_, A_, options<SpmvOptions>(spmv_algorithms)));
    const auto y = to_device<double>(exec_, host_x_);
    return {[=, this] { plan->apply(exec_, op, 1, x_, 0, y); },
            [=, this] {
              return reference::spmv(op, 1, host_A_, host_x_).first_difference(to_host(exec_, y));
            }};
  }

  BuiltPlan sptrsv() const {
    const auto plan = shared(SptrsvPlan(exec_, A_, options<SptrsvOptions>(sptrsv_algorithms)));
    const auto y = to_device<double>(exec_, host_x_);
    return {[=, this] { plan->solve(exec_, op, x_, y); },
            [=, this] {
              return reference::sptrsv({.A = host_A_, .b = host_x_, .op = op})
                  .first_difference(to_host(exec_, y));
            }};
  }

  BuiltPlan ilu() const {
    const auto plan = shared(IluPlan(exec_, A_, options<IluOptions>(sptrsv_algorithms)));
    const auto z = to_device<double>(exec_, host_x_);
    return {[=, this] {
              plan->update_values(exec_, A_);
              plan->apply(exec_, x_, z);
            },
            [=, this] {
              const HostMatrix LU = to_host(exec_, plan->factors());
              return reference::ilu(host_A_).first_difference(LU) +
                     reference::ilu_apply(LU, host_x_).first_difference(to_host(exec_, z));
            }};
  }

  BuiltPlan gauss_seidel() const {
    const auto plan =
        shared(GaussSeidelPlan(exec_, A_, options<GaussSeidelOptions>(sptrsv_algorithms)));
    const auto y = to_device<double>(exec_, host_x_);
    return {[=, this] {
              Kokkos::deep_copy(exec_, y, x_);
              plan->sweep(exec_, Sweep::symmetric, 1, x_, y);
            },
            [=, this] {
              return reference::gauss_seidel(host_A_, Sweep::symmetric, 1, host_x_, host_x_)
                  .first_difference(to_host(exec_, y));
            }};
  }

  BuiltPlan spgemm() const {
    const auto plan = shared(SpgemmPlan(exec_, A_, A_, options<SpgemmOptions>(spgemm_algorithms)));
    const auto C = shared(Matrix());
    return {[=, this] {
              if (C->nnz() == 0) *C = plan->multiply(exec_, A_, A_);
              plan->multiply(exec_, A_, A_, *C);
            },
            [=, this] {
              return reference::spgemm(host_A_, host_A_).first_difference(to_host(exec_, *C));
            }};
  }

  BuiltPlan spmspv() const {
    const auto plan = shared(SpmspvPlan(exec_, A_, options<SpmspvOptions>(spmspv_algorithms)));
    const HostSparseVector host_x = jumbled_vector(host_A_.rows, 40, false, turn_);
    const auto x = to_device<double>(exec_, host_x);
    const auto y = shared(SparseVector<double, Memory>(exec_, host_A_.cols));
    return {[=, this] { plan->apply(exec_, op, x, *y); },
            [=, this] {
              return reference::spmspv(op, Semiring::plus_times, host_A_, host_x)
                  .first_difference(to_host(exec_, *y));
            }};
  }

  BuiltPlan bfs() const {
    const auto plan = shared(BfsPlan(exec_, A_, options<BfsOptions>(bfs_algorithms)));
    const Kokkos::View<int*, Memory> levels("levels", host_A_.rows);
    return {
        [=, this] { plan->run(exec_, turn_, levels); },
        [=, this] {
          const std::vector<int> found = detail::download(exec_, levels);
          return reference::bfs(host_A_, {turn_}).first_difference({found.begin(), found.end()});
        }};
  }

  BuiltPlan conv() const {
    const MapProblem map = {random_voxels(300, 1, turn_), {.backend = backend_}};
    const auto scene = shared(Scene(exec_, map));
    const auto layer =
        shared(ConvLayer(exec_, scene->weights, options<ConvOptions>(conv_algorithms)));
    return {[=, this] { layer->forward(exec_, scene->map, scene->input, scene->output); },
            [=, this] {
              const double error = scene->error(exec_);
              return error <= float_tolerance ? "" : detail::concat("off by ", error);
            }};
  }

  Exec exec_;
  Backend backend_;
  int turn_;
  HostMatrix host_A_;
  HostArray host_x_;
  Matrix A_;
  Kokkos::View<double**, Kokkos::LayoutLeft, Memory> x_;
};

}  // namespace quintet::test
