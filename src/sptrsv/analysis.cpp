#include "sptrsv/analysis.hpp"

#include <cstring>

#include "instances.hpp"
#include "primitives/hash.hpp"
#include "sptrsv/dispatch.hpp"
#include "sptrsv/ranks.hpp"

namespace quintet::detail::sptrsv {
namespace {

/// Whether the row's `j`th dependency lies far from the same of the rank before.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION bool is_scattered(const Triangular<Ordinal, Offset>& triangle, Index rank,
                                         Index j) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  constexpr Index near = 16;
  const auto before = triangle.row_at(rank - 1);
  if (static_cast<Count>(j) >= before.length) return true;
  const Index distance = Index{triangle.rank_of(triangle.row_at(rank), static_cast<Count>(j))} -
                         triangle.rank_of(before, static_cast<Count>(j));
  return distance > near || distance < -near;
}

template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void count_traits(const Triangular<Ordinal, Offset>& triangle, Index rank,
                                         Index length, Traits& traits) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  if (length == 0) return;
  const Index latest = triangle.rank_of(triangle.row_at(rank), static_cast<Count>(length - 1));
  if (rank - latest < host_ticket_rows) Kokkos::atomic_add(&traits.adjacent_rows, 1U);
  Kokkos::atomic_add(&traits.dependent_rows, 1U);
  if (is_scattered(triangle, rank, rank % length)) Kokkos::atomic_add(&traits.scattered_rows, 1U);
}

/// Counts a sample of the rows, by strip and by bin of levels.
template <class Exec, class Ordinal, class Offset>
void take_census(Context<Exec>& context, const Triangular<Ordinal, Offset>& triangle,
                 const Ordinal* levels, Features& features) {
  constexpr Index longest_counted = 1 << 13;  // so that no count passes 32 bits
  constexpr Index trait_period = 61;          // as all threads add to the same counters
  const Index rows = features.rows;
  const Index samples = features.samples;
  const Index bins = features.bins;
  const Index level_count = features.levels;
  const int batch = batch_slots_for(features.bytes.scalar);
  const Index cell_count = features.strips * bins;
  // The traits follow the cells, so that one transfer fetches both.
  const Index total = cell_count + ceil_div(sizeof(Traits), sizeof(Cell));
  auto* cells = context.template temporary<Cell>(total);
  auto* traits = reinterpret_cast<Traits*>(cells + cell_count);
  fill(context.exec, "quintet::sptrsv::clear_census", total, cells, Cell{});
  const BandCuts strips(triangle, features.strips);
  for_each(
      context.exec, "quintet::sptrsv::census", samples, KOKKOS_LAMBDA(Index i) {
        const Index rank = sample_position(i, samples, rows);
        const Index length = count_dependencies(triangle, rank);
        Cell& cell = cells[strips.band_of(rank) * bins + levels[rank] * bins / level_count];
        Kokkos::atomic_add(&cell.rows, 1U);
        Kokkos::atomic_add(&cell.lanes, 1U << lane_bits_for(length, batch));
        Kokkos::atomic_add(&cell.entries, static_cast<unsigned>(min(length, longest_counted)));
        if (i % trait_period != 0) return;
        Kokkos::atomic_add(&traits->rows, 1U);
        count_traits(triangle, rank, length, *traits);
      });
  const std::vector<Cell> counted = fetch(context.exec, cells, total);
  std::memcpy(&features.traits, counted.data() + cell_count, sizeof(Traits));
  set_census(features, std::span(counted).first(cell_count));
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
Triangular<Ordinal, Offset> survey(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                                   bool is_upper, Features& features) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  const Triangular<Ordinal, Offset> triangle = {A, is_upper};
  Survey sums;
  Index unsplit_rows = 0;
  Kokkos::parallel_reduce(
      "quintet::sptrsv::survey", Range<Exec>(exec, 0, A.rows),
      KOKKOS_LAMBDA(Index rank, Index & lengths, double& squares, Index& chained, Index& shared,
                    Index& unsplit) {
        const auto row = triangle.row_at(rank);
        Count length = 0;
        Count reach = 0;
        bool is_chained = false;
        for (Count j = 0; j < row.length; ++j) {
          const Index other = triangle.rank_of(row, j);
          const bool depends = other < rank;
          is_chained |= other == rank - 1;
          length += depends ? 1 : 0;
          reach = depends ? j + 1 : reach;
        }
        lengths += static_cast<Index>(length);
        chained += is_chained ? 1 : 0;
        shared += shares_rows(triangle, rank - rank % crew_lanes) ? 1 : 0;
        unsplit += reach == length ? 0 : 1;
        squares += static_cast<double>(length) * static_cast<double>(length);
      },
      sums.lengths, sums.squared_lengths, sums.chained_rows, sums.shared_rows, unsplit_rows);
  fence(exec, "quintet::sptrsv::survey");
  set_survey(features, sums);
  return {A, is_upper, unsplit_rows == 0};
}

template <class Exec, class Ordinal, class Offset>
Levels<Ordinal> find_levels(Context<Exec>& context, const Triangular<Ordinal, Offset>& triangle,
                            const DeviceProfile& profile, Features& features) {
  const Index rows = features.rows;
  const auto board = Board<Ordinal>::in(
      context.template temporary<std::byte>(Board<Ordinal>::bytes_for(rows)), rows);
  with_kernels<Exec>(context.backend, [&](auto kernels) {
    kernels.blank(context.exec, board);
    kernels.post_levels(context.exec, triangle, board);
  });
  const auto* levels = reinterpret_cast<const Ordinal*>(board.words);
  const Index last_level = reduce<Kokkos::Max>(
      context.exec, "quintet::sptrsv::count_levels", rows,
      KOKKOS_LAMBDA(Index rank, Index & last) { last = max(last, Index{levels[rank]}); });
  lay_out_census(features, last_level + 1, profile);
  take_census(context, triangle, levels, features);
  return {levels, features.levels};
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                             \
  template Triangular<Ordinal, Offset> survey(const Exec&, const CsrPattern<Ordinal, Offset>&, \
                                              bool, Features&);                                \
  template Levels<Ordinal> find_levels(Context<Exec>&, const Triangular<Ordinal, Offset>&,     \
                                       const DeviceProfile&, Features&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
