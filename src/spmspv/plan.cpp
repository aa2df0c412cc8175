#include <quintet/spmspv.hpp>

#include "instances.hpp"
#include "matrix/matrix_plan.hpp"
#include "spmspv/checks.hpp"
#include "spmspv/options.hpp"
#include "spmspv/product.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
class OpPlan<SpmspvOptions, Exec, CsrArrays<Scalar, Ordinal, Offset>> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Source = PlanInput<SpmspvOptions, Matrix>;
  using Vectors = SparseOperands<Scalar, Ordinal>;
  using Product = spmspv::Product<Exec, Scalar, Ordinal, Offset>;

 public:
  static constexpr Family family = Family::spmspv;
  static constexpr FamilyLabels labels = {"spmspv", "quintet::spmspv::plan",
                                          "quintet::spmspv::prepare", "quintet::spmspv::apply",
                                          "quintet::spmspv::update_values"};

  static constexpr Reads reads = Reads::few;

  /// A's rows are op(A)'s rows, which a pull reads, or its columns, which a push reads.
  static SpmspvOptions without_copies(SpmspvOptions options, Op op) {
    options.algorithm = op == Op::none ? SpmspvAlgorithm::pull : SpmspvAlgorithm::push;
    return options;
  }

  static void require_valid(const SpmspvOptions& options, const Matrix& /*A*/) {
    spmspv::require_valid(options, is_complex<Scalar>);
  }

  static void require_operands(const Exec& exec, Op op, const Matrix& A, const Vectors& io) {
    spmspv::require_operands(exec, op, A, io);
  }

  OpPlan(Context<Exec>& context, Op op, const Source& input)
      : product_(context, op, input.A, input.options, input.profile) {}

  void run(const Exec& exec, const Vectors& io, const FaultSink& /*faults*/,
           PendingSample& sample) const {
    product_.apply(exec, io, nullptr, &sample);
  }

  std::size_t grown_bytes() const { return product_.sorting_bytes(); }

  void update_values(const Exec& exec, const Source& input) {
    product_.update_values(exec, input.A);
  }

  void explain(Report& report, const Source& input) const {
    product_.explain(report, input.profile);
  }

 private:
  Product product_;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void spmspv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const SparseOperands<Scalar, Ordinal>& vectors, const SpmspvOptions& options) {
  public_call("quintet::spmspv::once", [&] {
    to_string(op);  // refuses a value that is no Op
    spmspv::require_valid(options, is_complex<Scalar>);
    spmspv::require_operands(exec, op, A, vectors);
    require_on_device(exec, A);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::spmspv, options.backend),
                          options.workspace, nullptr);
    const Index size = min(vectors.x.size, vectors.x.length);
    spmspv::Product<Exec, Scalar, Ordinal, Offset>(context, op, validated(exec, A), options,
                                                   profile_for(exec, options.profile), size)
        .apply(exec, vectors, &context);
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                              \
  template class MatrixPlanImpl<SpmspvOptions, SparseOperands<Scalar, Ordinal>, Exec,   \
                                CsrArrays<Scalar, Ordinal, Offset>>;                    \
  template void spmspv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&, \
                            const SparseOperands<Scalar, Ordinal>&, const SpmspvOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
