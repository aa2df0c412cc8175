// Row analysis and the symbolic phase, instantiated for each pair of index types.
#include "instances.hpp"
#include "matrix/validate.hpp"
#include "model/option_checks.hpp"
#include "runtime/launch.hpp"
#include "runtime/public_call.hpp"
#include "spgemm/generic_analysis.hpp"
#include "spgemm/lower_bound.hpp"
#include "spgemm/phases.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/spgemm/kernels.hpp"
#endif

namespace quintet::detail::spgemm {
namespace {

template <class Exec>
struct TunedAnalysis;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedAnalysis<Kokkos::Cuda> {
  using Counters = cuda_backend::SpgemmCounters;

  const Kokkos::Cuda& exec;
  std::byte* memory;  // of memory_bytes

  static Index memory_bytes(Index rows) {
    return sizeof(Counters) + cuda_backend::scan_bytes(rows);
  }

  Machine machine() const {
    const auto shared_bytes = static_cast<Index>(exec.cuda_device_prop().sharedMemPerBlockOptin);
    return {Backend::tuned, true, exec.concurrency(), shared_bytes - cuda_backend::exchange_bytes,
            shared_bytes};
  }

  template <class Ordinal, class Offset>
  RowHistogram analyse_rows(const AnalysisJob<Ordinal, Offset>& job, Ordinal* queue) const {
    run_cuda(exec, analysis_label, [&](cudaStream_t stream) {
      return cuda_backend::analyse_rows(stream, job, processors(), counters(), queue);
    });
    return fetch(exec, &counters()->histogram, 1).front();
  }

  template <class Ordinal>
  void order_rows(const std::uint8_t* bins, Index rows, const BinStarts& starts,
                  Ordinal* order) const {
    run_cuda(exec, order_label, [&](cudaStream_t stream) {
      return cuda_backend::order_rows(stream, bins, rows, starts, counters(), order);
    });
  }

  SizeHistogram histogram_sizes(const std::uint8_t* bins, const int* sizes, Index rows) const {
    run_cuda(exec, histogram_label, [&](cudaStream_t stream) {
      return cuda_backend::histogram_sizes(stream, bins, sizes, rows, processors(), counters());
    });
    return fetch(exec, &counters()->sizes, 1).front();
  }

  void scan_sizes(const int* sizes, Index rows, Index first, const AnyOffsets& offsets) const {
    run_cuda(exec, scan_label, [&](cudaStream_t stream) {
      return cuda_backend::scan_sizes(stream, counters() + 1, sizes, rows, first, offsets);
    });
  }

 private:
  Counters* counters() const { return reinterpret_cast<Counters*>(memory); }
  int processors() const { return exec.cuda_device_prop().multiProcessorCount; }
};
#endif

/// Returns use(the backend's kernels), which work in `memory`.
template <class Exec, class Use>
auto with_analysis(const Exec& exec, Backend backend, std::byte* memory, const Use& use) {
  return with_backend<Exec, TunedAnalysis, generic::AnalysisKernels>(backend, use, exec, memory);
}

template <class Exec>
Index backend_bytes(const Exec& exec, Backend backend, Index rows) {
  return with_analysis(exec, backend, nullptr,
                       [&](const auto& kernels) { return kernels.memory_bytes(rows); });
}

void require_valid(const SpgemmOptions& options, const MatrixSize& A, const MatrixSize& B) {
  constexpr std::size_t least_limit = std::size_t{1} << 16;
  require_common(options);
  if (options.workspace_limit && *options.workspace_limit < least_limit) {
    throw ArgumentError("workspace_limit is ", *options.workspace_limit,
                        " bytes, but must be at least ", least_limit);
  }
  if (A.cols != B.rows) {
    throw ShapeError("A is ", A.rows, " x ", A.cols, " and B is ", B.rows, " x ", B.cols,
                     ", but A needs a column for each row of B");
  }
}

/// Throws if either is malformed, naming which. Sets the problem's entries to their last offsets.
template <class Exec, class Ordinal, class Offset>
void require_well_formed(const Exec& exec, const Factors<NoValue, Ordinal, Offset>& factors,
                         Problem& problem) {
  problem.A.entries = inspect_named(exec, factors.A.pattern, "A").entries;
  problem.B.entries = inspect_named(exec, factors.B.pattern, "B").entries;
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

template <class Exec>
void scan_sizes(Context<Exec>& context, const int* sizes, Index count, const AnyOffsets& offsets) {
  const Index bytes =
      context.backend == Backend::tuned ? backend_bytes(context.exec, context.backend, count) : 0;
  with_analysis(context.exec, context.backend, context.template temporary<std::byte>(bytes),
                [&](const auto& kernels) { kernels.scan_sizes(sizes, count, 0, offsets); });
}

template <class Exec, class Ordinal, class Offset>
template <class Use>
auto Symbolic<Exec, Ordinal, Offset>::with_kernels(const Use& use) const {
  return with_analysis(context_.exec, context_.backend, backend_memory_, use);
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
      .machine = with_analysis(exec, resolve_backend<Exec>(Family::spgemm, options.backend),
                               nullptr, [](const auto& kernels) { return kernels.machine(); }),
      .profile = &profile_for(exec, options.profile),
      .algorithm = options.algorithm,
      .is_deterministic = options.deterministic,
      .workspace_limit = std::nullopt};
  if (options.workspace_limit) {
    problem.workspace_limit =
        static_cast<Index>(std::min<std::size_t>(*options.workspace_limit, largest<Index>));
  }
  if (B.rows > 0) problem.band.slope = model::real(B.cols) / model::real(B.rows);
  // Row analysis will not run, or would not see where B's arrays end.
  if (A.rows == 0 || B.rows == 0) require_well_formed(exec, factors, problem);
  return problem;
}

template <class Exec, class Ordinal, class Offset>
Index Symbolic<Exec, Ordinal, Offset>::batch_rows(const Exec& exec, const Problem& problem,
                                                  Index first_row) {
  constexpr Index padding_bytes = 512;
  constexpr Index row_bytes =
      sizeof(std::uint8_t) + sizeof(int) + sizeof(Ordinal);  // bin, size, order
  const auto limit = problem.rows_limit();
  if (!limit) return problem.A.rows - first_row;
  const Index rows = min(problem.A.rows - first_row, *limit / row_bytes);
  const Index fixed_bytes = backend_bytes(exec, problem.machine.backend, rows) + padding_bytes;
  return min(rows, (*limit - fixed_bytes) / row_bytes);
}

template <class Exec, class Ordinal, class Offset>
Symbolic<Exec, Ordinal, Offset>::Symbolic(Context<Exec>& context, Problem& problem,
                                          const Patterns& factors, Index first_row, Ordinal* order)
    : context_(context),
      problem_(problem),
      factors_(factors),
      first_row_(first_row),
      rows_(batch_rows(context.exec, problem, first_row)) {
  const Region region(analysis_label);
  if (const auto limit = problem.rows_limit()) {
    context.roomiest_block = static_cast<std::size_t>(*limit / 2 / 256 * 256);
  }
  // In one block, so that a limit can bound it.
  std::tie(backend_memory_, row_bins_, sizes_, order_) =
      context.template temporary_together<std::byte, std::uint8_t, int, Ordinal>(
          backend_bytes(context.exec, context.backend, rows_), rows_, rows_,
          order == nullptr ? rows_ : 0);
  if (order != nullptr) order_ = order + first_row;

  const auto analyse = [&] {
    factors_ = {trimmed(factors.A, problem.A.entries), trimmed(factors.B, problem.B.entries)};
    const AnalysisJob<Ordinal, Offset> job = {factors_.A.pattern, factors_.B.pattern,
                                              problem.band,       !problem.is_inspected,
                                              first_row,          rows_,
                                              row_bins_,          sizes_};
    return with_kernels([&](const auto& kernels) { return kernels.analyse_rows(job, order_); });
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
  if (is_first && !problem.is_masked) {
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
Index Symbolic<Exec, Ordinal, Offset>::count_entries() {
  const Region region(symbolic_label);
  const Launches launches = choose_launches(problem_, Phase::symbolic, bins_);
  run_launches(context_.exec, context_.backend, launches, symbolic_job(launches));
  return sum_sizes();
}

template <class Exec, class Ordinal, class Offset>
Index Symbolic<Exec, Ordinal, Offset>::sum_sizes() {
  const SizeHistogram sizes = with_kernels(
      [&](const auto& kernels) { return kernels.histogram_sizes(row_bins_, sizes_, rows_); });
  for (int bin = 0; bin < bin_count; ++bin) bins_[bin].entries = sizes.bins[bin].of[0];
  return total_of(bins_).entries.sum;
}

template <class Exec, class Ordinal, class Offset>
Batch<Ordinal> Symbolic<Exec, Ordinal, Offset>::prepare_numeric(Index first_entry,
                                                                const AnyOffsets& offsets) {
  const AnyOffsets batch_offsets = {
      static_cast<std::byte*>(offsets.data) + first_row_ * (offsets.is_wide ? 8 : 4),
      offsets.is_wide};
  with_kernels(
      [&](const auto& kernels) { kernels.scan_sizes(sizes_, rows_, first_entry, batch_offsets); });
  Launches numeric = choose_launches(problem_, Phase::numeric, bins_);
  return {first_row_, order_for(numeric), std::move(numeric)};
}

template <class Exec, class Ordinal, class Offset>
const Ordinal* Symbolic<Exec, Ordinal, Offset>::order_rows() {
  if (std::exchange(is_ordered_, true)) return order_;
  BinStarts starts;
  for (int bin = bin_count - 1; bin > 0; --bin)
    starts.of[bin - 1] = starts.of[bin] + bins_[bin].rows;
  with_kernels([&](const auto& kernels) { kernels.order_rows(row_bins_, rows_, starts, order_); });
  return order_;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) template class Symbolic<Exec, Ordinal, Offset>;
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)
#undef QUINTET_INSTANTIATE

#define QUINTET_INSTANTIATE(Exec) \
  template void scan_sizes(Context<Exec>&, const int*, Index, const AnyOffsets&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spgemm
