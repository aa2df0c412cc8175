#include <quintet/spmv.hpp>

#include "instances.hpp"
#include "matrix/matrix_plan.hpp"
#include "spmv/checks.hpp"
#include "spmv/generic/scatter.hpp"
#include "spmv/model/explain.hpp"
#include "spmv/product.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
class OpPlan<SpmvOptions, Exec, CsrArrays<Scalar, Ordinal, Offset>> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Source = PlanInput<SpmvOptions, Matrix>;
  using Product = spmv::Product<Exec, Scalar, Ordinal, Offset>;

 public:
  static constexpr Family family = Family::spmv;
  static constexpr FamilyLabels labels = {"spmv", "quintet::spmv::plan", "quintet::spmv::prepare",
                                          "quintet::spmv::apply", "quintet::spmv::update_values"};

  static constexpr Reads reads = Reads::all;

  static SpmvOptions without_copies(SpmvOptions options, Op /*op*/) {
    // merge_path holds a few words a tile, and keeps a GPU busy whatever the rows' lengths.
    const bool is_bare = is_host<Exec> || options.memory_limit;
    options.algorithm = is_bare ? SpmvAlgorithm::csr_vector : SpmvAlgorithm::merge_path;
    return options;
  }

  static void require_valid(const SpmvOptions& options, const Matrix& /*A*/) {
    spmv::require_valid(options);
  }

  static void require_operands(const Exec& exec, Op op, const Matrix& A,
                               const Operands<Scalar>& io) {
    spmv::require_operands(exec, op, A, io);
  }

  OpPlan(Context<Exec>& context, Op op, const Source& input)
      : product_(make_product(context, op, input)) {}

  void run(const Exec& exec, Operands<Scalar> io, const FaultSink& faults,
           PendingSample& sample) const {
    io.checks = ProductChecks{
        .faults = faults, .array_length = product_.features().entries, .sample = &sample};
    product_.apply(exec, io);
  }

  void update_values(const Exec& exec, const Source& input) {
    product_.update_values(exec, input.A);
  }

  void explain(Report& report, const Source& /*input*/) const {
    report.layout = product_.describe();
    spmv::explain(report, product_.features(), product_.decision());
  }

 private:
  static Product make_product(Context<Exec>& context, Op op, const Source& input) {
    const auto decide = [&](const spmv::Problem& problem, const spmv::Inquiries& inquiries) {
      const spmv::Identity identity = {operation_name(labels, op),
                                       Device<Exec>::properties(context.exec).name,
                                       is_complex<Scalar>, input.facts.hash};
      return spmv::decide(problem, identity, context.bytes_held(), inquiries);
    };
    return Product(context, op, input.A, input.options, input.profile, true, decide);
  }

  Product product_;
};

namespace spmv {
namespace {

/// Enqueues a one-shot product. What reads A straight from CSR checks it on the way, and reports to
/// `io.checks`; a conversion validates it first.
template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply_once(Context<Exec>& context, Op op, CsrArrays<Scalar, Ordinal, Offset> A,
                   Operands<Scalar> io, const SpmvOptions& options) {
  const Exec& exec = context.exec;
  const bool is_automatic = options.algorithm == SpmvAlgorithm::automatic;
  const bool analyses = !is_automatic && !runs_from_csr(options.algorithm);
  // The host form of the scatter is repeatable as it is.
  const bool scatters = op != Op::none && is_automatic && (is_host<Exec> || !options.deterministic);
  const auto is_empty = [&] { return A.pattern.entries == 0 || A.pattern.cols == 0; };
  if (is_empty() ? is_host<Exec> : analyses || (op != Op::none && !scatters)) {
    A = validated(exec, A);
    io.checks.is_validated = true;
  } else if constexpr (is_host<Exec>) {
    A = trimmed(A, inspect_offsets(exec, A.pattern));
  }
  io.checks.array_length = A.pattern.entries;

  if (is_empty() && (is_host<Exec> || io.checks.is_validated)) {
    return generic::scale(exec, io.beta, io.y);
  }
  // With nothing to multiply, a GPU's scatter only scales y and checks the offsets.
  if (scatters || is_empty())
    return generic::scatter(context, A, op == Op::conjugate_transpose, io);

  const auto decide = [&](const Problem& problem, const Inquiries& device) {
    return Decision{decide_once(problem, max(io.y.cols, Index{1}), device), {}, {}};
  };
  const DeviceProfile& profile = profile_for(exec, options.profile);
  Product<Exec, Scalar, Ordinal, Offset>(context, op, A, options, profile, analyses, decide)
      .apply(exec, io);
}

}  // namespace
}  // namespace spmv

template <class Exec, class Scalar, class Ordinal, class Offset>
void spmv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
               const Operands<Scalar>& operands, const SpmvOptions& options) {
  constexpr const char* label = "quintet::spmv::once";
  public_call(label, [&] {
    spmv::require_valid(options);
    spmv::require_operands(exec, op, A, operands);
    require_on_device(exec, A);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::spmv, options.backend),
                          options.workspace, nullptr);
    if (operands.alpha == Scalar(0) || A.pattern.rows == 0) {
      return spmv::generic::scale(exec, operands.beta, operands.y);
    }
    FaultSlot& faults = context.faults();
    Operands<Scalar> io = operands;
    io.checks = ProductChecks{.faults = faults.sink(), .is_validated = false};
    spmv::multiply_once(context, op, A, io, options);

    // Only a workspace can carry an error to a later call.
    if (!is_host<Exec> && (options.workspace || Device<Exec>::is_capturing(exec))) return;
    fence(exec, label);
    try {
      faults.throw_if_fault();
    } catch (const StructureError&) {
      inspect_pattern(exec, A.pattern);  // which names the row
      throw;
    }
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                            \
  template class MatrixPlanImpl<SpmvOptions, Operands<Scalar>, Exec,                  \
                                CsrArrays<Scalar, Ordinal, Offset>>;                  \
  template void spmv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&, \
                          const Operands<Scalar>&, const SpmvOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
