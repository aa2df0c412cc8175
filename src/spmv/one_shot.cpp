#include <quintet/spmv.hpp>

#include "core/profiling.hpp"
#include "instances.hpp"
#include "spmv/checks.hpp"
#include "spmv/generic/scatter.hpp"
#include "spmv/product.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
void spmv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
               const Operands<Scalar>& operands, const SpmvOptions& options) {
  const Region region("quintet::spmv::once");
  spmv::require_valid(options);
  spmv::require_operands(exec, op, A, operands);
  require_on_device(exec, A);
  Context<Exec> context(exec, resolve_backend<Exec>(options.backend), options.workspace, nullptr);
  const auto& pattern = A.pattern;
  if (operands.alpha == Scalar(0) || pattern.entries == 0 || pattern.rows == 0 ||
      pattern.cols == 0) {
    return spmv::generic::scale(exec, operands.beta, operands.y);
  }

  const bool is_automatic = options.algorithm == SpmvAlgorithm::automatic;
  // The host form of the scatter is repeatable as it is.
  if (op != Op::none && is_automatic && (is_host<Exec> || !options.deterministic)) {
    return spmv::generic::scatter(context, A, op == Op::conjugate_transpose, operands);
  }

  const bool analyses = !is_automatic && !spmv::runs_from_csr(options.algorithm);
  const auto decide = [&](const spmv::Problem& problem, const spmv::Inquiries& device) {
    return spmv::Decision{
        spmv::decide_once(problem, larger(operands.y.cols, Index{1}), device), {}, {}};
  };
  const DeviceProfile& profile = options.profile ? *options.profile : device_profile(exec);
  spmv::Product<Exec, Scalar, Ordinal, Offset>(context, op, A, options, profile, analyses, decide)
      .apply(exec, operands);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                            \
  template void spmv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&, \
                          const Operands<Scalar>&, const SpmvOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
