// The work of each way to multiply, for the model to rank. Plain C++.
#pragma once

#include <quintet/spmv_options.hpp>
#include <vector>

#include "model/predict.hpp"
#include "spmv/features.hpp"

namespace quintet::detail::spmv {

struct Choice {
  SpmvAlgorithm algorithm = SpmvAlgorithm::csr_vector;
  int lanes = 1;            // csr_vector
  std::size_t slicing = 0;  // sliced_ell: which of Features::slicings
  Index ell_width = 0;      // hyb
};

struct Decision {
  Choice choice;
  std::vector<Prediction> ranking;
};

/// Whether the algorithm runs on the caller's arrays, with no conversion.
bool runs_from_csr(SpmvAlgorithm algorithm);

/// The best of the candidates that `options` allow and, with `csr_only`, that need no conversion.
Decision decide(const Features& features, const DeviceProfile& profile, const SpmvOptions& options,
                bool csr_only);

}  // namespace quintet::detail::spmv
