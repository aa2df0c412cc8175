// Copies a triangle whose rows are unsorted or very long into a form that is neither.
#include <limits>

#include "instances.hpp"
#include "primitives/parallel.hpp"
#include "sptrsv/levelled.hpp"

namespace quintet::detail::sptrsv {

/// The entries of a long row that one partial sum takes.
constexpr Index partial_entries = 1024;

/// What one row of the copy takes from the original.
struct RowPart {
  Index index;  // in the original
  Index first;  // of its entries there
  Index end;
  Index partial_sums;  // that it adds up, which are the rows just before it
  bool is_partial;
};

template <class Ordinal, class Offset>
struct RowParts {
  using Count = typename Triangular<Ordinal, Offset>::Count;

  Triangular<Ordinal, Offset> triangle;
  const Index* firsts;  // in the copy, of each original row's partial sums and then itself

  KOKKOS_FUNCTION Index copy_of(Index index) const { return firsts[index + 1] - 1; }

  KOKKOS_FUNCTION RowPart at(Index copied) const {
    const Index index = segment_of(firsts, triangle.pattern.rows, copied);
    const auto length = static_cast<Index>(triangle.row_at(index).length);
    const Index before = copied - firsts[index];
    if (copied == copy_of(index)) return {index, 0, before == 0 ? length : 0, before, false};
    const Index first = before * partial_entries;
    return {index, first, min(first + partial_entries, length), 0, true};
  }

  /// Calls visit(entry, its column's index).
  template <class Visit>
  KOKKOS_FUNCTION void for_each_entry(const RowPart& part, const Visit& visit) const {
    const auto row = triangle.row_at(part.index);
    for (auto j = static_cast<Count>(part.first); j < static_cast<Count>(part.end); ++j) {
      visit(triangle.entry(row, j), triangle.column_index(row, j));
    }
  }
};

template <class Ordinal, class Offset>
struct CopyRowPart {
  RowParts<Ordinal, Offset> parts;
  const Offset* given_sources;
  const Offset* offsets;
  Ordinal* columns;
  Offset* sources;  // all no_source so far
  Ordinal* rows;

  KOKKOS_FUNCTION void operator()(Index copied) const {
    constexpr Offset repeated = source_of_minus_one - 1;
    const RowPart part = parts.at(copied);
    Offset* diagonal = sources + offsets[parts.copy_of(part.index) + 1] - 1;
    Offset next = offsets[copied];
    parts.for_each_entry(part, [&](Offset entry, Index other) {
      const Offset source = given_sources == nullptr ? entry : given_sources[entry];
      if (other < part.index) {
        columns[next] = static_cast<Ordinal>(parts.copy_of(other));
        sources[next++] = source;
      } else if (other == part.index && Kokkos::atomic_compare_exchange(diagonal, Offset{no_source},
                                                                        source) != no_source) {
        Kokkos::atomic_exchange(diagonal, repeated);
      }
    });
    for (Index earlier = copied - part.partial_sums; earlier < copied; ++earlier) {
      columns[next] = static_cast<Ordinal>(earlier);
      sources[next++] = source_of_minus_one;
    }
    columns[next] = static_cast<Ordinal>(copied);
    rows[copied] = static_cast<Ordinal>(part.is_partial ? ~(copied - part.index)
                                                        : parts.triangle.flip(part.index));
  }
};

template <class Integer>
void require_countable(Index count) {
  if (count <= std::numeric_limits<Integer>::max()) return;
  throw OverflowError("sorting this triangle by level must count to ", count,
                      ", past its index types: use std::int64_t");
}

template <class Exec, class Ordinal, class Offset>
Levelled<Ordinal, Offset> compact(Context<Exec>& context,
                                  const Triangular<Ordinal, Offset>& triangle,
                                  const Offset* sources) {
  constexpr const char* label = "quintet::sptrsv::compact";
  const Exec& exec = context.exec;
  const Index given_rows = triangle.pattern.rows;
  auto* firsts = context.template temporary<Index>(given_rows + 1);
  const Index rows = offsets_from_sizes(
      exec, label, given_rows, firsts, KOKKOS_LAMBDA(Index index) {
        const auto length = static_cast<Index>(triangle.row_at(index).length);
        return length > longest_whole_row ? ceil_div(length, partial_entries) + 1 : 1;
      });
  require_countable<Ordinal>(rows);

  const RowParts<Ordinal, Offset> parts = {triangle, firsts};
  auto* offsets = context.template temporary<Offset>(rows + 1);
  auto* rows_of = context.template temporary<Ordinal>(rows);
  Ordinal* lengths = rows_of;  // until the rows are copied
  for_each(
      exec, label, rows, KOKKOS_LAMBDA(Index copied) {
        const RowPart part = parts.at(copied);
        Index length = part.partial_sums + 1;
        parts.for_each_entry(part,
                             [&](Offset /*entry*/, Index other) { length += other < part.index; });
        lengths[copied] = static_cast<Ordinal>(length);
      });
  const Index entries = scan(
      exec, label, rows, KOKKOS_LAMBDA(Index copied) { return Index{lengths[copied]}; },
      KOKKOS_LAMBDA(Index copied, Index offset) { offsets[copied] = static_cast<Offset>(offset); });
  require_countable<Offset>(entries);

  auto* columns = context.template temporary<Ordinal>(entries);
  auto* copied_sources = context.template temporary<Offset>(entries);
  fill(exec, label, entries, copied_sources, Offset{no_source});
  for_each(exec, label, rows,
           CopyRowPart<Ordinal, Offset>{parts, sources, offsets, columns, copied_sources, rows_of});
  return {{{rows, rows, entries, offsets, columns}, false, true},
          copied_sources,
          rows_of,
          rows - given_rows};
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                               \
  template Levelled<Ordinal, Offset> compact(Context<Exec>&, const Triangular<Ordinal, Offset>&, \
                                             const Offset*);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
