// The masked product. Each entry (i, k) of A intersects row k of B with row i of the mask: it walks
// the shorter of the two, and searches the longer. The steps of all the walks are shared evenly.
#include <quintet/masked_spgemm.hpp>

#include "backends/common/semiring.hpp"
#include "instances.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/summed_pattern.hpp"
#include "primitives/selection.hpp"

namespace quintet::detail {
namespace masked {

inline constexpr const char* label = "quintet::spgemm::masked";

/// Finds rising keys in a sorted row, each from where the one before was.
template <class Ordinal>
struct RowSearch {
  const Ordinal* columns;
  Index first;
  Index end;
  bool is_near = false;

  KOKKOS_FUNCTION bool finds(Ordinal key) {
    Index last = end;
    if (is_near) {
      Index reach = 1;
      for (; first + reach < end && columns[first + reach - 1] < key; reach *= 2) first += reach;
      last = min(first + reach, end);
    }
    is_near = true;
    first = partition_point(first, last, [&](Index k) { return columns[k] < key; });
    return first < end && columns[first] == key;
  }
};

template <class Scalar, class Ordinal, class Offset>
struct Intersections {
  CsrArrays<Scalar, Ordinal, Offset> A;
  CsrArrays<Scalar, Ordinal, Offset> B;
  CsrPattern<Ordinal, Offset> M;  // with sorted rows
  bool is_b_sorted;
  SemiringOps semiring;
  Ordinal* rows;  // of A's entries
  Scalar* sums;   // of M's entries, as is the next
  std::uint8_t* has_term;

  KOKKOS_FUNCTION Index steps(Index entry) const {
    const Index of_b = row_length(B.pattern, A.pattern.columns[entry]);
    const Index of_mask = row_length(M, rows[entry]);
    return is_b_sorted || of_mask == 0 ? min(of_b, of_mask) : of_b;
  }

  /// Takes the steps from `from` to `to` of an entry of A.
  KOKKOS_FUNCTION void walk(const Atomics& atomics, Index entry, Index from, Index to) const {
    const Offset* of_b = B.pattern.offsets + A.pattern.columns[entry];
    const Offset* of_mask = M.offsets + rows[entry];
    const bool walks_b = !is_b_sorted || of_b[1] - of_b[0] <= of_mask[1] - of_mask[0];
    const Ordinal* keys = walks_b ? B.pattern.columns : M.columns;
    const Index start = walks_b ? of_b[0] : of_mask[0];
    const Offset* searched = walks_b ? of_mask : of_b;
    const RowSearch<Ordinal> whole = {walks_b ? M.columns : B.pattern.columns, searched[0],
                                      searched[1]};
    RowSearch<Ordinal> search = whole;
    for (Index k = start + from; k < start + to; ++k) {
      if (!is_b_sorted) search = whole;
      if (!search.finds(keys[k])) continue;
      const Index place = walks_b ? search.first : k;
      semiring.add_to(atomics, sums[place],
                      semiring.multiply(value_or_one(A.values, entry),
                                        value_or_one(B.values, walks_b ? k : search.first)));
      if (atomics.peek(has_term[place]) == 0) atomics.store(has_term[place], std::uint8_t{1});
    }
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply_by_rows(const Exec& exec, const Intersections<Scalar, Ordinal, Offset>& job) {
  for_each(
      exec, label, job.M.rows, KOKKOS_LAMBDA(Index row) {
        for (Index k = job.A.pattern.offsets[row]; k < job.A.pattern.offsets[row + 1]; ++k) {
          job.walk(Atomics{true}, k, 0, job.steps(k));
        }
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply_evenly(Context<Exec>& context, const Intersections<Scalar, Ordinal, Offset>& job) {
  constexpr Index gpu_steps = 8;
  constexpr Index steps_worth_a_thread = 2048;
  const Index count = job.A.pattern.entries;
  auto* starts = context.template temporary<Index>(count + 1);
  enqueue_offsets(
      context.exec, label, count, starts, KOKKOS_LAMBDA(Index k) { return job.steps(k); });
  const Spans<Index> entries = {starts, count};
  for_each_counted(
      context.exec, label, starts + count, std::numeric_limits<Index>::max() / 2, gpu_steps,
      steps_worth_a_thread, KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        entries.for_each_part(
            first, end, [&](Index k, Index from, Index to) { job.walk(atomics, k, from, to); });
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void start(const Exec& exec, const Intersections<Scalar, Ordinal, Offset>& job, Index longest_row) {
  for_each_entry(
      exec, label, job.A.pattern, longest_row,
      KOKKOS_LAMBDA(Index row, Index k) { job.rows[k] = static_cast<Ordinal>(row); });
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

template <class Ordinal, class Offset>
bool is_same(const CsrPattern<Ordinal, Offset>& A, const CsrPattern<Ordinal, Offset>& B) {
  return size_of(A) == size_of(B) && A.offsets == B.offsets && A.columns == B.columns;
}

}  // namespace masked

template <class Exec, class Scalar, class Ordinal, class Offset>
void masked_spgemm_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                        const CsrArrays<Scalar, Ordinal, Offset>& B,
                        const CsrPattern<Ordinal, Offset>& M,
                        const ResultFor<Scalar, Ordinal>& result_for,
                        const MaskedSpgemmOptions& options) {
  using masked::is_same;
  public_call("quintet::spgemm::masked_once", [&] {
    require_semiring(options.semiring, is_complex<Scalar>);
    if (A.pattern.cols != B.pattern.rows || M.rows != A.pattern.rows || M.cols != B.pattern.cols) {
      throw ShapeError("A is ", A.pattern.rows, " x ", A.pattern.cols, ", B is ", B.pattern.rows,
                       " x ", B.pattern.cols, " and the mask is ", M.rows, " x ", M.cols,
                       ", but it must have the shape of A * B");
    }
    Context<Exec> context(exec, Backend::generic, options.workspace, nullptr);
    // The three are often one matrix, which is then checked once.
    KnownPattern of_a;
    const auto a = of_a.learn(exec, A, "A");
    require_on_device(exec, B);
    const auto b = is_same(A.pattern, B.pattern) ? trimmed(B, a.pattern.entries)
                                                 : KnownPattern().learn(exec, B, "B");
    auto mask =
        is_same(M, B.pattern)
            ? b.pattern
            : KnownPattern().learn(exec, CsrArrays<Scalar, Ordinal, Offset>{M}, "the mask").pattern;
    const bool is_b_sorted = has_sorted_rows(exec, b.pattern);
    if (!(is_same(M, B.pattern) ? is_b_sorted : has_sorted_rows(exec, mask))) {
      mask = sum_of_patterns(context, mask, {mask.rows, mask.cols}).pattern;
    }
    const auto [rows, sums, has_term] =
        context.template temporary_together<Ordinal, Scalar, std::uint8_t>(
            a.pattern.entries, mask.entries, mask.entries);
    const masked::Intersections<Scalar, Ordinal, Offset> job = {
        a, b, mask, is_b_sorted, {options.semiring}, rows, sums, has_term};
    masked::start(exec, job, of_a.longest_row);
    if (options.deterministic && options.semiring == Semiring::plus_times) {
      masked::multiply_by_rows(exec, job);
    } else {
      masked::multiply_evenly(context, job);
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
