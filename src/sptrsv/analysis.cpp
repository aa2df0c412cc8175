#include "sptrsv/analysis.hpp"

#include <cstring>

#include "instances.hpp"
#include "primitives/hash.hpp"
#include "sptrsv/dispatch.hpp"
#include "sptrsv/indices.hpp"

namespace quintet::detail::sptrsv {
namespace {

/// Whether the row's `j`th dependency lies far from the same of the index before.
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

/// Counts a sample of the rows, by block and by bin of levels.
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
  // The column_sample follow the cells, so that one transfer fetches both.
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

}  // namespace

template <class Exec, class Ordinal, class Offset>
Triangular<Ordinal, Offset> analyse_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                                         bool is_upper, Features& features) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  const Triangular<Ordinal, Offset> triangle = {A, is_upper};
  RowSums sums;
  Index unsplit_rows = 0;
  Kokkos::parallel_reduce(
      "quintet::sptrsv::analyse_rows", Range<Exec>(exec, 0, A.rows),
      KOKKOS_LAMBDA(Index index, Index & lengths, double& squares, Index& chained, Index& shared,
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
        shared += has_long_rows(triangle, index - index % group_lanes) ? 1 : 0;
        unsplit += reach == length ? 0 : 1;
        squares += static_cast<double>(length) * static_cast<double>(length);
      },
      sums.lengths, sums.squared_lengths, sums.chained_rows, sums.long_rows, unsplit_rows);
  fence(exec, "quintet::sptrsv::analyse_rows");
  set_row_sums(features, sums);
  return {A, is_upper, unsplit_rows == 0};
}

template <class Exec, class Ordinal, class Offset>
Levels<Ordinal> find_levels(Context<Exec>& context, const Triangular<Ordinal, Offset>& triangle,
                            const DeviceProfile& profile, Features& features) {
  const Index rows = features.rows;
  const auto flags = ReadyFlags<Ordinal>::in(
      context.template temporary<std::byte>(ReadyFlags<Ordinal>::bytes_for(rows)), rows);
  with_kernels<Exec>(context.backend, [&](auto kernels) {
    kernels.reset(context.exec, flags);
    kernels.publish_levels(context.exec, triangle, flags);
  });
  const auto* levels = reinterpret_cast<const Ordinal*>(flags.words);
  const Index last_level = reduce<Kokkos::Max>(
      context.exec, "quintet::sptrsv::count_levels", rows,
      KOKKOS_LAMBDA(Index index, Index & last) { last = max(last, Index{levels[index]}); });
  size_histogram(features, last_level + 1, profile);
  take_histogram(context, triangle, levels, features);
  return {levels, features.levels};
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                         \
  template Triangular<Ordinal, Offset> analyse_rows(                                       \
      const Exec&, const CsrPattern<Ordinal, Offset>&, bool, Features&);                   \
  template Levels<Ordinal> find_levels(Context<Exec>&, const Triangular<Ordinal, Offset>&, \
                                       const DeviceProfile&, Features&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
