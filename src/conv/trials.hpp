// What calibration needs of convolution.
#pragma once

#include <quintet/detail/conv_arrays.hpp>
#include <vector>

#include "model/predict.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::conv {

struct Trial {
  model::Work work;
  double seconds;
};

/// Times fused with each size of block, on the context's backend. `workspace` is the context's.
template <class Exec, class Scalar>
std::vector<Trial> time_fused(Context<Exec>& context, const Workspace& workspace, const Map& map,
                              const Weights& weights, bool allow_tf32,
                              const DeviceProfile& profile);

}  // namespace quintet::detail::conv
