// SpMV's plan and one-shot call: transpose if need be, analyse, choose, convert, multiply.
#include <optional>
#include <quintet/error.hpp>
#include <quintet/spmv.hpp>

#include "instances.hpp"
#include "matrix/matrix_plan.hpp"
#include "model/option_checks.hpp"
#include "primitives/trial.hpp"
#include "spmv/algorithms.hpp"
#include "spmv/op_matrix.hpp"
#include "spmv/operands.hpp"
#include "spmv/scatter.hpp"
#include "spmv/spmm.hpp"
#include "spmv/trial.hpp"

namespace quintet::detail {

namespace spmv {

inline void require_valid(const SpmvOptions& options) {
  constexpr int widest_window = 1 << 20;
  require_common(options);
  to_string(options.storage);  // refuses a value outside the enumeration
  require_parameters(options.lanes_per_row, options.block_threads, options.panels);
  require_within("sort_window", options.sort_window, widest_window);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
Trials<Exec, Scalar, Ordinal, Offset>::Trials(Context<Exec>& context,
                                              const StoredCsr<Ordinal, Offset>& A,
                                              const CsrPattern<Ordinal, Offset>& analysed)
    : exec_(context.exec), A_(A), analysed_(analysed) {
  const auto zeros = [&](Index rows) {
    const DenseArray<Scalar> vector = {context.template temporary<Scalar>(rows), rows, 1, 1, rows};
    fill(exec_, "quintet::spmv::trial", rows, vector.data, Scalar(0));
    return vector;
  };
  const DenseArray<Scalar> x = zeros(analysed.cols);
  io_ =
      Operands<Scalar>{Scalar(1), {x.data, x.rows, 1, 1, x.rows}, Scalar(0), zeros(analysed.rows)};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
model::Timing Trials<Exec, Scalar, Ordinal, Offset>::time(Backend backend, const Features& features,
                                                          const Choice& choice) const {
  return time_trial(
      exec_, backend,
      [&](Context<Exec>& context) {
        return convert<Double<Scalar>>(context, A_, analysed_, features, choice);
      },
      [&](const auto& format) {
        // As every product does.
        require_operands(exec_, Op::none,
                         BlockArrays<Scalar, Ordinal, Offset>{{A_.pattern}, A_.block.size}, io_);
        format->apply(exec_, backend, io_);
      });
}

template <class Scalar>
struct AddDotTerms {
  Operands<Scalar> io;

  KOKKOS_FUNCTION void operator()(Index i, Scalar& sum) const {
    sum += io.dot_terms != nullptr ? io.dot_terms[i] : dot_term(io, i, element(io.y, i));
  }
};

/// Adds up the `count` parts of x^H y that the product has left, or with none forms it from the
/// vectors. Kokkos adds in a fixed order.
template <class Exec, class Scalar>
void finish_dot(const Exec& exec, const Operands<Scalar>& io, Index count) {
  using Result =
      Kokkos::View<Scalar, typename Exec::memory_space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  Kokkos::parallel_reduce("quintet::spmv::dot",
                          Range<Exec>(exec, 0, io.dot_terms != nullptr ? count : io.y.rows),
                          AddDotTerms<Scalar>{io}, Result(io.dot));
}

template <class Scalar, class Ordinal, class Offset>
Features assumed_features(const StoredCsr<Ordinal, Offset>& A) {
  const auto [rows, cols, entries] = expanded_size(A.pattern, A.block.size);
  Features features = assumed_features<Scalar>(CsrPattern<Ordinal, Offset>{rows, cols, entries},
                                               A.values.is_single);
  features.stored_block = A.block.size;
  return features;
}

/// Chooses for a matrix on its device, and keeps what it analyses for the conversion.
template <class Exec, class Scalar, class Ordinal, class Offset>
class MatrixChooser final : public FormatChooser {
  using Matrix = StoredCsr<Ordinal, Offset>;

 public:
  /// `operation` and `pattern_hash` are for a tuning's key, which a one-shot call never needs.
  MatrixChooser(Context<Exec>& context, const Matrix& A, Features& features,
                const DeviceProfile& profile, const SpmvOptions& options,
                std::string operation = {}, std::uint64_t pattern_hash = 0)
      : FormatChooser(Problem{features, profile, options, context.backend}),
        context_(context),
        A_(A),
        analysed_(A.pattern),
        features_(features),
        operation_(std::move(operation)),
        pattern_hash_(pattern_hash) {}

  /// Of a block matrix it expands the pattern into temporaries, but never the values.
  void analyse_pattern() {
    if (A_.has_blocks()) {
      const auto [offsets, columns] = context_.template temporary_together<Offset, Ordinal>(
          features_.rows + 1, features_.entries);
      analysed_ = expand_pattern(context_.exec, A_.pattern, A_.block.size, offsets, columns);
    }
    spmv::analyse(context_, analysed_, problem.options.sort_window, features_);
  }

  auto convert(const Choice& choice) const {
    return spmv::convert<Double<Scalar>>(context_, A_, analysed_, features_, choice, slicings_);
  }

 private:
  void analyse_slices(bool sorted) override {
    slicings_[sorted] = analyse_slicing(context_, analysed_, sorted, features_);
  }

  double time(Choice& choice) override {
    if (!trials_) trials_.emplace(context_, A_, analysed_);
    return trials_->time(context_.backend, features_, choice).seconds;
  }

  model::TuningKey key() override {
    return {operation_, Device<Exec>::properties(context_.exec).name,
            key_text(problem, pattern_hash_, is_complex<Scalar>)};
  }

  Context<Exec>& context_;
  Matrix A_;
  CsrPattern<Ordinal, Offset> analysed_;
  Features& features_;
  std::string operation_;
  std::uint64_t pattern_hash_;
  Slicings<Ordinal> slicings_;
  std::optional<Trials<Exec, Scalar, Ordinal, Offset>> trials_;
};

/// Enqueues a one-shot product. What reads A straight from CSR checks it on the way, and reports to
/// `io.checks`; a conversion validates it first.
template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
void multiply_once(Context<Exec>& context, Op op, BlockArrays<Stored, Ordinal, Offset> A,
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
    return store_zero_sums(exec, io);
  }
  // With nothing to multiply, a GPU's scatter only scales y and checks the offsets.
  const bool gathers = !scatters && !is_empty();
  const StoredCsr<Ordinal, Offset> stored =
      OpMatrix<Stored, Ordinal, Offset>(context, gathers ? op : Op::none, options.storage, A)
          .load(exec, A);
  if (!gathers) return scatter(context, stored, op == Op::conjugate_transpose, io);

  const DeviceProfile& profile = profile_for(exec, options.profile);
  Features features = assumed_features<Scalar>(stored);
  MatrixChooser<Exec, Scalar, Ordinal, Offset> chooser(context, stored, features, profile, options);
  if (analyses) chooser.analyse_pattern();
  if (SpmmRules(chooser.problem, 0).multiply(exec, context.backend, stored, io, 1)) return;
  const Choice choice = chooser.predicted_best(profile, model::Goal{max(io.y.cols, Index{1})});
  chooser.convert(choice)->apply(exec, context.backend, io);
}

}  // namespace spmv

template <class Exec, class Scalar, class Ordinal, class Offset>
class OpPlan<SpmvOptions, Exec, BlockArrays<Scalar, Ordinal, Offset>> {
  using Matrix = BlockArrays<Scalar, Ordinal, Offset>;
  using Source = PlanInput<SpmvOptions, Matrix>;
  using Vectors = spmv::AnyOperands<Scalar>;
  using Wide = spmv::Double<Scalar>;

 public:
  static constexpr Family family = Family::spmv;
  static constexpr FamilyLabels labels = {"spmv", "quintet::spmv::plan", "quintet::spmv::prepare",
                                          "quintet::spmv::apply", "quintet::spmv::update_values"};

  static constexpr Reads reads = Reads::all;

  static SpmvOptions without_copies(SpmvOptions options, Op /*op*/, const Matrix& A) {
    // merge_path holds a few words a tile, and keeps a GPU busy whatever the rows' lengths. But
    // it would copy a block matrix.
    const bool is_bare = is_host<Exec> || options.memory_limit || A.size > 1;
    options.algorithm = is_bare ? SpmvAlgorithm::csr_vector : SpmvAlgorithm::merge_path;
    return options;
  }

  static void require_valid(const SpmvOptions& options, const Matrix& A) {
    const auto [rows, cols, entries] = expanded_size(A.pattern, A.size);
    require_indexable<Ordinal, Offset>(rows, cols, entries);
    spmv::require_valid(options);
  }

  static void require_operands(const Exec& exec, Op op, const Matrix& A, const Vectors& vectors) {
    spmv::with_operands(vectors, [&](const auto& io) { spmv::require_operands(exec, op, A, io); });
  }

  OpPlan(Context<Exec>& context, Op op, const Source& input)
      : backend_(context.backend),
        source_(context, op, input.options.storage, input.A),
        matrix_(source_.load(context.exec, input.A)),
        features_(spmv::assumed_features<Scalar>(matrix_)) {
    const SpmvOptions& options = input.options;
    if (features_.entries == 0) {
      if (options.algorithm != SpmvAlgorithm::automatic)
        decision_.choice.setting.algorithm = options.algorithm;
      decision_.reason = "there is nothing to multiply";
      return;
    }
    spmv::MatrixChooser<Exec, Scalar, Ordinal, Offset> chooser(
        context, matrix_, features_, input.profile, options, operation_name(labels, op),
        input.facts.hash);
    const PatternFacts& facts =
        op == Op::none ? input.facts : inspect_pattern(context.exec, matrix_.pattern);
    features_.chunks.front().longest_row = facts.longest_row * input.A.size;
    features_.knows_longest_row = true;
    if (spmv::is_worth_analysing(chooser.problem)) {
      chooser.analyse_pattern();
      spmv::with_values<Wide>(matrix_.values, [&](const auto* values) {
        features_.coded_saving = spmv::estimate_coded_saving(context, values, features_.entries);
      });
    }
    decision_ = chooser.choose_for_plan(context.bytes_held());
    spmm_ = spmv::SpmmRules(chooser.problem, decision_.ranking.front().seconds);
    format_ = chooser.convert(decision_.choice);
    layout_ = format_->describe(context.exec);
  }

  void run(const Exec& exec, const Vectors& vectors, const FaultSink& faults,
           PendingSample& sample) const {
    const ProductChecks checks = {
        .faults = faults, .array_length = features_.entries, .sample = &sample};
    spmv::with_operands(vectors, [&](const auto& io) { multiply(exec, io, checks); });
  }

  void update_values(const Exec& exec, const Source& input) {
    if (!format_) return;
    matrix_ = source_.load(exec, input.A);
    format_->load_values(exec, matrix_);
  }

  void explain(Report& report, const Source& input) const {
    report.layout = layout_;
    const spmv::Problem problem = {features_, input.profile, input.options, backend_};
    spmv::explain(report, features_, decision_, format_ ? spmv::unplanned_seconds(problem) : 0);
  }

 private:
  template <class Vector>
  void multiply(const Exec& exec, spmv::Operands<Vector> io, const ProductChecks& checks) const {
    io.checks = checks;
    const bool forms_dot = io.epilogue == spmv::Epilogue::dot;
    const spmv::DotTerms terms =
        forms_dot && format_ ? format_->dot_terms(backend_) : spmv::DotTerms{};
    io.dot_terms = static_cast<Vector*>(terms.data);
    if (!format_ || io.alpha == Vector(0)) {
      spmv::store_zero_sums(exec, io);
    } else if (!spmm_.multiply(exec, backend_, matrix_, io, format_->vectors_at_once())) {
      format_->apply(exec, backend_, io, spmm_.most_in_format(io));
    }
    if (forms_dot) spmv::finish_dot(exec, io, terms.count);
  }

  Backend backend_;
  spmv::OpMatrix<Scalar, Ordinal, Offset> source_;
  spmv::StoredCsr<Ordinal, Offset> matrix_;
  spmv::Features features_;
  spmv::Decision decision_;
  spmv::SpmmRules spmm_;
  spmv::FormatPtr<Exec, Wide, Ordinal, Offset> format_;  // null with no entries
  std::string layout_ = "no entries";
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void spmv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
               const spmv::AnyOperands<Scalar>& operands, const SpmvOptions& options) {
  constexpr const char* label = "quintet::spmv::once";
  const auto multiply = [&]<class Vector>(spmv::Operands<Vector> io) {
    spmv::require_valid(options);
    const BlockArrays<Scalar, Ordinal, Offset> matrix = {A};
    spmv::require_operands(exec, op, matrix, io);
    require_on_device(exec, A);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::spmv, options.backend),
                          options.workspace, nullptr);
    if (io.alpha == Vector(0) || A.pattern.rows == 0) return spmv::store_zero_sums(exec, io);
    FaultSlot& faults = context.faults();
    io.checks = ProductChecks{.faults = faults.sink(), .is_validated = false};
    spmv::multiply_once(context, op, matrix, io, options);

    // Only a workspace can carry an error to a later call.
    if (!is_host<Exec> && (options.workspace || Device<Exec>::is_capturing(exec))) return;
    fence(exec, label);
    try {
      faults.throw_if_fault();
    } catch (const StructureError&) {
      inspect_pattern(exec, A.pattern);  // which names the row
      throw;
    }
  };
  public_call(label, [&] { spmv::with_operands(operands, multiply); });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                            \
  template class spmv::Trials<Exec, Scalar, Ordinal, Offset>;                         \
  template class MatrixPlanImpl<SpmvOptions, spmv::AnyOperands<Scalar>, Exec,         \
                                BlockArrays<Scalar, Ordinal, Offset>>;                \
  template void spmv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&, \
                          const spmv::AnyOperands<Scalar>&, const SpmvOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
