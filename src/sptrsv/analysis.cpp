// Row analysis and the histogram of levels, from which the model predicts.
#include "sptrsv/analysis.hpp"

#include <cstring>

#include "backends/common/sptrsv/sync_free.hpp"
#include "instances.hpp"
#include "matrix/transpose.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"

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
  const Index rows = features.rows;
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

template <class Exec, class Ordinal, class Offset>
Triangular<Ordinal, Offset> analyse_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                                         bool is_upper, Features& features) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  const Triangular<Ordinal, Offset> triangle = {A, is_upper};
  RowSums sums;
  Index unsplit_rows = 0;
  Kokkos::parallel_reduce(
      "quintet::sptrsv::analyse_rows", Range<Exec>(exec, 0, A.rows),
      KOKKOS_LAMBDA(Index index, Index & lengths, double& squares, Index& chained, Index& long_rows,
                    Index& unsplit) {
        const auto row = triangle.row_at(index);
        Count length = 0;
        Count reach = 0;
        bool is_chained = false;
        for (Count j = 0; j < row.length; ++j) {
          const Index other = triangle.column_index(row, j);
          const bool depends = other < index;
          is_chained |= other == index - 1;
          length += depends ? 1 : 0;
          reach = depends ? j + 1 : reach;
        }
        lengths += static_cast<Index>(length);
        chained += is_chained ? 1 : 0;
        long_rows += has_long_rows(triangle, index - index % group_lanes) ? 1 : 0;
        unsplit += reach == length ? 0 : 1;
        squares += static_cast<double>(length) * static_cast<double>(length);
      },
      sums.lengths, sums.squared_lengths, sums.chained_rows, sums.long_rows, unsplit_rows);
  fence(exec, "quintet::sptrsv::analyse_rows");
  set_row_sums(features, sums);
  return {A, is_upper, unsplit_rows == 0};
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
  const bool is_upper = (triangle == Triangle::upper) == (op == Op::none);
  analysis.triangle = analyse_rows(context.exec, pattern, is_upper, analysis.features);
  return analysis;
}

template <class Exec, class Ordinal, class Offset>
void add_levels(Context<Exec>& context, Analysis<Ordinal, Offset>& analysis,
                const DeviceProfile& profile) {
  analysis.levels = find_level_sets(context, analysis.triangle);
  size_histogram(analysis.features, analysis.levels.count, profile);
  take_histogram(context, analysis.triangle, analysis.levels.of_index, analysis.features);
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
  template void add_levels(Context<Exec>&, Analysis<Ordinal, Offset>&, const DeviceProfile&);    \
  template Index cut_tasks(const Exec&, const Triangular<Ordinal, Offset>&, Ordinal*);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
