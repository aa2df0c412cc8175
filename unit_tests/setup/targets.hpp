// The operations of a solver's set-up on every compiled combination of types, from host to host.
#pragma once

#include <quintet/matrix_options.hpp>
#include <quintet/spgemm_options.hpp>

#include "reference/inputs.hpp"
#include "support/target.hpp"

namespace quintet::test {

struct Triplets {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<std::int64_t> i = {};
  std::vector<std::int64_t> j = {};
  HostValues values = {};
};

struct SetupTarget : TargetTraits {
  /// There is no one-shot route.
  HostMatrix (*assemble)(const Triplets&, Backend, Route);
  HostMatrix (*add)(double alpha, const HostMatrix& A, double beta, const HostMatrix& B, Backend,
                    Route);
  HostMatrix (*filter)(const HostMatrix&, const FilterOptions&);
  HostArray (*diagonal)(const HostMatrix&);
  /// Factors with no columns are left out.
  HostMatrix (*scale)(const HostArray& left, const HostMatrix&, const HostArray& right);
  HostMatrix (*to_csr)(const reference::HostBlocks&);
  /// R may be null. There is no one-shot route.
  HostMatrix (*galerkin)(const HostMatrix* R, const HostMatrix& A, const HostMatrix& P,
                         const SpgemmOptions&, Route);
};

std::vector<SetupTarget> setup_targets();

}  // namespace quintet::test
