#include "core/engine.hpp"
#include "instances.hpp"
#include "spmv/checks.hpp"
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

  Mode(const Exec& exec, Op op, const Source& basis, Storage& storage)
      : product_(make_product(exec, op, basis, storage)) {}

  void run(const Exec& exec, const Operands<Scalar>& io) const { product_.apply(exec, io); }

  void update_values(const Exec& exec, const Source& basis) {
    product_.update_values(exec, basis.A);
  }

  void explain(Report& report, const Source& /*basis*/) const {
    report.layout = product_.describe();
    spmv::explain(report, product_.features(), product_.decision());
  }

 private:
  static Product make_product(const Exec& exec, Op op, const Source& basis, Storage& storage) {
    storage.limit = basis.options.memory_limit;
    Context<Exec> context(exec, basis.backend, basis.options.workspace, &storage);
    const auto decide = [&](const spmv::Problem& problem, const spmv::Inquiries& inquiries) {
      const spmv::Identity identity = {operation_name(labels, op),
                                       Device<Exec>::properties(exec).name, is_complex<Scalar>,
                                       basis.pattern_hash};
      return spmv::decide(problem, identity, context.bytes_held(), inquiries);
    };
    return Product(context, op, basis.A, basis.options, basis.profile, true, decide);
  }

  Product product_;
};

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class Engine<SpmvOptions, Operands<Scalar>, Exec, CsrArrays<Scalar, Ordinal, Offset>>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
