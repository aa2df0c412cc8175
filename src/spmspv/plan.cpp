// SpMSpV's plan and one-shot call: check, analyse, choose, and build the product.
#include <quintet/spmspv.hpp>

#include "instances.hpp"
#include "matrix/matrix_plan.hpp"
#include "primitives/hash.hpp"
#include "primitives/trial.hpp"
#include "runtime/operands.hpp"
#include "spmspv/full_product.hpp"
#include "spmspv/product.hpp"
#include "spmspv/timing.hpp"

namespace quintet::detail {
namespace spmspv {

template <class Exec, class Scalar, class Ordinal, class Offset>
void require_operands(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                      const SparseOperands<Scalar, Ordinal>& io) {
  const auto& x = io.x;
  const auto& y = io.y;
  const MaskArray& mask = io.mask;
  const Index rows = op == Op::none ? A.pattern.rows : A.pattern.cols;
  const Index cols = op == Op::none ? A.pattern.cols : A.pattern.rows;
  if (x.length != cols || y.length != rows) {
    throw ShapeError("op(A) is ", rows, " x ", cols, ", but x has a length of ", x.length,
                     " and y of ", y.length);
  }
  if (mask.element_bytes > 0 && mask.rows != rows) {
    throw ShapeError("the mask has ", mask.rows, " elements, but y has a length of ", rows);
  }
  if (io.totals.cols > 0 && io.totals.rows != rows) {
    throw ShapeError("there are ", io.totals.rows, " totals, but op(A) has ", rows, " rows");
  }
  const Index element = mask.element_bytes;
  const DenseArray<const std::byte> mask_bytes = {static_cast<const std::byte*>(mask.data),
                                                  mask.rows, element, mask.stride * element, 1};
  require_apart(
      exec, A.pattern,
      {operand("y's indices", y.indices, y.size), operand("y's values", y.values, y.size),
       operand("the totals", io.totals)},
      {operand("x's indices", x.indices, x.size), operand("x's values", x.values, x.size),
       operand("the mask", mask_bytes),
       operand("the matrix's values", A.values, A.values == nullptr ? 0 : A.pattern.entries)});
}

template <class Exec, class Ordinal, class Offset>
Features find_features(Context<Exec>& context, Op op, const CsrPattern<Ordinal, Offset>& A,
                       int scalar_bytes, bool estimates_tiles) {
  const bool is_transposed = op != Op::none;
  Features features = {is_transposed ? A.cols : A.rows,
                       is_transposed ? A.rows : A.cols,
                       A.entries,
                       is_transposed,
                       {scalar_bytes, sizeof(Ordinal), sizeof(Offset)}};
  if (A.entries > 0) {
    features.longest_row = reduce<Kokkos::Max>(
        context.exec, "quintet::spmspv::longest_row", A.rows,
        KOKKOS_LAMBDA(Index row, Index & most) { most = max(most, row_length(A, row)); });
  }
  features.has_whole_rows = has_whole_rows(context.exec, A);
  if (estimates_tiles) features.tiles = estimate_tiles(context, A, least_tile_entries);
  return features;
}

template <class Exec, class Ordinal>
void draw_indices(const Exec& exec, const char* label, const TimedVector& x, Index length,
                  Ordinal* indices) {
  constexpr Index run = 1024;
  const Index gap = (length - x.size) / max(ceil_div(x.size, run), Index{1});
  for_each(
      exec, label, x.size, KOKKOS_LAMBDA(Index i) {
        indices[i] = static_cast<Ordinal>(x.indices == Indices::clustered
                                              ? i + i / run * gap
                                              : sample_position(i, x.size, length));
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
MethodTimes time_method(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                        const SpmspvOptions& options, const Problem& problem, const Method& method,
                        const std::vector<TimedVector>& vectors) {
  constexpr const char* label = "quintet::spmspv::trial";
  const Index rows = problem.features.rows;
  const Index cols = problem.features.cols;
  Context<Exec> context(exec, problem.backend, std::nullopt, nullptr);
  auto* indices = context.template temporary<Ordinal>(cols);
  auto* ones = context.template temporary<Scalar>(cols);
  fill(exec, label, cols, ones, Scalar(1));
  const SparseArray<Scalar, Ordinal> y = {rows, rows, context.template temporary<Ordinal>(rows),
                                          context.template temporary<Scalar>(rows)};
  Trial trial(exec, problem.backend, [&](Context<Exec>& own) {
    return Product<Exec, Scalar, Ordinal, Offset>(own, op, A, options, problem,
                                                  Choice::only(method));
  });
  MethodTimes times = {trial.setup_seconds};
  for (const TimedVector& x : vectors) {
    draw_indices(exec, label, x, cols, indices);
    Index y_size = 0;
    const SparseOperands<Scalar, Ordinal> io = {{cols, x.size, indices, ones}, y, {}, &y_size};
    times.seconds.push_back(seconds_per_call(exec, model::trial_batch_seconds, [&] {
      require_operands(exec, op, A, io);  // as every product does
      trial.made.apply(exec, io);
    }));
  }
  return times;
}

}  // namespace spmspv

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
  static SpmspvOptions without_copies(SpmspvOptions options, Op op, const Matrix& /*A*/) {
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
      : backend_(context.backend),
        features_(spmspv::find_features(context, op, input.A.pattern, sizeof(Scalar),
                                        spmspv::may_use_tiles(input.options))),
        decision_(
            decide(context.exec, op, input, spmspv::Problem{features_, input.profile, backend_})),
        product_(context, op, input.A, input.options,
                 spmspv::Problem{features_, input.profile, backend_}, decision_.choice),
        has_full_product_(suits_full_product(op, input.options, decision_.choice)) {}

  void run(const Exec& exec, const Vectors& io, const FaultSink& /*faults*/,
           PendingSample& sample) const {
    if (io.is_enqueued) return product_.enqueue(exec, io);
    if (has_full_product_ && full_.multiply(exec, product_.dense_rows(), io)) {
      product_.note_call(io.x.size);
      return;
    }
    product_.apply(exec, io, nullptr, &sample);
  }

  std::size_t grown_bytes() const { return product_.sorting_bytes() + full_.bytes(); }

  void update_values(const Exec& exec, const Source& input) {
    product_.load_values(exec, input.A);
    full_.update_values(exec, product_.dense_rows());
  }

  void explain(Report& report, const Source& input) const {
    spmspv::explain(report, spmspv::Problem{features_, input.profile, backend_}, input.options,
                    decision_, product_.latest_call());
    report.layout = product_.latest_layout().describe();
  }

 private:
  static bool suits_full_product(Op op, const SpmspvOptions& options,
                                 const spmspv::Choice& choice) {
    return op != Op::conjugate_transpose && options.semiring == Semiring::plus_times &&
           options.algorithm == SpmspvAlgorithm::automatic &&
           options.backend == Backend::automatic && !options.deterministic &&
           choice.dense.algorithm == SpmspvAlgorithm::pull;
  }

  static model::Decision<spmspv::Choice> decide(const Exec& exec, Op op, const Source& input,
                                                const spmspv::Problem& problem) {
    const auto time = [&](const spmspv::Method& method, const std::vector<Index>& sizes) {
      std::vector<spmspv::TimedVector> vectors;
      vectors.reserve(sizes.size());
      for (const Index size : sizes) vectors.push_back({size});
      return spmspv::time_method(exec, op, input.A, input.options, problem, method, vectors)
          .seconds;
    };
    return spmspv::decide(
        problem, input.options,
        spmspv::Tuner{operation_name(labels, op), Device<Exec>::properties(exec).name,
                      is_complex<Scalar>, input.facts.hash, time});
  }

  Backend backend_;
  spmspv::Features features_;
  model::Decision<spmspv::Choice> decision_;
  mutable Product product_;  // a plan serves one call at a time
  bool has_full_product_;
  mutable spmspv::FullProduct<Exec, Scalar, Ordinal, Offset> full_;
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
    const auto checked = validated(exec, A);
    const bool is_forced = options.algorithm != SpmspvAlgorithm::automatic;
    const spmspv::Features features = spmspv::find_features(
        context, op, checked.pattern, sizeof(Scalar), is_forced && spmspv::may_use_tiles(options));
    const spmspv::Problem problem = {features, profile_for(exec, options.profile), context.backend};
    const spmspv::Choice choice =
        spmspv::choose_once(problem, options, min(vectors.x.size, vectors.x.length));
    spmspv::Product<Exec, Scalar, Ordinal, Offset>(context, op, checked, options, problem, choice)
        .apply(exec, vectors, &context);
  });
}

#define QUINTET_INSTANTIATE_PATTERN(Exec, Ordinal, Offset)            \
  template spmspv::Features spmspv::find_features(Context<Exec>&, Op, \
                                                  const CsrPattern<Ordinal, Offset>&, int, bool);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE_PATTERN)

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                 \
  template class MatrixPlanImpl<SpmspvOptions, SparseOperands<Scalar, Ordinal>, Exec,      \
                                CsrArrays<Scalar, Ordinal, Offset>>;                       \
  template void spmspv_once(const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&,    \
                            const SparseOperands<Scalar, Ordinal>&, const SpmspvOptions&); \
  template spmspv::MethodTimes spmspv::time_method(                                        \
      const Exec&, Op, const CsrArrays<Scalar, Ordinal, Offset>&, const SpmspvOptions&,    \
      const spmspv::Problem&, const spmspv::Method&, const std::vector<spmspv::TimedVector>&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
