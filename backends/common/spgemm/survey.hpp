// The first look at A and B: their structure is checked, and A's rows are binned by their work.
// Nothing here reads out of bounds, however malformed they are.
#pragma once

#include "backends/common/spgemm/job.hpp"

namespace quintet::detail::spgemm {

/// Two bins hold the short rows that one thread can merge. The others double in work, from 64.
inline constexpr int bin_count = 16;
inline constexpr int short_bins = 2;
inline constexpr int first_bin_bits = 6;

QUINTET_FUNCTION int bin_of(Index lists, Index products) {
  if (lists <= few_heads && products <= 32) return 0;
  if (lists <= thread_items && products <= 64) return 1;
  const int doublings = max(bits_for(max(lists, products)) - first_bin_bits, 0);
  return min(short_bins + doublings, bin_count - 1);
}

/// Of some quantity over several rows.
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
struct Tally {
  Amount of[Count] = {};

  QUINTET_FUNCTION void add(const Tally& other) {
    for (int i = 0; i < Count; ++i) of[i].add(other.of[i]);
  }
};

/// What is tallied for a bin. A row's spread is from its first column in A to its last. A follower
/// ends near where the row before it does, and so probably reads the same lines of B.
enum Quantity { row_count, list_count, product_count, spread, followers, quantities };
/// What is tallied for the whole. Descents are neighbours in a row of B that do not rise.
enum Finding { faults, descents, below_band, above_band, list_length };

using RowTally = Tally<quantities>;

template <int Count, int Bins>
struct Tallies {
  Tally<Count> bins[Bins] = {};

  QUINTET_FUNCTION void operator+=(const Tallies& other) {
    for (int bin = 0; bin < Bins; ++bin) bins[bin].add(other.bins[bin]);
  }
};

/// The findings follow the bins, so that one reduction takes all.
inline constexpr int findings_bin = bin_count;
using Survey = Tallies<quantities, bin_count + 1>;
/// Of C's rows.
using Sizes = Tallies<1, bin_count>;

/// What is known of a row of A from some of its entries.
template <class Ordinal>
struct RowReach {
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
  bool is_sound = false;
};

/// Empty unless it is sound.
template <class Ordinal, class Offset>
QUINTET_FUNCTION RowSpan span_of(const CsrPattern<Ordinal, Offset>& matrix, Index row) {
  const Index begin = matrix.offsets[row];
  const Index end = matrix.offsets[row + 1];
  const bool is_sound = (row == 0 ? begin == 0 : begin >= 0) && begin <= end &&
                        (row + 1 == matrix.rows ? end == matrix.entries : end <= matrix.entries);
  return is_sound ? RowSpan{begin, end, true} : RowSpan{};
}

template <class Ordinal, class Offset>
struct SurveyJob {
  CsrPattern<Ordinal, Offset> A;
  CsrPattern<Ordinal, Offset> B;
  Band band;  // its slope
  bool inspects_b = true;
  Index first_row = 0;
  Index rows = 0;
  std::uint8_t* bins = nullptr;
  int* sizes = nullptr;  // takes a bound on each

  /// Of up to `Count` entries, `stride` apart. Every neighbour that does not rise counts, and
  /// inspect_row takes back those across two rows.
  template <int Count>
  QUINTET_FUNCTION void inspect_entries(Index first, int stride, RowTally& found) const {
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

  QUINTET_FUNCTION void inspect_row(Index row, RowTally& found) const {
    const auto [begin, end, is_sound] = span_of(B, row);
    found.of[faults].sum += is_sound ? 0 : 1;
    if (begin == end) return;
    const Ordinal first = B.columns[begin];
    const Ordinal last = B.columns[end - 1];
    found.of[descents].sum -= begin > 0 && B.columns[begin - 1] >= first ? 1 : 0;
    found.of[list_length].add({0, end - begin});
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

  /// Files a row of the batch. Returns its bin, and sets what it adds there.
  QUINTET_FUNCTION int file(Index row, const RowSpan& span, const RowReach<Ordinal>& reach,
                            RowTally& tally) const {
    const Index lists = span.end - span.begin;
    tally = {};
    if (!span.is_sound || (lists > 0 && reach.highest >= B.rows)) {
      tally.of[faults].sum = 1;
      return findings_bin;
    }
    const auto products = static_cast<Index>(reach.products);
    const Index width = lists == 0 ? 0 : reach.highest - reach.lowest;
    tally = {
        {{1, 0}, {lists, lists}, {products, products}, {width, width}, {follows(span) ? 1 : 0, 0}}};
    const int bin = bin_of(lists, products);
    bins[row] = static_cast<std::uint8_t>(bin);
    sizes[row] = static_cast<int>(min(min(products, B.cols), Index{largest<int>}));
    return bin;
  }
};

/// Of A's entries from `begin` to `end`, for all of the crew.
template <class Crew, class Ordinal, class Offset>
QUINTET_FUNCTION RowReach<Ordinal> reach_of(const Crew& crew, const SurveyJob<Ordinal, Offset>& job,
                                            Index begin, Index end) {
  constexpr int ahead = 4;
  const Ordinal* row = job.A.columns + begin;
  const auto length = static_cast<std::make_unsigned_t<Offset>>(end - begin);
  RowReach<Ordinal> reach;
  for (std::make_unsigned_t<Offset> first = crew.rank; first < length; first += ahead * crew.size) {
    Ordinal columns[ahead];
    QUINTET_UNROLL
    for (int i = 0; i < ahead; ++i) {
      columns[i] =
          first + i * crew.size < length ? Crew::Loads::reused(row + first + i * crew.size) : 0;
    }
    QUINTET_UNROLL
    for (int i = 0; i < ahead; ++i) {
      if (first + i * crew.size < length) reach.add(job.B, columns[i]);
    }
  }
  return {crew.sum(reach.products), crew.least(max<Ordinal>(reach.lowest, 0)),
          -crew.least(-reach.highest)};
}

/// Where each bin's rows start in the order.
struct BinStarts {
  Index of[bin_count] = {};
};

}  // namespace quintet::detail::spgemm
