// What the plans of all families do alike: keep a matrix, a mode for each Op, and the checks.
#pragma once

#include <array>
#include <quintet/detail/matrix_plan_impl.hpp>
#include <quintet/matrix.hpp>

#include "runtime/context.hpp"
#include "matrix/plan_checks.hpp"
#include "runtime/public_call.hpp"
#include "runtime/report.hpp"
#include "matrix/watch.hpp"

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
struct PlanInput {
  Matrix A;  // trimmed to its last offset
  Options options;
  const DeviceProfile& profile;  // that of `options`, or the device's
  Backend backend;
  PatternFacts facts;
};

/// The part of a plan that serves one Op. A family specialises it for its options, with
///   labels, reads, require_valid(options, A), require_operands(exec, op, A, vectors)   (static)
///   without_copies(options, op): the options for a plan that holds as little as it can (static)
///   OpPlan(context, op, input)
///   run(exec, vectors), update_values(exec, input), explain(report, input)
/// and where they apply
///   run(exec, vectors, faults, sample) in place of run, if its kernels can take a sample along
///   grown_bytes(), if its calls may allocate
///   resolve(exec, A, facts, options), used_entries(options), update_waits(options)     (static)
template <class Options, class Exec, class Matrix>
class OpPlan;

inline std::string operation_name(const FamilyLabels& labels, Op op) {
  return op == Op::none ? labels.name : concat(labels.name, '_', to_string(op));
}

template <class Options, class Vectors, class Exec, class Matrix>
struct MatrixPlanImpl<Options, Vectors, Exec, Matrix>::State {
  using Family = OpPlan<Options, Exec, Matrix>;

  struct Prepared {
    PlanMemory storage;
    Family mode;
    double seconds;  // that it took to make
    bool lacked_memory = false;
  };

  State(const Exec& exec, const Matrix& A, Owner matrix_owner, const Options& options)
      : input{.A = A,
              .options = options,
              .profile = profile_for(exec, input.options.profile),
              .backend = resolve_backend<Exec>(options.backend),
              .facts = inspect_pattern(exec, A.pattern, Sides::sample)},
        owner(std::move(matrix_owner)),
        device(Device<Exec>::id(exec)) {
    input.A = trimmed(A, input.facts.entries);
    if constexpr (requires { Family::used_entries(options); }) {
      Family::resolve(exec, input.A, input.facts, input.options);
      used = Family::used_entries(input.options);
    }
    if (!options.check_matrix) return;
    watch.emplace(exec, input.backend, words_of(input.A, used), input.facts.anchor(used),
                  Family::reads, faults);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() = default;

  PlanInput<Options, Matrix> input;
  Owner owner;
  int device;
  UsedEntries used = UsedEntries::all;
  FaultSlot faults;
  std::optional<MatrixWatch<Exec>> watch;
  const char* stale_reason = nullptr;  // why it refuses to run until an update succeeds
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

  Prepared make_mode(const Exec& exec, Op op, const PlanInput<Options, Matrix>& from) const {
    return public_call(Family::labels.prepare, [&] {
      const Kokkos::Timer timer;
      PlanMemory storage = {.held_elsewhere = bytes_held()};
      if constexpr (requires { from.options.memory_limit; })
        storage.limit = from.options.memory_limit;
      Context<Exec> context(exec, from.backend, from.options.workspace, &storage);
      Family mode(context, canonical(op), from);
      fence(exec, Family::labels.prepare);  // frees the workspace for a call on any instance
      return Prepared{std::move(storage), std::move(mode), timer.seconds()};
    });
  }

  /// An automatic choice that cannot be allocated gives way to the algorithm that needs least.
  Prepared make_mode(const Exec& exec, Op op) const {
    try {
      return make_mode(exec, op, input);
    } catch (const OutOfMemoryError&) {
      if (input.options.algorithm != decltype(input.options.algorithm)::automatic) throw;
    }
    PlanInput<Options, Matrix> lean = input;
    lean.options = Family::without_copies(input.options, op);
    Prepared made = make_mode(exec, op, lean);
    made.lacked_memory = true;
    return made;
  }

  void throw_if_fault() {
    if (!faults.has_fault()) return;
    stale_reason = "the matrix has changed since the plan took it";
    faults.throw_if_fault();
  }

  void require_usable(const Exec& exec) {
    require_device(exec, device);
    throw_if_fault();
    if (stale_reason == nullptr) return;
    throw StateError(stale_reason, ": the plan runs again once update_values succeeds");
  }

  const Family& prepared(const Exec& exec, Op op) {
    require_usable(exec);
    std::optional<Prepared>& wanted = slot(op);
    if (!wanted) wanted = make_mode(exec, op);
    return wanted->mode;
  }

  /// A host compares before it computes, and so throws at once.
  void run(const Exec& exec, const Family& mode, const Vectors& vectors) {
    PendingSample sample = watch ? watch->next_sample(exec) : PendingSample{};
    const auto compare = [&] {
      if (sample.is_due()) run_checksums(exec, input.backend, {{sample.take()}});
    };
    if constexpr (is_host<Exec>) {
      compare();
      throw_if_fault();
    }
    if constexpr (requires { mode.run(exec, vectors, faults.sink(), sample); }) {
      mode.run(exec, vectors, faults.sink(), sample);
      compare();
    } else {
      compare();
      mode.run(exec, vectors);
    }
  }

  void update_values(const Exec& exec, const Matrix& given, const Owner& given_owner) {
    require_device(exec, device);
    throw_if_fault();
    input.A = of_planned_size(exec, size_of(input.A.pattern), given, "the matrix");
    owner = given_owner;
    if (watch) {
      watch->refresh(exec, words_of(input.A, used));
      bool waits = is_host<Exec>;
      if constexpr (requires { Family::update_waits(input.options); }) {
        waits = waits || Family::update_waits(input.options);
      }
      if (waits) {
        fence(exec, Family::labels.update_values);
        faults.throw_if_fault();
      }
    }
    for (auto& any : modes) {
      if (any) any->mode.update_values(exec, input);
    }
    stale_reason = nullptr;
  }
};

// Not defaulted, or HIP would compile it for the device too.
template <class Options, class Vectors, class Exec, class Matrix>
MatrixPlanImpl<Options, Vectors, Exec, Matrix>::MatrixPlanImpl() noexcept : state_(nullptr) {}

template <class Options, class Vectors, class Exec, class Matrix>
MatrixPlanImpl<Options, Vectors, Exec, Matrix>::MatrixPlanImpl(MatrixPlanImpl&&) noexcept = default;

template <class Options, class Vectors, class Exec, class Matrix>
auto MatrixPlanImpl<Options, Vectors, Exec, Matrix>::operator=(MatrixPlanImpl&&) noexcept -> MatrixPlanImpl& = default;

template <class Options, class Vectors, class Exec, class Matrix>
MatrixPlanImpl<Options, Vectors, Exec, Matrix>::~MatrixPlanImpl() = default;

template <class Options, class Vectors, class Exec, class Matrix>
MatrixPlanImpl<Options, Vectors, Exec, Matrix>::MatrixPlanImpl(const Exec& exec, const Matrix& A,
                                               const Owner& owner, const Options& options) {
  public_call(State::Family::labels.plan, [&] {
    const Kokkos::Timer timer;
    State::Family::require_valid(options, A);
    require_on_device(exec, A);
    state_ = std::make_unique<State>(exec, A, owner, options);
    prepare(exec, Op::none);
    if (auto& first = state_->slot(Op::none)) first->seconds = timer.seconds();
  });
}

template <class Options, class Vectors, class Exec, class Matrix>
auto MatrixPlanImpl<Options, Vectors, Exec, Matrix>::state() const -> State& {
  return built(state_);
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::prepare(const Exec& exec, Op op) {
  state().prepared(exec, op);
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::run(const Exec& exec, Op op,
                                                 const Vectors& vectors) const {
  public_call(State::Family::labels.run, [&] {
    State& plan = state();
    State::Family::require_operands(exec, op, plan.input.A, vectors);
    plan.run(exec, plan.prepared(exec, op), vectors);
  });
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::mark_stale() {
  state().stale_reason = "the last update_values failed";
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::update_values(const Exec& exec, const Matrix& A,
                                                           const Owner& owner) {
  public_call(State::Family::labels.update_values, [&] { state().update_values(exec, A, owner); });
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::check(const Exec& exec) const {
  public_call(check_label, [&] {
    State& plan = state();
    plan.require_usable(exec);
    if (plan.watch) plan.watch->compare_all(exec);
    fence(exec, check_label);
    plan.throw_if_fault();
  });
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::validate(const Exec& exec, const Matrix& A) const {
  require_pattern(exec, size_of(state().input.A.pattern), state().input.facts.hash, A.pattern,
                  "the matrix");
}

template <class Options, class Vectors, class Exec, class Matrix>
Report MatrixPlanImpl<Options, Vectors, Exec, Matrix>::report(Op op) const {
  State& plan = state();
  const auto& prepared = plan.slot(op);
  if (!prepared) throw StateError("the plan has not been prepared for Op::", to_string(op));
  Report report =
      start_report(operation_name(State::Family::labels, op), Exec::name(), plan.input.profile,
                   plan.input.backend, prepared->seconds, plan.bytes_held());
  prepared->mode.explain(report, plan.input);
  if (prepared->lacked_memory) report.reason = "the model's choice could not be allocated";
  return report;
}

}  // namespace quintet::detail
