// The masked product on a GPU. A row's bin, from SpGEMM's row analysis, decides how many threads
// it gets.
#pragma once

#include "primitives/load_balance.hpp"
#include "spgemm/intersections.hpp"
#include "spgemm/phases.hpp"

namespace quintet::detail::masked {

/// A thread to each row, which adds in a fixed order.
template <class Scalar, class Ordinal, class Offset>
struct WholeRow {
  Intersections<Scalar, Ordinal, Offset> job;
  const Ordinal* order;

  KOKKOS_FUNCTION void operator()(Index position) const {
    const Index row = order[position];
    for (Index k = job.A.pattern.offsets[row]; k < job.A.pattern.offsets[row + 1]; ++k) {
      job.walk(Atomics{true}, row, k, job.steps(row, k));
    }
  }
};

/// The entries whose walks are too long for the threads that their row has.
template <class Ordinal, class Offset>
struct LongWalks {
  static constexpr int least_steps = 128;

  Index* count = nullptr;  // null if there can be none
  Ordinal* rows = nullptr;
  Offset* entries = nullptr;
};

/// One launch for all bins. A row's threads divide its entries, and then their steps.
template <class Scalar, class Ordinal, class Offset>
struct BinnedRows {
  struct Bin {
    Index first_thread = spgemm::largest<Index>;
    Ordinal first_position = 0;  // in the order
    int thread_bits = 0;         // of each row
  };

  Intersections<Scalar, Ordinal, Offset> job;
  const Ordinal* order;  // null if all rows count as one bin
  LongWalks<Ordinal, Offset> long_walks;
  Bin bins[spgemm::bin_count] = {};  // from the heaviest on

  KOKKOS_FUNCTION void operator()(Index thread) const {
    constexpr int most_steps_each = 32;
    Bin bin = bins[0];
    QUINTET_UNROLL
    for (const Bin& next : bins) bin = thread >= next.first_thread ? next : bin;
    thread -= bin.first_thread;
    const Index position = bin.first_position + (thread >> bin.thread_bits);
    const Index row = order == nullptr ? position : Index{order[position]};
    const Index begin = job.A.pattern.offsets[row];
    const Index end = job.A.pattern.offsets[row + 1];
    const int lane_bits = max(bin.thread_bits - bits_for(end - begin), 0);
    const auto rank = static_cast<int>(thread) & ((1 << bin.thread_bits) - 1);
    const int lane = rank & ((1 << lane_bits) - 1);
    for (Index k = begin + (rank >> lane_bits); k < end; k += 1 << (bin.thread_bits - lane_bits)) {
      const Offset steps = job.steps(row, k);
      if (steps < long_walks.least_steps || steps >> lane_bits < most_steps_each) {
        job.walk(Atomics{}, row, k, steps, lane, lane_bits);
      } else if (lane == 0) {
        const Index listed = Kokkos::atomic_fetch_add(long_walks.count, Index{1});
        long_walks.rows[listed] = static_cast<Ordinal>(row);
        long_walks.entries[listed] = static_cast<Offset>(k);
      }
    }
  }
};

/// The fewer long walks there are, the more lanes each gets.
template <class Scalar, class Ordinal, class Offset>
struct ListedWalks {
  Intersections<Scalar, Ordinal, Offset> job;
  LongWalks<Ordinal, Offset> listed;
  int thread_bits;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    constexpr int least_lane_bits = 5;
    const Index count = *listed.count;
    const int lane_bits = max(thread_bits - bits_for(count), least_lane_bits);
    const auto lane = static_cast<Offset>(thread & ((1 << lane_bits) - 1));
    for (Index i = thread >> lane_bits; i < count; i += 1 << (thread_bits - lane_bits)) {
      const Index row = listed.rows[i];
      const Index k = listed.entries[i];
      job.walk(Atomics{}, row, k, job.steps(row, k), lane, lane_bits);
    }
  }
};

/// Of each of a bin's rows.
inline int thread_bits_for(const spgemm::RowStats& bin) {
  constexpr Index products_each = 8;
  constexpr Index most_for_an_entry = 8;
  constexpr int most_bits = 20;
  const Index entries = ceil_div(bin.b_rows.sum, bin.rows);
  const Index work = max(bin.products.sum / bin.rows, entries);
  return min(bits_for(min(ceil_div(work, products_each), entries * most_for_an_entry)), most_bits);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void intersect_on_gpu(Context<Exec>& context, const Intersections<Scalar, Ordinal, Offset>& job,
                      spgemm::Symbolic<Exec, Ordinal, Offset>& analysis,
                      const spgemm::Problem& problem) {
  if (problem.is_deterministic) {
    return for_each(context.exec, label, job.M.rows,
                    WholeRow<Scalar, Ordinal, Offset>{job, analysis.order_rows()});
  }
  using Rows = BinnedRows<Scalar, Ordinal, Offset>;
  const spgemm::RowStats all = total_of(analysis.bins());
  constexpr Index tolerated_skew = 4;
  const bool is_even = max(all.products.most, all.b_rows.most) * all.rows <=
                       tolerated_skew * max(all.products.sum, all.b_rows.sum);
  const spgemm::Bins bins = is_even ? spgemm::Bins{all} : analysis.bins();
  Rows rows = {job, is_even ? nullptr : analysis.order_rows(), {}};
  auto& listed = rows.long_walks;
  if (problem.longest_b_row >= listed.least_steps) {
    const Index most = min(all.b_rows.sum, all.products.sum / listed.least_steps);
    std::tie(listed.count, listed.rows, listed.entries) =
        context.template temporary_together<Index, Ordinal, Offset>(1, most, most);
    fill(context.exec, label, 1, listed.count, Index{0});
  }
  Index threads = 0;
  Index position = 0;
  for (int i = 0; i < spgemm::bin_count; ++i) {
    const spgemm::RowStats& bin = bins[spgemm::bin_count - 1 - i];
    if (bin.rows == 0) continue;
    const int thread_bits = thread_bits_for(bin);
    rows.bins[i] = typename Rows::Bin{threads, static_cast<Ordinal>(position), thread_bits};
    threads += bin.rows << thread_bits;
    position += bin.rows;
  }
  for_each_waiting(context.exec, label, threads, rows);
  if (listed.count == nullptr) return;
  const int thread_bits = bits_for(Index{context.exec.concurrency()});
  for_each_waiting(context.exec, label, Index{1} << thread_bits,
                   ListedWalks<Scalar, Ordinal, Offset>{job, listed, thread_bits});
}

}  // namespace quintet::detail::masked
