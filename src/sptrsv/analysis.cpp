// Row analysis and the histogram of levels, from which the model predicts.
#include "sptrsv/analysis.hpp"

#include <cstring>

#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/common/sptrsv/sync_free.hpp"
#include "instances.hpp"
#include "matrix/transpose.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"

template <>
struct Kokkos::reduction_identity<quintet::detail::sptrsv::RowSums> {
  static KOKKOS_FUNCTION quintet::detail::sptrsv::RowSums sum() { return {}; }
};

namespace quintet::detail::sptrsv {
namespace {

/// Whether the row's `j`th dependency lies far from that of the row before.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION bool is_scattered(const Triangular<Ordinal, Offset>& triangle, Index index,
                                         Index j) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  constexpr Index near = 16;
  const auto before = triangle.row_at(index - 1);
  if (static_cast<Count>(j) >= before.length) return true;
  const Index distance =
      Index{triangle.column_index(triangle.row_at(index), static_cast<Count>(j))} -
      triangle.column_index(before, static_cast<Count>(j));
  return distance > near || distance < -near;
}

template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void sample_columns(const Triangular<Ordinal, Offset>& triangle, Index index,
                                           Index length, ColumnSample& column_sample) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  if (length == 0) return;
  const Index latest =
      triangle.column_index(triangle.row_at(index), static_cast<Count>(length - 1));
  if (index - latest < host_ticket_rows) Kokkos::atomic_add(&column_sample.adjacent_rows, 1U);
  Kokkos::atomic_add(&column_sample.dependent_rows, 1U);
  if (is_scattered(triangle, index, index % length))
    Kokkos::atomic_add(&column_sample.scattered_rows, 1U);
}

/// Counts a sample of the rows, by row block and by bin of levels.
template <class Exec, class Ordinal, class Offset>
void take_histogram(Context<Exec>& context, const Triangular<Ordinal, Offset>& triangle,
                    const Ordinal* levels, Features& features) {
  constexpr Index longest_counted = 1 << 13;  // so that no count passes 32 bits
  constexpr Index column_sample_period = 61;  // as all threads add to the same counters
  const Index rows = triangle.pattern.rows;
  const Index samples = features.samples;
  const Index bins = features.bins;
  const Index level_count = features.levels;
  const int batch = batch_slots_for(features.bytes.scalar);
  const Index cell_count = features.row_blocks * bins;
  // The column sample follows the cells, so that one transfer fetches both.
  const Index total = cell_count + ceil_div(sizeof(ColumnSample), sizeof(Cell));
  auto* cells = context.template temporary<Cell>(total);
  auto* column_sample = reinterpret_cast<ColumnSample*>(cells + cell_count);
  fill(context.exec, "quintet::sptrsv::clear_histogram", total, cells, Cell{});
  const BandCuts row_blocks(triangle, features.row_blocks);
  for_each(
      context.exec, "quintet::sptrsv::histogram", samples, KOKKOS_LAMBDA(Index i) {
        const Index index = sample_position(i, samples, rows);
        const Index length = count_dependencies(triangle, index);
        Cell& cell = cells[row_blocks.band_of(index) * bins + levels[index] * bins / level_count];
        Kokkos::atomic_add(&cell.rows, 1U);
        Kokkos::atomic_add(&cell.lanes, 1U << lane_bits_for(length, batch));
        Kokkos::atomic_add(&cell.entries, static_cast<unsigned>(min(length, longest_counted)));
        if (i % column_sample_period != 0) return;
        Kokkos::atomic_add(&column_sample->rows, 1U);
        sample_columns(triangle, index, length, *column_sample);
      });
  const std::vector<Cell> counted = fetch(context.exec, cells, total);
  std::memcpy(&features.column_sample, counted.data() + cell_count, sizeof(ColumnSample));
  set_histogram(features, std::span(counted).first(cell_count));
}

/// Adds one row to the sums.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void analyse_row(const Triangular<Ordinal, Offset>& triangle, Index index,
                                        Index longest_read, RowSums& sums) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  const auto row = triangle.row_at(index);
  const auto stored = static_cast<Index>(row.length);
  sums.long_rows += has_long_rows(triangle, index - index % group_lanes) ? 1 : 0;
  sums.longest = max(sums.longest, stored);
  Index length = 0;
  Index reach = 0;
  Index last = -1;
  int adjacent = 0;  // a bit for each of the two rows before, if it depends on it
  bool is_sorted = true;
  if (stored > longest_read) {
    length = min(stored, index);  // at worst
    reach = -1;
  } else {
    for (Index j = 0; j < stored; ++j) {
      const Index other = triangle.column_index(row, static_cast<Count>(j));
      if (other >= index) continue;
      if (index - other <= 2) adjacent |= static_cast<int>(index - other);
      is_sorted &= other > last;
      last = other;
      ++length;
      reach = j + 1;
    }
  }
  sums.lengths += length;
  sums.squared_lengths += static_cast<double>(length) * static_cast<double>(length);
  sums.chained_rows += adjacent & 1;
  sums.lengths_in_blocks += adjacent == 3 ? length : 0;
  sums.is_split &= reach == length;
  sums.is_sorted &= is_sorted;
}

template <class Ordinal, class Offset>
struct AnalyseRows {
  Triangular<Ordinal, Offset> triangle;
  Index longest_read;

  KOKKOS_FUNCTION void operator()(Index index, RowSums& sums) const {
    analyse_row(triangle, index, longest_read, sums);
  }
};

/// A GPU's thread would take too long over a very long row, and assumes the worst of it.
template <class Exec, class Ordinal, class Offset>
RowSums analyse_rows(const Exec& exec, const Triangular<Ordinal, Offset>& triangle) {
  const Index longest_read = is_host<Exec> ? triangle.pattern.entries : longest_whole_row;
  return reduce<Kokkos::Sum, RowSums>(exec, "quintet::sptrsv::analyse_rows", triangle.pattern.rows,
                                      AnalyseRows<Ordinal, Offset>{triangle, longest_read});
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
Analysis<Ordinal, Offset> analyse(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                  Op op, Triangle triangle, const Features& features) {
  Analysis<Ordinal, Offset> analysis = {features, op == Op::conjugate_transpose};
  CsrPattern<Ordinal, Offset> pattern = A;
  if (op != Op::none) {
    const auto transposed = context.temporarily([&] { return transpose_pattern(context, A); });
    pattern = transposed.pattern;
    analysis.sources = transposed.sources;
  }
  analysis.triangle.pattern = pattern;
  analysis.triangle.is_upper = (triangle == Triangle::upper) == (op == Op::none);
  set_row_sums(analysis.features, analyse_rows(context.exec, analysis.triangle));
  analysis.triangle.is_split = analysis.features.sums.is_split;
  return analysis;
}

template <class Exec, class Ordinal, class Offset>
void add_levels(Context<Exec>& context, Analysis<Ordinal, Offset>& analysis,
                const DeviceProfile& profile, const Analysis<Ordinal, Offset>* other) {
  Features& features = analysis.features;
  Levelled<Ordinal, Offset>& A = analysis.levelled;
  RowSums sums = features.sums;
  if (sums.is_split && sums.longest <= longest_whole_row) {
    A = Levelled<Ordinal, Offset>{analysis.triangle, analysis.sources};
  } else {
    A = compact(context, analysis.triangle, analysis.sources);
    sums = analyse_rows(context.exec, A.triangle);
    features.dependencies = sums.lengths - A.partial_sums;
  }
  features.slice_length = sums.weighted_length();
  const bool may_mirror = other != nullptr && other->features.has_levels && A.partial_sums == 0 &&
                          other->levelled.partial_sums == 0;
  if (!may_mirror || !mirror_levels(context, A, other->levelled)) {
    // In blocks of three rows, a third depend on both the rows before them.
    const bool may_have_blocks =
        sums.is_sorted && sums.lengths > 0 && sums.lengths_in_blocks >= sums.lengths / 8;
    if (may_have_blocks) find_blocks(context, A, batch_slots_for(features.bytes.scalar));
    find_block_levels(context, A);
  }
  features.has_blocks = A.blocks != nullptr;
  size_histogram(features, A.levels.count, profile);
  take_histogram(context, A.triangle, A.levels.of_index, features);
  if (context.backend == Backend::tuned) {
    features.band_loads =
        sample_band_loads(context, A, batch_slots_for(features.bytes.scalar), profile.processors);
  }
}

template <class Exec, class Ordinal, class Offset>
Index cut_tasks(const Exec& exec, const Triangular<Ordinal, Offset>& triangle, Ordinal* starts) {
  return find_segments(
      exec, "quintet::sptrsv::cut_tasks", triangle.pattern.rows, starts,
      KOKKOS_LAMBDA(Index index) {
        return index % group_lanes == 0 || has_long_rows(triangle, index - index % group_lanes);
      });
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                               \
  template Analysis<Ordinal, Offset> analyse(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, \
                                             Op, Triangle, const Features&);                     \
  template void add_levels(Context<Exec>&, Analysis<Ordinal, Offset>&, const DeviceProfile&,     \
                           const Analysis<Ordinal, Offset>*);                                    \
  template Index cut_tasks(const Exec&, const Triangular<Ordinal, Offset>&, Ordinal*);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
