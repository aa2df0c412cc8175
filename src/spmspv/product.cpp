#include "spmspv/product.hpp"

#include "instances.hpp"
#include "matrix/tiling.hpp"
#include "runtime/launch.hpp"
#include "spmspv/dispatch.hpp"
#include "spmspv/forms.hpp"
#include "spmspv/ordering.hpp"

namespace quintet::detail::spmspv {
namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
Features find_features(Context<Exec>& context, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A) {
  const auto& pattern = A.pattern;
  const bool is_transposed = op != Op::none;
  return {is_transposed ? pattern.cols : pattern.rows,
          is_transposed ? pattern.rows : pattern.cols,
          pattern.entries,
          is_transposed,
          {sizeof(Scalar), sizeof(Ordinal), sizeof(Offset)},
          estimate_tiles(context, pattern, least_tile_entries),
          has_whole_rows(context.exec, pattern)};
}

template <class Exec, class Scalar>
void clear(const Exec& exec, const Accumulator<Scalar>& sums, Index rows) {
  fill(exec, scratch_label, rows, sums.values, sums.semiring.template zero<Scalar>());
  fill(exec, scratch_label, sums.chunks * chunk_words, sums.bits, 0U);
  fill(exec, scratch_label, sums.chunks, sums.flags, std::uint8_t{0});
}

/// With clear sums, and with neither x nor y yet.
template <class Scalar, class Ordinal, class Exec>
Job<Scalar, Ordinal> make_job(Context<Exec>& context, const Features& features,
                              const SemiringOps& semiring) {
  Job<Scalar, Ordinal> job;
  Accumulator<Scalar>& sums = job.sums;
  sums.semiring = semiring;
  sums.chunks = chunks_for(features.rows);
  const Index words = sums.chunks * chunk_words;
  std::tie(sums.values, sums.bits, sums.flags, job.x.tiles) =
      context
          .template persistent_together<Scalar, std::uint32_t, std::uint8_t, VectorTile<Ordinal>>(
              scratch_label, features.rows, words, sums.chunks, vector_tiles_for(features.cols));
  clear(context.exec, sums, features.rows);
  return job;
}

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
struct Product<Exec, Scalar, Ordinal, Offset>::State {
  using Input = SparseArray<const Scalar, const Ordinal>;

  SpmspvOptions options;
  Backend backend;
  Features features;
  Decision decision;
  Job<Scalar, Ordinal> blank_job;
  BackendChoice<Exec, TunedKernels, GenericKernels> kernels;
  /// Those that the decision keeps, and perhaps one more for `ordered_form`.
  std::vector<KeptForm<Scalar, Ordinal, Offset>> forms = {};
  /// The plain rows, where sums must be made in a fixed order.
  std::optional<std::size_t> ordered_form = std::nullopt;
  Index latest_size = 1;
  /// Not the options' workspace, which plans that run at once may have been built with.
  Workspace for_sorting = {};
  /// A product clears its sums as it collects them, so one that throws on the way leaves some.
  bool has_stale_sums = false;

  /// Returns y's size, or `unsorted`.
  Index multiply(const Exec& exec, const Input& x, const SparseOperands<Scalar, Ordinal>& io,
                 PendingSample* sample) {
    if (x.size > x.length) return unsorted;
    latest_size = x.size;
    Job<Scalar, Ordinal> job = blank_job;
    static_cast<Input&>(job.x) = x;
    job.y = io.y;
    job.sums.mask = io.mask;
    const auto& form = forms[decision.position_for(x.size, x.length)].form;
    const Index size = kernels.visit([&](const auto& chosen) {
      if (std::exchange(has_stale_sums, true)) {
        clear(exec, job.sums, features.rows);
        chosen.clear_status(exec);
      }
      return chosen.multiply(exec, form, job, sample);
    });
    has_stale_sums = false;
    if (ordered_form && size > 0 && size <= io.y.size) {
      constexpr int few_lanes = 4;
      const int lanes = features.survey.longest_row > pull_segment ? word_bits : few_lanes;
      if (!form.needs_tiled_vector()) generic::tile_vector(exec, job.x);
      generic::sum_in_order(exec, forms[*ordered_form].form.csr, job, size,
                            is_host<Exec> ? 1 : lanes);
    }
    return size;
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
Product<Exec, Scalar, Ordinal, Offset>::Product(Context<Exec>& context, Op op, const Matrix& A,
                                                const SpmspvOptions& options,
                                                const DeviceProfile& profile,
                                                std::optional<Index> only_size) {
  const Features features = find_features(context, op, A);
  const SemiringOps semiring = {options.semiring, op == Op::conjugate_transpose};
  state_ = std::make_shared<State>(
      State{options, context.backend, features,
            decide({features, profile, context.backend}, options, only_size),
            make_job<Scalar, Ordinal>(context, features, semiring),
            decltype(State::kernels)(context, chunks_for(features.rows), features.cols)});
  std::vector<Choice> choices = state_->decision.kept;
  // The other semirings' sums do not depend on their order.
  if (options.deterministic && options.semiring == Semiring::plus_times) {
    const Choice rows = {SpmspvAlgorithm::pull};
    state_->ordered_form = std::find(choices.begin(), choices.end(), rows) - choices.begin();
    if (state_->ordered_form == choices.size()) choices.push_back(rows);
  }
  for (const Choice& choice : choices) {
    state_->forms.push_back(make_form(context, A, features, choice));
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void Product<Exec, Scalar, Ordinal, Offset>::apply(const Exec& exec,
                                                   const SparseOperands<Scalar, Ordinal>& io,
                                                   Context<Exec>* context,
                                                   PendingSample* sample) const {
  State& state = *state_;
  *io.y_size = 0;
  if (io.x.size == 0 || state.features.entries == 0) return require_indices_within(exec, io.x);
  Index size = state.multiply(exec, io.x, io, sample);
  if (size == unsorted) {
    require_indices_within(exec, io.x);
    std::optional<Context<Exec>> own;
    if (context == nullptr) {
      context = &own.emplace(exec, state.backend, state.for_sorting, nullptr);
    }
    size = state.multiply(exec, put_in_order(*context, io.x, state.blank_job.sums.semiring), io,
                          sample);
  }
  if (size > io.y.size) {
    throw ShapeError("the result has ", size, " entries, but y has a capacity of ", io.y.size);
  }
  *io.y_size = size;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void Product<Exec, Scalar, Ordinal, Offset>::update_values(const Exec& exec, const Matrix& A) {
  for (auto& form : state_->forms) form.take_values(exec, A);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void Product<Exec, Scalar, Ordinal, Offset>::explain(Report& report,
                                                     const DeviceProfile& profile) const {
  const State& state = *state_;
  const Index size = min(state.latest_size, state.features.cols);
  const Problem problem = {state.features, profile, state.backend};
  spmspv::explain(report, problem, state.options, state.decision, size);
  const auto& kept = state.forms[state.decision.position_for(size, state.features.cols)];
  const auto& tiles = kept.form.tiles;
  if (tiles.shift > 0) {
    report.layout = concat(tiles.count, " tiles ", 1 << tiles.shift, " wide, and ",
                           kept.form.csr.pattern.entries, " entries beside them");
  } else {
    report.layout = kept.is_native ? "the caller's arrays" : "a transposed copy";
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset>
const Features& Product<Exec, Scalar, Ordinal, Offset>::features() const {
  return state_->features;
}

template <class Exec, class Scalar, class Ordinal, class Offset>
std::size_t Product<Exec, Scalar, Ordinal, Offset>::sorting_bytes() const {
  return state_->for_sorting.bytes();
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template class Product<Exec, Scalar, Ordinal, Offset>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmspv
