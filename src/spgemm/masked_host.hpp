// The masked product on a CPU, where a thread takes whole rows and so needs no atomics.
#pragma once

#include <array>
#include <vector>

#include "primitives/load_balance.hpp"
#include "spgemm/intersections.hpp"
#include "spgemm/phases.hpp"

namespace quintet::detail::masked {

/// A CPU mispredicts a search's branches. So this looks B's columns up in a hash table of the
/// mask's row, unless that is far the shorter of the two. `order` is null for all rows.
template <class Scalar, class Ordinal, class Offset>
void intersect_rows(const Intersections<Scalar, Ordinal, Offset> job, const Ordinal* order,
                    Index first, Index end) {
  constexpr Index slots = 1 << 13;
  constexpr Index lookups_for_a_search = 16;
  const auto& [A, B, M] = std::tie(job.A.pattern, job.B.pattern, job.M);
  // One more than the position of the last entry of M to land in each slot. Other rows' are stale.
  std::array<Offset, slots> table = {};
  for (Index position = first; position < end; ++position) {
    const Index row = order == nullptr ? position : Index{order[position]};
    const Offset begin = M.offsets[row];
    const Offset length = M.offsets[row + 1] - begin;
    for (Offset m = begin; m < begin + length; ++m) table[M.columns[m] & (slots - 1)] = m + 1;
    for (Index k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
      const Offset* of_b = B.offsets + A.columns[k];
      if (length == 0 || (job.is_b_sorted && of_b[1] - of_b[0] > lookups_for_a_search * length)) {
        job.walk(Atomics{true}, row, k, length);
        continue;
      }
      for (Offset b = of_b[0]; b < of_b[1]; ++b) {
        const Ordinal column = B.columns[b];
        const Offset last = table[column & (slots - 1)] - 1;
        using Unsigned = std::make_unsigned_t<Offset>;
        if (static_cast<Unsigned>(last - begin) >= static_cast<Unsigned>(length)) continue;
        // An earlier entry of the row may have had the slot.
        RowSearch<Ordinal, Offset> search = {M.columns, M.columns[last] > column ? begin : last,
                                             last + 1};
        if (search.finds(column)) job.add(Atomics{true}, k, b, search.first);
      }
    }
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void intersect_on_host(const Exec& exec, const Intersections<Scalar, Ordinal, Offset>& job,
                       spgemm::Symbolic<Exec, Ordinal, Offset>& analysis) {
  constexpr Index work_worth_a_thread = 1 << 13;
  constexpr Index chunks_each = 16;
  const auto work_of = [](const spgemm::RowStats& rows) {
    return rows.products.sum + rows.b_rows.sum + rows.rows;
  };
  const Index work = work_of(total_of(analysis.bins()));
  if (exec.concurrency() == 1 || work < 2 * work_worth_a_thread) {
    return for_each(exec, label, 1, [&](Index /*only*/) {
      intersect_rows<Scalar, Ordinal>(job, nullptr, 0, job.M.rows);
    });
  }
  // A bin's rows are about equally long, so equal numbers of them are equal work.
  const Index chunk_work = max(work / (chunks_each * exec.concurrency()), work_worth_a_thread);
  std::vector<Index> starts = {0};
  for (int b = spgemm::bin_count - 1; b >= 0; --b) {
    const spgemm::RowStats& bin = analysis.bins()[b];
    const Index first = starts.back();
    const Index chunks = min(ceil_div(work_of(bin), chunk_work), bin.rows);
    for (Index i = 1; i <= chunks; ++i) starts.push_back(first + bin.rows * i / chunks);
  }
  const Ordinal* order = analysis.order_rows();
  for_each_stolen(exec, label, std::ssize(starts) - 1,
                  [&](Index i) { intersect_rows(job, order, starts[i], starts[i + 1]); });
}

}  // namespace quintet::detail::masked
