// Calibration stands above the families, and runs the experiments of each.
#include <quintet/config.hpp>
#include <quintet/model.hpp>

#include "calibrate/bfs.hpp"
#include "calibrate/conv.hpp"
#include "calibrate/spgemm.hpp"
#include "calibrate/spmspv.hpp"
#include "calibrate/spmv.hpp"
#include "calibrate/sptrsv.hpp"
#include "instances.hpp"
#include "model/profile.hpp"
#include "runtime/public_call.hpp"

namespace quintet {
namespace {

/// The nearest to double that is compiled. The model allows for other types by their size.
using Scalar = std::conditional_t<
    QUINTET_ENABLE_DOUBLE, double,
    std::conditional_t<
        QUINTET_ENABLE_FLOAT, float,
        Kokkos::complex<std::conditional_t<QUINTET_ENABLE_COMPLEX_FLOAT, float, double>>>>;

}  // namespace

template <class Exec>
Calibration calibrate(const Exec& exec, const CalibrationOptions& options) {
  using namespace detail;
  return public_call("quintet::model::calibrate", [&] {
    const auto products =
        model::list_experiments(exec, spmv::experiment_count, spmv::experiment_size,
                                spmv::recipe_of, spmv::run_experiment<Scalar, Exec>);
    const auto solves =
        model::list_experiments(exec, sptrsv::experiment_count, sptrsv::experiment_size,
                                sptrsv::recipe_of, sptrsv::run_experiment<Scalar, Exec>);
    return model::run_calibration(
        model::derive_profile(Device<Exec>::properties(exec)),
        model::interleave({products, solves, spgemm::experiments<Scalar>(exec),
                           spmspv::experiments<Scalar>(exec), bfs::experiments(exec),
                           detail::conv::experiments(exec)}),
        options);
  });
}

#define QUINTET_INSTANTIATE(Exec) \
  template Calibration calibrate(const Exec&, const CalibrationOptions&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet
