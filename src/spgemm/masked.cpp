// The masked product: analyse the rows as SpGEMM does, intersect, and keep the mask's entries that
// have a term.
#include <quintet/masked_spgemm.hpp>

#include "instances.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/summed_pattern.hpp"
#include "primitives/selection.hpp"
#include "spgemm/masked_gpu.hpp"
#include "spgemm/masked_host.hpp"

namespace quintet::detail {
namespace masked {

template <class Exec, class Scalar, class Ordinal, class Offset>
void clear_sums(const Exec& exec, const Intersections<Scalar, Ordinal, Offset>& job) {
  for_each(
      exec, label, job.M.entries, KOKKOS_LAMBDA(Index k) {
        job.sums[k] = job.semiring.template zero<Scalar>();
        job.has_term[k] = 0;
      });
}

/// Keeps the mask's entries that have a term.
template <class Exec, class Scalar, class Ordinal, class Offset>
void compact(Context<Exec>& context, const Intersections<Scalar, Ordinal, Offset>& job,
             const ResultFor<Scalar, Ordinal>& result_for) {
  const CsrPattern<Ordinal, Offset> M = job.M;
  const Selection kept = select_items(
      context, label, M.entries,
      KOKKOS_LAMBDA(Index k, SegmentCursor & /*cursor*/) { return job.has_term[k] != 0; });
  const ResultArrays<Scalar, Ordinal> C =
      checked_result(context.exec, {M.rows, M.cols, kept.count}, result_for(kept.count), true,
                     job.A, job.B, CsrArrays<Scalar, Ordinal, Offset>{M});
  for_each(
      context.exec, label, max(M.entries, M.rows + 1), KOKKOS_LAMBDA(Index i) {
        if (i <= M.rows) set_offset(C.offsets, i, i == 0 ? 0 : kept.before(M.offsets[i]));
        if (i >= M.entries || !kept.has(i)) return;
        C.columns[kept.before(i)] = M.columns[i];
        C.values[kept.before(i)] = job.semiring.result(job.sums[i]);
      });
}

/// M, checked and with sorted rows. The mask is often B, which the row analysis has checked.
template <class Exec, class Ordinal, class Offset>
CsrPattern<Ordinal, Offset> sorted_mask(Context<Exec>& context, CsrPattern<Ordinal, Offset> M,
                                        const CsrPattern<Ordinal, Offset>& B,
                                        const spgemm::Problem& problem) {
  const bool is_b = problem.is_inspected && size_of(M) == size_of(B) && M.offsets == B.offsets &&
                    M.columns == B.columns;
  M.entries = is_b ? problem.B.entries : inspect_named(context.exec, M, "the mask").entries;
  if (is_b ? problem.is_sorted : has_sorted_rows(context.exec, M)) return M;
  return sum_of_patterns(context, M, {M.rows, M.cols}).pattern;
}

}  // namespace masked

template <class Exec, class Scalar, class Ordinal, class Offset>
void masked_spgemm_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                        const CsrArrays<Scalar, Ordinal, Offset>& B,
                        const CsrPattern<Ordinal, Offset>& M,
                        const ResultFor<Scalar, Ordinal>& result_for,
                        const MaskedSpgemmOptions& options) {
  using Analysis = spgemm::Symbolic<Exec, Ordinal, Offset>;
  public_call("quintet::spgemm::masked_once", [&] {
    require_semiring(options.semiring, is_complex<Scalar>);
    if (A.pattern.cols != B.pattern.rows || M.rows != A.pattern.rows || M.cols != B.pattern.cols) {
      throw ShapeError("A is ", A.pattern.rows, " x ", A.pattern.cols, ", B is ", B.pattern.rows,
                       " x ", B.pattern.cols, " and the mask is ", M.rows, " x ", M.cols,
                       ", but it must have the shape of A * B");
    }
    require_on_device(exec, A);
    require_on_device(exec, B);
    const typename Analysis::Patterns factors = {{A.pattern}, {B.pattern}};
    SpgemmOptions of_analysis;
    of_analysis.backend = options.backend;
    // The other semirings' sums do not depend on their order.
    of_analysis.deterministic = options.deterministic && options.semiring == Semiring::plus_times;
    spgemm::Problem problem = Analysis::make_problem(exec, factors, sizeof(Scalar), of_analysis);
    problem.is_masked = true;
    Context<Exec> context(exec, problem.machine.backend, options.workspace, nullptr);
    std::optional<Analysis> analysis;
    if (M.rows > 0) analysis.emplace(context, problem, factors, 0);

    const auto mask = masked::sorted_mask(context, M, B.pattern, problem);
    const auto [sums, has_term] =
        context.template temporary_together<Scalar, std::uint8_t>(mask.entries, mask.entries);
    const masked::Intersections<Scalar, Ordinal, Offset> job = {trimmed(A, problem.A.entries),
                                                                trimmed(B, problem.B.entries),
                                                                mask,
                                                                problem.is_sorted,
                                                                {options.semiring},
                                                                sums,
                                                                has_term};
    masked::clear_sums(exec, job);
    if constexpr (is_host<Exec>) {
      if (analysis) masked::intersect_on_host(exec, job, *analysis);
    } else if (analysis) {
      masked::intersect_on_gpu(context, job, *analysis, problem);
    }
    masked::compact(context, job, result_for);
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                 \
  template void masked_spgemm_once(const Exec&, const CsrArrays<Scalar, Ordinal, Offset>&, \
                                   const CsrArrays<Scalar, Ordinal, Offset>&,              \
                                   const CsrPattern<Ordinal, Offset>&,                     \
                                   const ResultFor<Scalar, Ordinal>&, const MaskedSpgemmOptions&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
