#include "spgemm/analysis.hpp"

#include "instances.hpp"
#include "matrix/validate.hpp"
#include "spgemm/dispatch.hpp"
#include "spgemm/launches.hpp"
#include "spgemm/lower_bound.hpp"
#include "spgemm/model/decision.hpp"
#include "spgemm/options.hpp"

namespace quintet::detail::spgemm {
namespace {

/// Throws if either is malformed, naming which. Sets the problem's entries to their last offsets.
template <class Exec, class Ordinal, class Offset>
void require_well_formed(const Exec& exec, const Factors<NoValue, Ordinal, Offset>& factors,
                         Problem& problem) {
  const auto entries_of = [&](const char* name, const CsrPattern<Ordinal, Offset>& pattern) {
    try {
      return inspect_pattern(exec, pattern).entries;
    } catch (const StructureError& error) {
      throw StructureError("in ", name, ", ", error.what());
    }
  };
  problem.A.entries = entries_of("A", factors.A.pattern);
  problem.B.entries = entries_of("B", factors.B.pattern);
}

void note_findings(Problem& problem, const RowTotals& found) {
  problem.is_inspected = true;
  problem.longest_b_row = found.of[b_row_length].most;
  problem.is_sorted = found.of[descents].sum == 0;
  // The ends of a row bound its columns only if it is sorted.
  problem.band.below = problem.is_sorted ? found.of[below_band].most : problem.B.cols;
  problem.band.above = problem.is_sorted ? found.of[above_band].most : problem.B.cols;
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
template <class Use>
auto Symbolic<Exec, Ordinal, Offset>::passes(const Use& use) const {
  return with_passes(context_.exec, context_.backend, own_memory_, use);
}

template <class Exec, class Ordinal, class Offset>
Problem Symbolic<Exec, Ordinal, Offset>::make_problem(const Exec& exec, const Patterns& factors,
                                                      int scalar_bytes,
                                                      const SpgemmOptions& options) {
  const MatrixSize A = size_of(factors.A.pattern);
  const MatrixSize B = size_of(factors.B.pattern);
  require_valid(options, A, B);
  Problem problem = {
      .A = A,
      .B = B,
      .types = {scalar_bytes, sizeof(Ordinal), sizeof(Offset)},
      .machine = with_passes(exec, resolve_backend<Exec>(Family::spgemm, options.backend), nullptr,
                             [](const auto& passes) { return passes.machine(); }),
      .profile = &profile_for(exec, options.profile),
      .algorithm = options.algorithm,
      .is_deterministic = options.deterministic,
      .workspace_limit = std::nullopt};
  if (options.workspace_limit) {
    problem.workspace_limit =
        static_cast<Index>(std::min<std::size_t>(*options.workspace_limit, largest<Index>));
  }
  if (B.rows > 0) problem.band.slope = model::real(B.cols) / model::real(B.rows);
  // No row analysis will run, or it would not see where B's arrays end.
  if (A.rows == 0 || B.rows == 0) require_well_formed(exec, factors, problem);
  return problem;
}

template <class Exec, class Ordinal, class Offset>
Symbolic<Exec, Ordinal, Offset>::Symbolic(Context<Exec>& context, Problem& problem,
                                          const Patterns& factors, Index first_row, Ordinal* order)
    : context_(context),
      problem_(problem),
      factors_(factors),
      first_row_(first_row),
      rows_(problem.A.rows - first_row) {
  const auto own_bytes = [&] {
    return passes([&](const auto& own) { return own.own_bytes(rows_); });
  };
  if (const auto limit = problem.rows_limit()) {
    constexpr Index padding_bytes = 512;
    constexpr Index row_bytes = sizeof(*row_bins_) + sizeof(*sizes_) + sizeof(*order_);
    rows_ = min(rows_, *limit / row_bytes);
    rows_ = min(rows_, (*limit - own_bytes() - padding_bytes) / row_bytes);
    context.roomiest_block = static_cast<std::size_t>(*limit / 2 / 256 * 256);
  }
  // In one piece, which a limit can then bound.
  std::tie(own_memory_, row_bins_, sizes_, order_) =
      context.template temporary_together<std::byte, std::uint8_t, int, Ordinal>(
          own_bytes(), rows_, rows_, order == nullptr ? rows_ : 0);
  if (order != nullptr) order_ = order + first_row;

  const auto analyse = [&] {
    factors_ = {trimmed(factors.A, problem.A.entries), trimmed(factors.B, problem.B.entries)};
    const AnalysisJob<Ordinal, Offset> job = {factors_.A.pattern, factors_.B.pattern,
                                              problem.band,       !problem.is_inspected,
                                              first_row,          rows_,
                                              row_bins_,          sizes_};
    return passes([&](const auto& own) { return own.analyse_rows(job, order_); });
  };
  RowHistogram histogram = analyse();
  // Arrays that go on past their last offset look like a fault too.
  if (histogram.bins[findings_bin].of[faults].sum > 0) {
    require_well_formed(context.exec, factors, problem);
    histogram = analyse();
  }
  const bool is_first = !problem.is_inspected;
  if (is_first) note_findings(problem, histogram.bins[findings_bin]);
  for (int bin = 0; bin < bin_count; ++bin) {
    const auto& of = histogram.bins[bin].of;
    bins_[bin] = {of[row_count].sum, of[b_row_count], of[product_count], of[spread], {},
                  of[followers].sum};
  }
  if (is_first) {
    const Index products = rows_ == problem.A.rows ? total_of(bins_).products.sum : largest<Index>;
    refuse_hopeless_result(context, problem, factors_, products);
  }
}

template <class Exec, class Ordinal, class Offset>
Job<NoValue, Ordinal, Offset> Symbolic<Exec, Ordinal, Offset>::symbolic_job(
    const Launches& launches) {
  return {.factors = factors_,
          .band = problem_.band,
          .shape = {},
          .first_row = first_row_,
          .order = order_for(launches),
          .tables = context_.template temporary<std::byte>(table_bytes_of(launches)),
          .bounds = sizes_,
          .sizes = sizes_};
}

template <class Exec, class Ordinal, class Offset>
Index Symbolic<Exec, Ordinal, Offset>::count() {
  const Launches launches = choose_launches(problem_, Phase::symbolic, bins_);
  run_launches(context_.exec, context_.backend, launches, symbolic_job(launches));
  return histogram();
}

template <class Exec, class Ordinal, class Offset>
Index Symbolic<Exec, Ordinal, Offset>::histogram() {
  const SizeHistogram sizes =
      passes([&](const auto& own) { return own.histogram_sizes(row_bins_, sizes_, rows_); });
  for (int bin = 0; bin < bin_count; ++bin) bins_[bin].entries = sizes.bins[bin].of[0];
  return total_of(bins_).entries.sum;
}

template <class Exec, class Ordinal, class Offset>
Batch<Ordinal> Symbolic<Exec, Ordinal, Offset>::finish(Index first_entry,
                                                       const AnyOffsets& offsets) {
  const AnyOffsets own_offsets = {
      static_cast<std::byte*>(offsets.data) + first_row_ * (offsets.is_wide ? 8 : 4),
      offsets.is_wide};
  passes([&](const auto& own) { own.scan_sizes(sizes_, rows_, first_entry, own_offsets); });
  Launches numeric = choose_launches(problem_, Phase::numeric, bins_);
  return {first_row_, order_for(numeric), std::move(numeric)};
}

template <class Exec, class Ordinal, class Offset>
const Ordinal* Symbolic<Exec, Ordinal, Offset>::order_for(const Launches& launches) {
  if (launches.front().stats.rows == rows_) return nullptr;
  if (!std::exchange(is_ordered_, true)) {
    BinStarts starts;
    for (int bin = bin_count - 1; bin > 0; --bin)
      starts.of[bin - 1] = starts.of[bin] + bins_[bin].rows;
    passes([&](const auto& own) { own.order_rows(row_bins_, rows_, starts, order_); });
  }
  return order_;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) template class Symbolic<Exec, Ordinal, Offset>;
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spgemm
