// SpMV's plan and one-shot call: transpose if need be, analyse, choose, convert, multiply.
#include <optional>
#include <quintet/error.hpp>
#include <quintet/spmv.hpp>

#include "instances.hpp"
#include "matrix/matrix_plan.hpp"
#include "matrix/transpose.hpp"
#include "model/option_checks.hpp"
#include "primitives/trial.hpp"
#include "runtime/operands.hpp"
#include "spmv/algorithms.hpp"
#include "spmv/scatter.hpp"
#include "spmv/trial.hpp"

namespace quintet::detail {

namespace spmv {

inline void require_valid(const SpmvOptions& options) {
  constexpr int widest_window = 1 << 20;
  require_common(options);
  require_parameters(options.lanes_per_row, options.block_threads, options.panels);
  require_within("sort_window", options.sort_window, widest_window);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void require_operands(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                      const Operands<Scalar>& io) {
  const std::string_view op_name = to_string(op);  // refuses a value that is no Op
  const Index inputs = op == Op::none ? A.pattern.cols : A.pattern.rows;
  const Index outputs = op == Op::none ? A.pattern.rows : A.pattern.cols;
  if (io.x.rows != inputs || io.y.rows != outputs) {
    throw ShapeError("a ", A.pattern.rows, " x ", A.pattern.cols, " matrix with Op::", op_name,
                     " needs x of ", inputs, " rows and y of ", outputs, ", but x has ", io.x.rows,
                     " and y has ", io.y.rows);
  }
  require_vectors(exec, A, {io.x, "x"}, {io.y, "y"}, InPlace::refused);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Trials<Exec, Scalar, Ordinal, Offset>::Trials(Context<Exec>& context,
                                              const CsrArrays<Scalar, Ordinal, Offset>& A)
    : exec_(context.exec), A_(A) {
  const auto zeros = [&](Index rows) {
    const DenseArray<Scalar> vector = {context.template temporary<Scalar>(rows), rows, 1, 1, rows};
    fill(exec_, "quintet::spmv::trial", rows, vector.data, Scalar(0));
    return vector;
  };
  const DenseArray<Scalar> x = zeros(A.pattern.cols);
  io_ = {Scalar(1), {x.data, x.rows, 1, 1, x.rows}, Scalar(0), zeros(A.pattern.rows)};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
model::Timing Trials<Exec, Scalar, Ordinal, Offset>::time(Backend backend, const Features& features,
                                                          const Choice& choice) const {
  return time_trial(
      exec_, backend,
      [&](Context<Exec>& context) { return convert<Scalar>(context, A_, features, choice); },
      [&](const auto& format) {
        require_operands(exec_, Op::none, A_, io_);  // as every product does
        format->apply(exec_, backend, io_);
      });
}

/// op(A): A itself, or a transposed copy.
template <class Stored, class Ordinal, class Offset>
class OpMatrix {
  using Matrix = CsrArrays<Stored, Ordinal, Offset>;

 public:
  template <class Exec>
  OpMatrix(Context<Exec>& context, Op op, const CsrPattern<Ordinal, Offset>& A)
      : conjugate_(op == Op::conjugate_transpose) {
    if (op == Op::none) return;
    transposed_ = transpose_pattern(context, A);
    values_ = context.template persistent<Stored>("quintet::spmv::transposed_values", A.entries);
  }

  /// Brings any copy's values up to date.
  template <class Exec>
  Matrix load(const Exec& exec, const Matrix& A) const {
    if (!transposed_) return A;
    gather_values(exec, A.pattern.entries, transposed_->sources, A.values, values_, conjugate_);
    return {transposed_->pattern, values_};
  }

 private:
  bool conjugate_;
  std::optional<TransposedPattern<Ordinal, Offset>> transposed_;
  Stored* values_ = nullptr;
};

/// Chooses for a matrix on its device, and keeps the slicings that it analyses for the conversion.
template <class Exec, class Scalar, class Ordinal, class Offset>
class MatrixChooser final : public FormatChooser {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  /// `operation` and `pattern_hash` are for a tuning's key, which a one-shot call never needs.
  MatrixChooser(Context<Exec>& context, const Matrix& A, Features& features,
                const DeviceProfile& profile, const SpmvOptions& options,
                std::string operation = {}, std::uint64_t pattern_hash = 0)
      : FormatChooser(Problem{features, profile, options, context.backend}),
        context_(context),
        A_(A),
        features_(features),
        operation_(std::move(operation)),
        pattern_hash_(pattern_hash) {}

  const Slicings<Ordinal>& slicings() const { return slicings_; }

 private:
  void analyse_slices(bool sorted) override {
    slicings_[sorted] = analyse_slicing(context_, A_.pattern, sorted, features_);
  }

  double time(Choice& choice) override {
    if (!trials_) trials_.emplace(context_, A_);
    return trials_->time(context_.backend, features_, choice).seconds;
  }

  model::TuningKey key() override {
    return {operation_, Device<Exec>::properties(context_.exec).name,
            key_text(problem, pattern_hash_, is_complex<Scalar>)};
  }

  Context<Exec>& context_;
  Matrix A_;
  Features& features_;
  std::string operation_;
  std::uint64_t pattern_hash_;
  Slicings<Ordinal> slicings_;
  std::optional<Trials<Exec, Scalar, Ordinal, Offset>> trials_;
};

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
    return scale(exec, io.beta, io.y);
  }
  // With nothing to multiply, a GPU's scatter only scales y and checks the offsets.
  if (scatters || is_empty()) return scatter(context, A, op == Op::conjugate_transpose, io);

  const DeviceProfile& profile = profile_for(exec, options.profile);
  A = OpMatrix<Scalar, Ordinal, Offset>(context, op, A.pattern).load(exec, A);
  Features features = assumed_features(A);
  if (analyses) analyse(context, A.pattern, options.sort_window, features);
  MatrixChooser<Exec, Scalar, Ordinal, Offset> chooser(context, A, features, profile, options);
  const Choice choice = chooser.predicted_best(profile, model::Goal{max(io.y.cols, Index{1})});
  convert<Scalar>(context, A, features, choice, chooser.slicings())
      ->apply(exec, context.backend, io);
}

}  // namespace spmv

template <class Exec, class Scalar, class Ordinal, class Offset>
class OpPlan<SpmvOptions, Exec, CsrArrays<Scalar, Ordinal, Offset>> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Source = PlanInput<SpmvOptions, Matrix>;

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
      : backend_(context.backend), matrix_(context, op, input.A.pattern) {
    const SpmvOptions& options = input.options;
    const Matrix A = matrix_.load(context.exec, input.A);
    features_ = spmv::assumed_features(A);
    if (A.pattern.entries == 0) {
      if (options.algorithm != SpmvAlgorithm::automatic)
        decision_.choice.setting.algorithm = options.algorithm;
      decision_.reason = "there is nothing to multiply";
      return;
    }
    spmv::analyse(context, A.pattern, options.sort_window, features_);
    spmv::MatrixChooser<Exec, Scalar, Ordinal, Offset> chooser(context, A, features_, input.profile,
                                                               options, operation_name(labels, op),
                                                               input.facts.hash);
    decision_ = chooser.choose_for_plan(context.bytes_held());
    unplanned_seconds_ = spmv::unplanned_seconds(chooser.problem);
    format_ = spmv::convert<Scalar>(context, A, features_, decision_.choice, chooser.slicings());
  }

  void run(const Exec& exec, Operands<Scalar> io, const FaultSink& faults,
           PendingSample& sample) const {
    if (!format_ || io.alpha == Scalar(0)) return spmv::scale(exec, io.beta, io.y);
    io.checks =
        ProductChecks{.faults = faults, .array_length = features_.entries, .sample = &sample};
    format_->apply(exec, backend_, io);
  }

  void update_values(const Exec& exec, const Source& input) {
    if (format_) format_->load_values(exec, matrix_.load(exec, input.A));
  }

  void explain(Report& report, const Source& /*input*/) const {
    report.layout = format_ ? format_->describe() : "no entries";
    spmv::explain(report, features_, decision_, unplanned_seconds_);
  }

 private:
  Backend backend_;
  spmv::OpMatrix<Scalar, Ordinal, Offset> matrix_;
  spmv::Features features_;
  spmv::Decision decision_;
  double unplanned_seconds_ = 0;
  spmv::FormatPtr<Exec, Scalar, Scalar, Ordinal, Offset> format_;  // null with no entries
};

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
      return spmv::scale(exec, operands.beta, operands.y);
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
  template class spmv::Trials<Exec, Scalar, Ordinal, Offset>;                         \
  template class MatrixPlanImpl<SpmvOptions, Operands<Scalar>, Exec,                  \
                                CsrArrays<Scalar, Ordinal, Offset>>;                  \
  template void spmv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&, \
                          const Operands<Scalar>&, const SpmvOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
