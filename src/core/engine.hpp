// What the plans of all families do alike: keep a matrix, a mode for each Op, and the checks.
#pragma once

#include <array>
#include <quintet/detail/engine.hpp>
#include <quintet/matrix.hpp>

#include "core/context.hpp"
#include "core/plan_checks.hpp"
#include "core/profiling.hpp"
#include "core/report.hpp"

namespace quintet::detail {

/// The names of a family's profiling regions.
struct FamilyLabels {
  const char* name;
  const char* plan;
  const char* prepare;
  const char* run;
  const char* update_values;
};

/// What a plan's modes are made from.
template <class Options, class Matrix>
struct Basis {
  Matrix A;
  Options options;
  const DeviceProfile& profile;  // that of `options`, or the device's
  Backend backend;
  std::uint64_t pattern_hash;
};

/// The part of a plan that serves one Op. A family specialises it for its options, with
///   labels, require_valid(options, A), require_operands(exec, op, A, vectors)   (static)
///   Mode(context, op, basis)
///   run(exec, vectors), update_values(exec, basis), explain(report, basis)
///   grown_bytes(), if its calls may allocate
template <class Options, class Exec, class Matrix>
class Mode;

inline std::string operation_name(const FamilyLabels& labels, Op op) {
  return op == Op::none ? labels.name : concat(labels.name, '_', to_string(op));
}

template <class Options, class Vectors, class Exec, class Matrix>
struct Engine<Options, Vectors, Exec, Matrix>::State {
  using Family = Mode<Options, Exec, Matrix>;

  struct Prepared {
    Storage storage;
    Family mode;
    double seconds;  // that it took to make
  };

  State(const Exec& exec, const Matrix& A, Owner matrix_owner, const Options& options)
      : basis{.A = A,
              .options = options,
              .profile = profile_for(exec, basis.options.profile),
              .backend = resolve_backend<Exec>(options.backend),
              .pattern_hash = validate_pattern(exec, A.pattern)},
        owner(std::move(matrix_owner)),
        device(Device<Exec>::id(exec)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() = default;

  Basis<Options, Matrix> basis;
  Owner owner;
  int device;
  bool is_stale = false;
  std::array<std::optional<Prepared>, 3> modes = {};

  /// The two transposes of a real matrix are one mode.
  static Op canonical(Op op) {
    constexpr bool is_conjugable = requires(const Matrix& A) { A.values->imag(); };
    to_string(op);  // refuses a value that is no Op
    return op == Op::conjugate_transpose && !is_conjugable ? Op::transpose : op;
  }

  std::optional<Prepared>& slot(Op op) { return modes[static_cast<std::size_t>(canonical(op))]; }

  std::size_t bytes_held() const {
    std::size_t bytes = 0;
    for (const auto& any : modes) {
      if (!any) continue;
      bytes += any->storage.bytes();
      if constexpr (requires { any->mode.grown_bytes(); }) bytes += any->mode.grown_bytes();
    }
    return bytes;
  }

  Prepared make_mode(const Exec& exec, Op op) const {
    const Region region(Family::labels.prepare);
    const Kokkos::Timer timer;
    Storage storage = {.held_elsewhere = bytes_held()};
    if constexpr (requires { basis.options.memory_limit; })
      storage.limit = basis.options.memory_limit;
    Context<Exec> context(exec, basis.backend, basis.options.workspace, &storage);
    Family mode(context, canonical(op), basis);
    wait_for(exec, Family::labels.prepare);  // frees the workspace for a call on any instance
    return {std::move(storage), std::move(mode), timer.seconds()};
  }

  const Family& prepared(const Exec& exec, Op op) {
    require_device(exec, device);
    if (is_stale) {
      throw StateError("the plan's last update_values failed: it runs again once one succeeds");
    }
    std::optional<Prepared>& wanted = slot(op);
    if (!wanted) wanted = make_mode(exec, op);
    return wanted->mode;
  }
};

// Not defaulted, or HIP would compile it for the device too.
template <class Options, class Vectors, class Exec, class Matrix>
Engine<Options, Vectors, Exec, Matrix>::Engine() noexcept : state_(nullptr) {}

template <class Options, class Vectors, class Exec, class Matrix>
Engine<Options, Vectors, Exec, Matrix>::Engine(Engine&&) noexcept = default;

template <class Options, class Vectors, class Exec, class Matrix>
auto Engine<Options, Vectors, Exec, Matrix>::operator=(Engine&&) noexcept -> Engine& = default;

template <class Options, class Vectors, class Exec, class Matrix>
Engine<Options, Vectors, Exec, Matrix>::~Engine() = default;

template <class Options, class Vectors, class Exec, class Matrix>
Engine<Options, Vectors, Exec, Matrix>::Engine(const Exec& exec, const Matrix& A,
                                               const Owner& owner, const Options& options) {
  const Region region(State::Family::labels.plan);
  const Kokkos::Timer timer;
  State::Family::require_valid(options, A);
  require_on_device(exec, A);
  state_ = std::make_unique<State>(exec, A, owner, options);
  prepare(exec, Op::none);
  if (auto& first = state_->slot(Op::none)) first->seconds = timer.seconds();
}

template <class Options, class Vectors, class Exec, class Matrix>
auto Engine<Options, Vectors, Exec, Matrix>::state() const -> State& {
  return built(state_);
}

template <class Options, class Vectors, class Exec, class Matrix>
void Engine<Options, Vectors, Exec, Matrix>::prepare(const Exec& exec, Op op) {
  state().prepared(exec, op);
}

template <class Options, class Vectors, class Exec, class Matrix>
void Engine<Options, Vectors, Exec, Matrix>::run(const Exec& exec, Op op,
                                                 const Vectors& vectors) const {
  const Region region(State::Family::labels.run);
  State::Family::require_operands(exec, op, state().basis.A, vectors);
  state().prepared(exec, op).run(exec, vectors);
}

template <class Options, class Vectors, class Exec, class Matrix>
void Engine<Options, Vectors, Exec, Matrix>::mark_stale() {
  state().is_stale = true;
}

template <class Options, class Vectors, class Exec, class Matrix>
void Engine<Options, Vectors, Exec, Matrix>::update_values(const Exec& exec, const Matrix& A,
                                                           const Owner& owner) {
  const Region region(State::Family::labels.update_values);
  State& plan = state();
  require_device(exec, plan.device);
  require_size(size_of(plan.basis.A.pattern), size_of(A.pattern), "the matrix");
  require_on_device(exec, A);
  plan.basis.A = A;
  plan.owner = owner;
  for (auto& prepared : plan.modes) {
    if (prepared) prepared->mode.update_values(exec, plan.basis);
  }
  plan.is_stale = false;
}

template <class Options, class Vectors, class Exec, class Matrix>
void Engine<Options, Vectors, Exec, Matrix>::validate(const Exec& exec, const Matrix& A) const {
  require_pattern(exec, size_of(state().basis.A.pattern), state().basis.pattern_hash, A.pattern,
                  "the matrix");
}

template <class Options, class Vectors, class Exec, class Matrix>
Report Engine<Options, Vectors, Exec, Matrix>::report(Op op) const {
  State& plan = state();
  const auto& prepared = plan.slot(op);
  if (!prepared) throw StateError("the plan has not been prepared for Op::", to_string(op));
  Report report =
      start_report(operation_name(State::Family::labels, op), Exec::name(), plan.basis.profile,
                   plan.basis.backend, prepared->seconds, plan.bytes_held());
  prepared->mode.explain(report, plan.basis);
  return report;
}

}  // namespace quintet::detail
