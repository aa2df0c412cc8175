#include <array>
#include <quintet/detail/spmv_engine.hpp>
#include <quintet/matrix.hpp>

#include "core/profiling.hpp"
#include "instances.hpp"
#include "spmv/checks.hpp"
#include "spmv/product.hpp"

namespace quintet::detail {
namespace {

std::vector<Feature> list_features(const spmv::Features& features) {
  std::vector<Feature> list = {{"rows", static_cast<double>(features.rows)},
                               {"cols", static_cast<double>(features.cols)},
                               {"entries", static_cast<double>(features.entries)},
                               {"longest_row", static_cast<double>(features.longest_row)}};
  if (features.block) list.push_back({"dense_block", static_cast<double>(*features.block)});
  return list;
}

std::string reason_for_choice(const SpmvOptions& options) {
  if (options.algorithm != SpmvAlgorithm::automatic) return "forced by the options";
  return concat("least predicted time for set-up and ", options.expected_calls,
                options.expected_calls == 1 ? " call" : " calls");
}

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
struct SpmvEngine<Exec, Scalar, Ordinal, Offset>::State {
  using Product = spmv::Product<Exec, Scalar, Ordinal, Offset>;

  struct Mode {
    Storage storage;
    Product product;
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
  std::optional<Mode>& mode(Op op) {
    to_string(op);  // refuses a value that is no Op
    if (op == Op::conjugate_transpose && !is_complex<Scalar>) op = Op::transpose;
    return modes[static_cast<std::size_t>(op)];
  }

  const Product& prepared(const Exec& exec, Op op) {
    require_device(exec, device);
    if (is_stale) {
      throw StateError("the plan's last update_values failed: it runs again once one succeeds");
    }
    std::optional<Mode>& slot = mode(op);
    if (!slot) {
      const Region region("quintet::spmv::prepare");
      Storage storage;
      Context<Exec> context(exec, backend, options.workspace, &storage);
      Product product(context, op, A, options, profile, spmv::Effort::full_analysis);
      wait_for(exec, "quintet::spmv::prepare");  // frees the workspace for a call on any instance
      slot = Mode{std::move(storage), std::move(product)};
    }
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
  std::size_t bytes = 0;
  for (const auto& any : plan.modes) bytes += any ? any->storage.bytes() : 0;
  const spmv::Decision& decision = mode->product.decision();
  return {.operation = op == Op::none ? "spmv" : concat("spmv_", to_string(op)),
          .execution_space = Exec::name(),
          .profile = plan.profile.name,
          .backend = plan.backend,
          .algorithm = std::string(to_string(decision.choice.algorithm)),
          .layout = mode->product.describe(),
          .reason = reason_for_choice(plan.options),
          .predicted_seconds = decision.ranking.front().seconds,
          .bytes_held = bytes,
          .features = list_features(mode->product.features()),
          .ranking = decision.ranking};
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class SpmvEngine<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
