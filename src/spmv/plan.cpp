#include <quintet/spmv.hpp>

#include "core/engine.hpp"
#include "instances.hpp"
#include "spmv/checks.hpp"
#include "spmv/generic/scatter.hpp"
#include "spmv/model/explain.hpp"
#include "spmv/product.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Mode<SpmvOptions, Exec, CsrArrays<Scalar, Ordinal, Offset>> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Source = Basis<SpmvOptions, Matrix>;
  using Product = spmv::Product<Exec, Scalar, Ordinal, Offset>;

 public:
  static constexpr FamilyLabels labels = {"spmv", "quintet::spmv::plan", "quintet::spmv::prepare",
                                          "quintet::spmv::apply", "quintet::spmv::update_values"};

  static void require_valid(const SpmvOptions& options, const Matrix& /*A*/) {
    spmv::require_valid(options);
  }

  static void require_operands(const Exec& exec, Op op, const Matrix& A,
                               const Operands<Scalar>& io) {
    spmv::require_operands(exec, op, A, io);
  }

  Mode(Context<Exec>& context, Op op, const Source& basis)
      : product_(make_product(context, op, basis)) {}

  void run(const Exec& exec, const Operands<Scalar>& io) const { product_.apply(exec, io); }

  void update_values(const Exec& exec, const Source& basis) {
    product_.update_values(exec, basis.A);
  }

  void explain(Report& report, const Source& /*basis*/) const {
    report.layout = product_.describe();
    spmv::explain(report, product_.features(), product_.decision());
  }

 private:
  static Product make_product(Context<Exec>& context, Op op, const Source& basis) {
    const auto decide = [&](const spmv::Problem& problem, const spmv::Inquiries& inquiries) {
      const spmv::Identity identity = {operation_name(labels, op),
                                       Device<Exec>::properties(context.exec).name,
                                       is_complex<Scalar>, basis.pattern_hash};
      return spmv::decide(problem, identity, context.bytes_held(), inquiries);
    };
    return Product(context, op, basis.A, basis.options, basis.profile, true, decide);
  }

  Product product_;
};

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
  const DeviceProfile& profile = profile_for(exec, options.profile);
  spmv::Product<Exec, Scalar, Ordinal, Offset>(context, op, A, options, profile, analyses, decide)
      .apply(exec, operands);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                        \
  template class Engine<SpmvOptions, Operands<Scalar>, Exec, CsrArrays<Scalar, Ordinal, Offset>>; \
  template void spmv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&,             \
                          const Operands<Scalar>&, const SpmvOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
