#include <array>
#include <quintet/detail/spmv_engine.hpp>
#include <quintet/matrix.hpp>

#include "core/profiling.hpp"
#include "instances.hpp"
#include "spmv/checks.hpp"
#include "spmv/model/explain.hpp"
#include "spmv/product.hpp"

namespace quintet::detail {
namespace {

std::string operation_name(Op op) {
  return op == Op::none ? "spmv" : concat("spmv_", to_string(op));
}

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
struct SpmvEngine<Exec, Scalar, Ordinal, Offset>::State {
  using Product = spmv::Product<Exec, Scalar, Ordinal, Offset>;

  struct Mode {
    Storage storage;
    Product product;
    double seconds;  // that it took to make
  };

  Matrix A;
  Owner owner;
  SpmvOptions options;
  DeviceProfile profile;
  Backend backend;
  int device;
  std::uint64_t pattern_hash;
  bool is_stale = false;
  std::array<std::optional<Mode>, 3> modes = {};

  /// The two transposes of a real matrix are one mode.
  static Op canonical(Op op) {
    to_string(op);  // refuses a value that is no Op
    return op == Op::conjugate_transpose && !is_complex<Scalar> ? Op::transpose : op;
  }

  std::optional<Mode>& mode(Op op) { return modes[static_cast<std::size_t>(canonical(op))]; }

  std::size_t bytes_held() const {
    std::size_t bytes = 0;
    for (const auto& any : modes) bytes += any ? any->storage.bytes() : 0;
    return bytes;
  }

  Mode make_mode(const Exec& exec, Op op) const {
    const Region region("quintet::spmv::prepare");
    const Kokkos::Timer timer;
    Storage storage = {options.memory_limit, bytes_held()};
    Context<Exec> context(exec, backend, options.workspace, &storage);
    const auto decide = [&](const spmv::Problem& problem, const spmv::Inquiries& inquiries) {
      const spmv::Identity identity = {operation_name(canonical(op)),
                                       Device<Exec>::properties(exec).name, is_complex<Scalar>,
                                       pattern_hash};
      return spmv::decide(problem, identity, context.bytes_held(), inquiries);
    };
    Product product(context, op, A, options, profile, true, decide);
    wait_for(exec, "quintet::spmv::prepare");  // frees the workspace for a call on any instance
    return {std::move(storage), std::move(product), timer.seconds()};
  }

  const Product& prepared(const Exec& exec, Op op) {
    require_device(exec, device);
    if (is_stale) {
      throw StateError("the plan's last update_values failed: it runs again once one succeeds");
    }
    std::optional<Mode>& slot = mode(op);
    if (!slot) slot = make_mode(exec, op);
    return slot->product;
  }

  void require_same_shape(const Matrix& other) const {
    const auto& mine = A.pattern;
    const auto& theirs = other.pattern;
    if (theirs.rows != mine.rows || theirs.cols != mine.cols || theirs.entries != mine.entries) {
      throw ShapeError("the plan is for a ", mine.rows, " x ", mine.cols, " matrix of ",
                       mine.entries, " entries, but this one is ", theirs.rows, " x ", theirs.cols,
                       " with ", theirs.entries);
    }
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
SpmvEngine<Exec, Scalar, Ordinal, Offset>::SpmvEngine() noexcept = default;

template <class Exec, class Scalar, class Ordinal, class Offset>
SpmvEngine<Exec, Scalar, Ordinal, Offset>::SpmvEngine(SpmvEngine&&) noexcept = default;

template <class Exec, class Scalar, class Ordinal, class Offset>
auto SpmvEngine<Exec, Scalar, Ordinal, Offset>::operator=(SpmvEngine&&) noexcept
    -> SpmvEngine& = default;

template <class Exec, class Scalar, class Ordinal, class Offset>
SpmvEngine<Exec, Scalar, Ordinal, Offset>::~SpmvEngine() = default;

template <class Exec, class Scalar, class Ordinal, class Offset>
SpmvEngine<Exec, Scalar, Ordinal, Offset>::SpmvEngine(const Exec& exec, const Matrix& A,
                                                      const Owner& owner,
                                                      const SpmvOptions& options) {
  const Region region("quintet::spmv::plan");
  const Kokkos::Timer timer;
  spmv::require_valid(options);
  require_on_device(exec, A);
  state_ = std::make_unique<State>(
      State{.A = A,
            .owner = owner,
            .options = options,
            .profile = options.profile ? *options.profile : device_profile(exec),
            .backend = resolve_backend<Exec>(options.backend),
            .device = Device<Exec>::id(exec),
            .pattern_hash = validate_pattern(exec, A.pattern)});
  prepare(exec, Op::none);
  if (auto& mode = state_->mode(Op::none)) mode->seconds = timer.seconds();
}

template <class Exec, class Scalar, class Ordinal, class Offset>
auto SpmvEngine<Exec, Scalar, Ordinal, Offset>::state() const -> State& {
  if (!state_) throw StateError("the plan is empty: it was never built, or was moved from");
  return *state_;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpmvEngine<Exec, Scalar, Ordinal, Offset>::prepare(const Exec& exec, Op op) {
  state().prepared(exec, op);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpmvEngine<Exec, Scalar, Ordinal, Offset>::apply(const Exec& exec, Op op,
                                                      const Operands<Scalar>& operands) const {
  const Region region("quintet::spmv::apply");
  spmv::require_operands(exec, op, state().A, operands);
  state().prepared(exec, op).apply(exec, operands);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpmvEngine<Exec, Scalar, Ordinal, Offset>::mark_stale() {
  state().is_stale = true;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpmvEngine<Exec, Scalar, Ordinal, Offset>::update_values(const Exec& exec, const Matrix& A,
                                                              const Owner& owner) {
  const Region region("quintet::spmv::update_values");
  State& plan = state();
  require_device(exec, plan.device);
  plan.require_same_shape(A);
  require_on_device(exec, A);
  plan.A = A;
  plan.owner = owner;
  for (auto& mode : plan.modes) {
    if (mode) mode->product.update_values(exec, A);
  }
  plan.is_stale = false;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void SpmvEngine<Exec, Scalar, Ordinal, Offset>::validate(const Exec& exec, const Matrix& A) const {
  state().require_same_shape(A);
  if (validate_pattern(exec, A.pattern) != state().pattern_hash) {
    throw StructureError("the matrix has the plan's size, ", A.pattern.rows, " x ", A.pattern.cols,
                         " with ", A.pattern.entries, " entries, but another pattern");
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Report SpmvEngine<Exec, Scalar, Ordinal, Offset>::report(Op op) const {
  State& plan = state();
  const auto& mode = plan.mode(op);
  if (!mode) throw StateError("the plan has not been prepared for Op::", to_string(op));
  Report report;
  report.operation = operation_name(op);
  report.execution_space = Exec::name();
  report.profile = plan.profile.name();
  report.backend = plan.backend;
  report.layout = mode->product.describe();
  report.plan_seconds = mode->seconds;
  report.bytes_held = plan.bytes_held();
  spmv::explain(report, mode->product.features(), mode->product.decision());
  return report;
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class SpmvEngine<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
