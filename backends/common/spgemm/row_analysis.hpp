// Row analysis: one pass checks the structure of A and B, and bins A's rows by their products.
// Nothing here reads out of bounds, however malformed the matrices are.
#pragma once

#include "backends/common/spgemm/job.hpp"

namespace quintet::detail::spgemm {

/// Two bins hold the short rows that one thread can merge. The others double in work, from 64.
inline constexpr int bin_count = 16;
inline constexpr int short_bins = 2;
inline constexpr int first_bin_bits = 6;

QUINTET_FUNCTION int bin_of(Index b_rows, Index products) {
  if (b_rows <= few_heads && products <= 32) return 0;
  if (b_rows <= thread_items && products <= 64) return 1;
  const int doublings = max(bits_for(max(b_rows, products)) - first_bin_bits, 0);
  return min(short_bins + doublings, bin_count - 1);
}

/// The sum and the maximum of some quantity over several rows.
struct Amount {
  Index sum = 0;
  Index most = 0;

  QUINTET_FUNCTION void add(const Amount& other) {
    // Unsigned, since what is read from a malformed matrix may overflow.
    sum =
        static_cast<Index>(static_cast<std::uint64_t>(sum) + static_cast<std::uint64_t>(other.sum));
    most = max(most, other.most);
  }
};

template <int Count>
struct Totals {
  Amount of[Count] = {};

  QUINTET_FUNCTION void add(const Totals& other) {
    for (int i = 0; i < Count; ++i) of[i].add(other.of[i]);
  }
};

/// The totals of a bin. A row's spread is the distance from its lowest column in A to its highest.
/// A follower's last column is near that of the row before, so it probably reads the same cache
/// lines of B.
enum Quantity { row_count, b_row_count, product_count, spread, followers, quantities };
/// The totals of the structure check. Descents are neighbours in a row of B that do not rise.
enum Finding { faults, descents, below_band, above_band, b_row_length };

using RowTotals = Totals<quantities>;

template <int Count, int Bins>
struct Histogram {
  Totals<Count> bins[Bins] = {};

  QUINTET_FUNCTION void operator+=(const Histogram& other) {
    for (int bin = 0; bin < Bins; ++bin) bins[bin].add(other.bins[bin]);
  }
};

/// The findings follow the bins, so that one reduction takes all.
inline constexpr int findings_bin = bin_count;
using RowHistogram = Histogram<quantities, bin_count + 1>;
/// The entries of C's rows, by bin.
using SizeHistogram = Histogram<1, bin_count>;

/// The products and the column range of some entries of a row of A.
template <class Ordinal>
struct RowExtent {
  std::uint64_t products = 0;
  Ordinal lowest = largest<Ordinal>;
  Ordinal highest = 0;  // beyond B for a column that is out of range

  template <class Offset>
  QUINTET_FUNCTION void add(const CsrPattern<Ordinal, Offset>& B, Ordinal column) {
    using Unsigned = std::make_unsigned_t<Offset>;
    const bool is_within = column >= 0 && column < B.rows;
    lowest = min(lowest, column);
    highest = max(highest, is_within ? column : largest<Ordinal>);
    if (!is_within) return;
    products +=
        static_cast<Unsigned>(B.offsets[column + 1]) - static_cast<Unsigned>(B.offsets[column]);
  }
};

struct RowSpan {
  Index begin = 0;
  Index end = 0;
  bool is_valid = false;
};

/// The row's range of entries, which is empty if its offsets are malformed.
template <class Ordinal, class Offset>
QUINTET_FUNCTION RowSpan span_of(const CsrPattern<Ordinal, Offset>& matrix, Index row) {
  const Index begin = matrix.offsets[row];
  const Index end = matrix.offsets[row + 1];
  const bool is_valid = (row == 0 ? begin == 0 : begin >= 0) && begin <= end &&
                        (row + 1 == matrix.rows ? end == matrix.entries : end <= matrix.entries);
  return is_valid ? RowSpan{begin, end, true} : RowSpan{};
}

template <class Ordinal, class Offset>
struct AnalysisJob {
  CsrPattern<Ordinal, Offset> A;
  CsrPattern<Ordinal, Offset> B;
  Band band;  // only the slope is known yet
  bool inspects_b = true;
  Index first_row = 0;
  Index rows = 0;
  std::uint8_t* bins = nullptr;
  int* sizes = nullptr;  // receives an upper bound on each row of C

  /// Checks up to `Count` entries of B, `stride` apart. Every neighbour that does not rise counts
  /// as a descent, and inspect_row subtracts those across two rows.
  template <int Count>
  QUINTET_FUNCTION void inspect_entries(Index first, int stride, RowTotals& found) const {
    const auto left = static_cast<int>(min<Index>(B.entries - first, Count * stride));
    const auto last_column = static_cast<Ordinal>(B.cols - 1);
    const Ordinal* columns = B.columns + first;
    int strays = 0;
    int falls = 0;
    QUINTET_UNROLL
    for (int i = 0; i < Count * stride; i += stride) {
      if (i >= left) continue;
      const Ordinal column = columns[i];
      strays += column < 0 || column > last_column ? 1 : 0;
      falls += (i > 0 || first > 0) && columns[i - 1] >= column ? 1 : 0;
    }
    found.of[faults].sum += strays;
    found.of[descents].sum += falls;
  }

  QUINTET_FUNCTION void inspect_row(Index row, RowTotals& found) const {
    const auto [begin, end, is_valid] = span_of(B, row);
    found.of[faults].sum += is_valid ? 0 : 1;
    if (begin == end) return;
    const Ordinal first = B.columns[begin];
    const Ordinal last = B.columns[end - 1];
    found.of[descents].sum -= begin > 0 && B.columns[begin - 1] >= first ? 1 : 0;
    found.of[b_row_length].add({0, end - begin});
    found.of[below_band].add({0, band.middle(row) - max<Index>(first, 0)});
    found.of[above_band].add({0, max<Index>(last, 0) - band.middle(row)});
  }

  QUINTET_FUNCTION bool follows(const RowSpan& span) const {
    using Unsigned = std::make_unsigned_t<Ordinal>;
    constexpr Unsigned near = 8;
    if (span.begin == 0) return false;
    return static_cast<Unsigned>(A.columns[span.end - 1]) -
               static_cast<Unsigned>(A.columns[span.begin - 1]) + near <=
           2 * near;
  }

  /// Bins a row of the batch. Returns its bin, and sets `totals` to what it adds to that bin.
  QUINTET_FUNCTION int bin_row(Index row, const RowSpan& span, const RowExtent<Ordinal>& extent,
                               RowTotals& totals) const {
    const Index b_rows = span.end - span.begin;
    totals = {};
    if (!span.is_valid || (b_rows > 0 && extent.highest >= B.rows)) {
      totals.of[faults].sum = 1;
      return findings_bin;
    }
    const auto products = static_cast<Index>(extent.products);
    const Index width = b_rows == 0 ? 0 : extent.highest - extent.lowest;
    totals = {{{1, 0},
               {b_rows, b_rows},
               {products, products},
               {width, width},
               {follows(span) ? 1 : 0, 0}}};
    const int bin = bin_of(b_rows, products);
    bins[row] = static_cast<std::uint8_t>(bin);
    sizes[row] = static_cast<int>(min(min(products, B.cols), Index{largest<int>}));
    return bin;
  }
};

/// Reduces A's entries from `begin` to `end`. Every thread of the group gets the result.
template <class Group, class Ordinal, class Offset>
QUINTET_FUNCTION RowExtent<Ordinal> measure_row(const Group& group,
                                                const AnalysisJob<Ordinal, Offset>& job,
                                                Index begin, Index end) {
  constexpr int ahead = 4;
  const Ordinal* row = job.A.columns + begin;
  const auto length = static_cast<std::make_unsigned_t<Offset>>(end - begin);
  RowExtent<Ordinal> extent;
  for (std::make_unsigned_t<Offset> first = group.rank; first < length;
       first += ahead * group.size) {
    Ordinal columns[ahead];
    QUINTET_UNROLL
    for (int i = 0; i < ahead; ++i) {
      columns[i] =
          first + i * group.size < length ? Group::Loads::reused(row + first + i * group.size) : 0;
    }
    QUINTET_UNROLL
    for (int i = 0; i < ahead; ++i) {
      if (first + i * group.size < length) extent.add(job.B, columns[i]);
    }
  }
  return {group.sum(extent.products), group.least(max<Ordinal>(extent.lowest, 0)),
          -group.least(-extent.highest)};
}

/// Where each bin's rows start in the order.
struct BinStarts {
  Index of[bin_count] = {};
};

}  // namespace quintet::detail::spgemm
