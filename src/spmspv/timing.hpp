// Times SpMSpV's methods, for tuning and calibration. Instantiated in plan.cpp.
#pragma once

#include <vector>

#include "runtime/context.hpp"
#include "spmspv/choice.hpp"

namespace quintet::detail::spmspv {

/// Waits for the context's instance.
template <class Exec, class Ordinal, class Offset>
Features find_features(Context<Exec>& context, Op op, const CsrPattern<Ordinal, Offset>& A,
                       int scalar_bytes, bool estimates_tiles);

struct TimedVector {
  Index size;
  Indices indices = Indices::spread;
};

struct MethodTimes {
  double setup_seconds = 0;
  std::vector<double> seconds = {};  // of a product with each x
};

/// There is no mask. Holds the memory only while it runs.
template <class Exec, class Scalar, class Ordinal, class Offset>
MethodTimes time_method(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                        const SpmspvOptions& options, const Problem& problem, const Method& method,
                        const std::vector<TimedVector>& vectors);

}  // namespace quintet::detail::spmspv
