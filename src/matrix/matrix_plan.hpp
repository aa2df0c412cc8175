// What the plans that hold a matrix do alike: keep it, watch it, and build an OpPlan for each Op.
#pragma once

#include <array>
#include <quintet/detail/matrix_plan_impl.hpp>
#include <quintet/matrix.hpp>

#include "matrix/plan_checks.hpp"
#include "matrix/watch.hpp"
#include "runtime/plan_state.hpp"

namespace quintet::detail {

/// A family's name in reports, and those of its profiling regions.
struct FamilyLabels {
  const char* name;
  const char* plan;
  const char* prepare;
  const char* run;
  const char* update_values;
};

/// What each OpPlan is built from.
template <class Options, class Matrix>
struct PlanInput {
  Matrix A;  // trimmed to its last offset
  Options options;
  const DeviceProfile& profile;  // that of `options`, or the device's
  PatternFacts facts;
};

/// The part of a plan that serves one Op. A family specialises it for its options, with
///   family, labels, reads                                                              (static)
///   require_valid(options, A), require_operands(exec, op, A, vectors)                  (static)
///   without_copies(options, op, A): the options for a plan that holds the least        (static)
///   OpPlan(context, op, input)
///   run(exec, vectors), update_values(exec, input), explain(report, input)
/// and where they apply
///   run(exec, vectors, faults, sample) in place of run, if its kernels can take a sample along
///   grown_bytes(), if its calls may allocate
///   resolve(exec, A, facts, options), used_entries(options), update_waits(options)     (static)
template <class Options, class Exec, class Matrix>
class OpPlan;

template <class ForOp, class Exec, class Vectors>
concept TakesSample = requires(const ForOp& plan, const Exec& exec, const Vectors& vectors,
                               PendingSample& sample) {
  plan.run(exec, vectors, FaultSink{}, sample);
};

template <class ForOp, class Options>
bool update_waits([[maybe_unused]] const Options& options) {
  if constexpr (requires { ForOp::update_waits(options); }) {
    return ForOp::update_waits(options);
  } else {
    return false;
  }
}

inline std::string operation_name(const FamilyLabels& labels, Op op) {
  return op == Op::none ? labels.name : concat(labels.name, '_', to_string(op));
}

template <class Options, class Vectors, class Exec, class Matrix>
struct MatrixPlanImpl<Options, Vectors, Exec, Matrix>::State : PlanState<Exec> {
  using ForOp = OpPlan<Options, Exec, Matrix>;
  using PlanState<Exec>::backend;
  using PlanState<Exec>::faults;
  using PlanState<Exec>::memory;

  struct Prepared {
    ForOp plan;
    double seconds;  // that it took to build
    bool lacked_memory = false;
  };

  State(const Exec& exec, const Matrix& A, Owner matrix_owner, const Options& options)
      : PlanState<Exec>(exec, ForOp::family, options.backend),
        input{.A = A,
              .options = options,
              .profile = profile_for(exec, input.options.profile),
              .facts = {}},
        owner(std::move(matrix_owner)) {
    ForOp::require_valid(options, A);
    require_on_device(exec, A);
    const int block = block_size_in(A);
    input.facts = inspect_named(exec, A.pattern, block > 1 ? blocks_name : nullptr, Sides::sample);
    input.A = trimmed(A, input.facts.entries);
    if constexpr (requires { ForOp::used_entries(options); }) {
      ForOp::resolve(exec, input.A, input.facts, input.options);
      used = ForOp::used_entries(input.options);
    }
    if constexpr (requires { options.memory_limit; }) memory.limit = options.memory_limit;
    if (options.check_matrix) {
      watch.emplace(exec, backend, words_of(input.A, used),
                    input.facts.anchor(used) * block * block, ForOp::reads, faults);
    }
    prepared(exec, Op::none);
  }

  PlanInput<Options, Matrix> input;
  Owner owner;
  UsedEntries used = UsedEntries::all;
  std::optional<MatrixWatch<Exec>> watch;
  bool update_failed = false;
  int faults_at_update = 0;
  std::array<std::optional<Prepared>, 3> by_op = {};

  /// The two transposes of a real matrix are one.
  static Op canonical(Op op) {
    constexpr bool is_conjugable = requires(const Matrix& A) { A.values->imag(); };
    to_string(op);  // refuses a value that is no Op
    return op == Op::conjugate_transpose && !is_conjugable ? Op::transpose : op;
  }

  std::optional<Prepared>& slot(Op op) { return by_op[static_cast<std::size_t>(canonical(op))]; }

  /// What calls have allocated since the plan was built.
  std::size_t grown_bytes() const {
    std::size_t bytes = 0;
    if constexpr (requires(const ForOp& plan) { plan.grown_bytes(); }) {
      for (const auto& any : by_op) bytes += any ? any->plan.grown_bytes() : 0;
    }
    return bytes;
  }

  /// Holds no more memory than before if it throws.
  Prepared build(const Exec& exec, Op op, const PlanInput<Options, Matrix>& from) {
    const std::size_t blocks_before = memory.blocks.size();
    try {
      return public_call(ForOp::labels.prepare, [&] {
        const Kokkos::Timer timer;
        Context<Exec> context(exec, backend, from.options.workspace, &memory);
        ForOp plan(context, canonical(op), from);
        fence(exec, ForOp::labels.prepare);  // frees the workspace for a call on any instance
        return Prepared{std::move(plan), timer.seconds()};
      });
    } catch (...) {
      memory.blocks.resize(blocks_before);
      throw;
    }
  }

  /// An automatic choice that cannot be allocated gives way to the algorithm that needs least.
  Prepared build(const Exec& exec, Op op) {
    try {
      return build(exec, op, input);
    } catch (const OutOfMemoryError&) {
      if (input.options.algorithm != decltype(input.options.algorithm)::automatic) throw;
    }
    PlanInput<Options, Matrix> lean = input;
    lean.options = ForOp::without_copies(input.options, op, input.A);
    lean.options.autotune = false;
    lean.options.tuning.reset();
    Prepared built = build(exec, op, lean);
    built.lacked_memory = true;
    return built;
  }

  void require_current() const {
    if (!update_failed && faults.thrown() == faults_at_update) return;
    throw StateError(update_failed ? "the last update_values failed"
                                   : "the matrix has changed since the plan took it",
                     ": the plan runs again once update_values succeeds");
  }

  const ForOp& prepared(const Exec& exec, Op op) {
    require_current();
    std::optional<Prepared>& wanted = slot(op);
    if (!wanted) wanted = build(exec, op);
    return wanted->plan;
  }
};

template <class Options, class Vectors, class Exec, class Matrix>
MatrixPlanImpl<Options, Vectors, Exec, Matrix>::MatrixPlanImpl(const Exec& exec, const Matrix& A,
                                                               const Owner& owner,
                                                               const Options& options)
    : state_(build_plan<State>(State::ForOp::labels.plan, exec, A, owner, options)) {}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::prepare(const Exec& exec, Op op) {
  use_plan(State::ForOp::labels.prepare, exec, state_,
           [&](State& state) { state.prepared(exec, op); });
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::run(const Exec& exec, Op op,
                                                         const Vectors& vectors) const {
  using ForOp = typename State::ForOp;
  use_plan(ForOp::labels.run, exec, state_, [&](State& state) {
    ForOp::require_operands(exec, op, state.input.A, vectors);
    const ForOp& plan = state.prepared(exec, op);
    PendingSample sample = state.watch ? state.watch->next_sample(exec) : PendingSample{};
    const auto compare = [&] {
      if (sample.is_due()) run_checksums(exec, state.backend, {{sample.take()}});
    };
    // A host compares before it computes, and so throws at once.
    if constexpr (is_host<Exec>) {
      compare();
      state.faults.throw_if_fault();
    }
    if constexpr (TakesSample<ForOp, Exec, Vectors>) {
      plan.run(exec, vectors, state.faults.sink(), sample);
      compare();
    } else {
      compare();
      plan.run(exec, vectors);
    }
  });
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::mark_stale() {
  state_->update_failed = true;
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::update_values(const Exec& exec,
                                                                   const Matrix& A,
                                                                   const Owner& owner) {
  using ForOp = typename State::ForOp;
  use_plan(ForOp::labels.update_values, exec, state_, [&](State& state) {
    auto& input = state.input;
    require_same_blocks(input.A, A);
    input.A = of_planned_size(exec, size_of(input.A.pattern), A, "the matrix");
    state.owner = owner;
    if (state.watch) {
      state.watch->refresh(exec, words_of(input.A, state.used));
      if (is_host<Exec> || update_waits<ForOp>(input.options)) {
        fence(exec, ForOp::labels.update_values);
        state.faults.throw_if_fault();
      }
    }
    for (auto& any : state.by_op) {
      if (any) any->plan.update_values(exec, input);
    }
    state.update_failed = false;
    state.faults_at_update = state.faults.thrown();
  });
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::check(const Exec& exec) const {
  check_plan(exec, state_, [&](State& state) {
    state.require_current();
    if (state.watch) state.watch->compare_all(exec);
  });
}

template <class Options, class Vectors, class Exec, class Matrix>
void MatrixPlanImpl<Options, Vectors, Exec, Matrix>::validate(const Exec& exec,
                                                              const Matrix& A) const {
  const auto& input = state_->input;
  require_same_blocks(input.A, A);
  require_pattern(exec, size_of(input.A.pattern), input.facts.hash, A.pattern, "the matrix");
}

template <class Options, class Vectors, class Exec, class Matrix>
Report MatrixPlanImpl<Options, Vectors, Exec, Matrix>::report(Op op) const {
  State& state = *state_;
  const auto& prepared = state.slot(op);
  if (!prepared) throw StateError("the plan has not been prepared for Op::", to_string(op));
  Report report = state.start_report(operation_name(State::ForOp::labels, op), state.input.profile);
  if (op != Op::none) report.plan_seconds = prepared->seconds;
  report.bytes_held += state.grown_bytes();
  prepared->plan.explain(report, state.input);
  if (prepared->lacked_memory) report.reason = "the model's choice could not be allocated";
  return report;
}

}  // namespace quintet::detail
