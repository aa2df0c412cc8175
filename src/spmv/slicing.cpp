// Sliced ELL's pattern: finds dense blocks, sorts the rows, gives each slice the smallest column
// code that fits, and writes the codes. sliced_layout.hpp describes them.
#include <bit>
#include <limits>
#include <quintet/error.hpp>

#include "instances.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"
#include "primitives/sort.hpp"
#include "spmv/analysis.hpp"

namespace quintet::detail::spmv {
namespace {

/// One row's columns.
template <class Ordinal>
struct RowColumns {
  const Ordinal* columns;
  Index length;
  Ordinal diagonal;

  template <class Offset>
  KOKKOS_INLINE_FUNCTION RowColumns(const CsrPattern<Ordinal, Offset>& A, Index row, int block)
      : columns(A.columns + A.offsets[row]),
        length(row_length(A, row)),
        diagonal(block_start<Ordinal>(row, block)) {}

  /// Whether entry k exists and lies `offset` from the diagonal.
  KOKKOS_INLINE_FUNCTION bool has_offset(Index k, Ordinal offset) const {
    return k < length && offset_at(k) == offset;
  }

  KOKKOS_INLINE_FUNCTION Ordinal offset_at(Index k) const { return columns[k] - diagonal; }
};

constexpr int largest_block = 8;
/// Slices any wider keep their columns as they are, since a thread would compare them for too long.
constexpr Index widest_compressed = 4096;

/// Bit b is set for each block size b that divides n.
KOKKOS_INLINE_FUNCTION unsigned sizes_dividing(Index n) {
  unsigned sizes = 0;
  for (int size = 2; size <= largest_block; ++size) sizes |= n % size == 0 ? 1U << size : 0;
  return sizes;
}

/// A block size must divide every position where a run of consecutive columns ends, and every row
/// that differs from the one before. Most matrices rule out all sizes within a few entries.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION unsigned block_sizes_of_row(const CsrPattern<Ordinal, Offset>& A,
                                                   Index row) {
  const Index length = row_length(A, row);
  const Ordinal* columns = A.columns + A.offsets[row];
  const bool may_repeat = row > 0 && row_length(A, row - 1) == length;
  unsigned sizes = sizes_dividing(length);
  bool repeats = may_repeat;
  for (Index k = 0; k < length && sizes != 0; ++k) {
    if (k > 0 && columns[k] - 1 != columns[k - 1]) sizes &= sizes_dividing(k);
    repeats = repeats && columns[k] == columns[k - length];
  }
  return repeats ? sizes : sizes & sizes_dividing(row);
}

/// Those of the `possible` sizes that `count` rows from all over the matrix allow.
template <class Exec, class Ordinal, class Offset>
unsigned block_sizes_of_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Index count,
                             unsigned possible) {
  if (possible == 0) return 0;
  // An OR of the sizes ruled out, because some versions of Kokkos start BAnd from zero.
  return possible &
         ~reduce<Kokkos::BOr, unsigned>(
             exec, "quintet::spmv::find_blocks", count, KOKKOS_LAMBDA(Index i, unsigned& out) {
               const Index row = count < A.rows ? sample_position(i, count, A.rows) : i;
               if (count < A.rows && row_length(A, row) > widest_compressed) return;
               if ((possible & ~out) != 0) out |= ~block_sizes_of_row(A, row);
             });
}

/// Longest first within each window. The sort is stable, so the rows of a block stay together.
template <class Exec, class Ordinal, class Offset>
const Ordinal* sort_rows(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                         Index longest_row, Index window) {
  const SortKeys format(ceil_div(A.rows, window) * (longest_row + 1), window);
  const std::uint64_t* sorted = sorted_keys(
      context, "quintet::spmv::row_keys", format, A.rows, KOKKOS_LAMBDA(Index row) {
        const Index key = row / window * (longest_row + 1) + longest_row - row_length(A, row);
        return format.pack(key, row % window);
      });
  auto* order = context.template temporary<Ordinal>(A.rows);
  for_each(
      context.exec, "quintet::spmv::row_order", A.rows, KOKKOS_LAMBDA(Index position) {
        order[position] =
            static_cast<Ordinal>(position / window * window + format.index(sorted[position]));
      });
  return order;
}

/// Whether the row's offsets from the diagonal all occur in the guide's, and in the same order.
template <class Ordinal>
KOKKOS_INLINE_FUNCTION bool fits_shared(const RowColumns<Ordinal>& row,
                                        const RowColumns<Ordinal>& guide) {
  Index matched = 0;
  for (Index slot = 0; matched < row.length; ++slot) {
    if (guide.length - slot < row.length - matched) return false;
    if (row.has_offset(matched, guide.offset_at(slot))) ++matched;
  }
  return true;
}

template <class Ordinal>
KOKKOS_INLINE_FUNCTION bool fits_narrow(const RowColumns<Ordinal>& row,
                                        const RowColumns<Ordinal>& guide) {
  constexpr Index reach = NarrowColumns<Ordinal, PlainLoads>::reach;
  for (Index k = 0; k < row.length; ++k) {
    const Index offset = row.columns[k] - guide.columns[k];
    if (offset < -reach || offset > reach) return false;
  }
  return true;
}

KOKKOS_INLINE_FUNCTION unsigned flag_of(ColumnCode code) { return 1U << static_cast<int>(code); }

/// In units of code_alignment.
template <class Ordinal>
KOKKOS_INLINE_FUNCTION Index code_size(ColumnCode code, Index width, int block) {
  const Index bytes =
      code == ColumnCode::shared   ? SharedColumns<Ordinal, PlainLoads>::bytes(width)
      : code == ColumnCode::blocks ? BlockColumns<Ordinal, PlainLoads>::bytes(width, block)
      : code == ColumnCode::narrow ? NarrowColumns<Ordinal, PlainLoads>::bytes(width)
                                   : WideColumns<Ordinal, PlainLoads>::bytes(width);
  return ceil_div(bytes, code_alignment);
}

/// The codes are declared from the smallest to the largest.
KOKKOS_INLINE_FUNCTION ColumnCode smallest_code(unsigned misfits) {
  auto code = ColumnCode::shared;
  while ((misfits & flag_of(code)) != 0) code = static_cast<ColumnCode>(static_cast<int>(code) + 1);
  return code;
}

/// Finds each slice's guide, and the codes that some row of the slice does not fit.
template <class Exec, class Ordinal, class Offset>
void find_misfits(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                  const SlicedPattern<Ordinal>& pattern, Ordinal* guides, unsigned* misfits) {
  for_each(
      exec, "quintet::spmv::find_guides", ceil_div(A.rows, slice_rows), KOKKOS_LAMBDA(Index slice) {
        const Index first = slice * slice_rows;
        Index guide = pattern.row_at(first);
        for (Index position = first; position < min(first + slice_rows, A.rows); ++position) {
          const Index row = pattern.row_at(position);
          if (row_length(A, row) > row_length(A, guide)) guide = row;
        }
        guides[slice] = static_cast<Ordinal>(guide);
        misfits[slice] = (pattern.block == 1 ? flag_of(ColumnCode::blocks) : 0) |
                         (row_length(A, guide) > widest_compressed
                              ? flag_of(ColumnCode::shared) | flag_of(ColumnCode::narrow)
                              : 0);
      });
  for_each(
      exec, "quintet::spmv::find_misfits", A.rows, KOKKOS_LAMBDA(Index position) {
        const Index slice = position / slice_rows;
        const RowColumns<Ordinal> row(A, pattern.row_at(position), pattern.block);
        const RowColumns<Ordinal> guide(A, guides[slice], pattern.block);
        if (pattern.row_at(position) == guides[slice] || guide.length > widest_compressed) return;
        const unsigned mine = (fits_shared(row, guide) ? 0 : flag_of(ColumnCode::shared)) |
                              (fits_narrow(row, guide) ? 0 : flag_of(ColumnCode::narrow));
        if (mine != 0) Kokkos::atomic_fetch_or(misfits + slice, mine);
      });
}

/// The row being encoded, beside its slice's guide.
template <class Ordinal>
struct Encoder {
  SlicedRow at;
  RowColumns<Ordinal> row;
  RowColumns<Ordinal> guide;
  bool is_guide;

  /// Every slot starts out with all lanes: see clear_missing_lanes.
  KOKKOS_INLINE_FUNCTION void operator()(const SharedColumns<Ordinal, PlainLoads>& code) const {
    if (!is_guide) return;
    for (Index slot = 0; slot < guide.length; ++slot)
      code.slots[slot] = {guide.offset_at(slot), ~0U};
  }

  KOKKOS_INLINE_FUNCTION void operator()(const BlockColumns<Ordinal, PlainLoads>& code) const {
    if (at.lane() != 0 && at.position % at.block != 0) return;
    for (Index slot = 0; slot < guide.length; slot += at.block) {
      code.firsts[slot / at.block * code.pitch] = column_at(slot);
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(const NarrowColumns<Ordinal, PlainLoads>& code) const {
    for (Index slot = 0; slot < guide.length; ++slot) {
      if (is_guide) code.bases[slot] = guide.columns[slot];
      code.offsets[slot * slice_rows] =
          slot < row.length ? static_cast<std::int16_t>(row.columns[slot] - guide.columns[slot])
                            : std::int16_t{code.padding};
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(const WideColumns<Ordinal, PlainLoads>& code) const {
    for (Index slot = 0; slot < guide.length; ++slot) {
      code.columns[slot * slice_rows] = column_at(slot);
    }
  }

  KOKKOS_INLINE_FUNCTION Ordinal column_at(Index slot) const {
    return slot < row.length ? row.columns[slot] : Ordinal{no_column};
  }
};

/// Each row clears its bit in the shared slots that it lacks. That is rare, so atomics are few.
template <class Exec, class Ordinal, class Offset>
void clear_missing_lanes(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                         const SlicedPattern<Ordinal>& pattern) {
  for_each(
      exec, "quintet::spmv::encode_masks", A.rows, KOKKOS_LAMBDA(Index position) {
        const SlicedRow at = pattern.locate(position);
        const RowColumns<Ordinal> row(A, at.row, at.block);
        if (at.slice.code != ColumnCode::shared || row.length == at.slice.width) return;
        const SharedColumns<Ordinal, PlainLoads> code(at);
        Index matched = 0;
        for (Index slot = 0; slot < at.slice.width; ++slot) {
          if (row.has_offset(matched, code.slots[slot].offset)) {
            ++matched;
          } else {
            Kokkos::atomic_fetch_and(&code.slots[slot].lanes, ~code.lane_bit);
          }
        }
      });
}

template <class Exec>
Index count_slices(const Exec& exec, const Slice* slices, Index count, ColumnCode code) {
  return reduce<Kokkos::Sum>(
      exec, "quintet::spmv::count_slices", count,
      KOKKOS_LAMBDA(Index s, Index & found) { found += slices[s].code == code ? 1 : 0; });
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
int dense_block_size(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  // A sample spares most matrices the full pass, in which a thread may read a very long row.
  constexpr Index sampled_rows = 256;
  unsigned sizes = sizes_dividing(A.rows);
  if (A.rows > sampled_rows) sizes = block_sizes_of_rows(exec, A, sampled_rows, sizes);
  sizes = block_sizes_of_rows(exec, A, A.rows, sizes);
  return sizes == 0 ? 1 : static_cast<int>(std::bit_width(sizes)) - 1;
}

template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal> lay_out_slices(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                Index longest_row, int block, int window) {
  const Exec& exec = context.exec;
  const Index count = ceil_div(A.rows, slice_rows);
  auto* slices = context.template temporary<Slice>(count);
  auto* guides = context.template temporary<Ordinal>(count);
  auto* misfits = context.template temporary<unsigned>(count);
  auto* first_slots = context.template temporary<Index>(count + 1);
  auto* first_codes = context.template temporary<Index>(count + 1);
  const Ordinal* order = window > 1 ? sort_rows(context, A, longest_row, window) : nullptr;
  const SlicedPattern<Ordinal> pattern{A.rows, block, order, slices, nullptr};

  find_misfits(exec, A, pattern, guides, misfits);
  const Index slots = offsets_from_sizes(
      exec, "quintet::spmv::slice_slots", count, first_slots,
      KOKKOS_LAMBDA(Index s) { return row_length(A, guides[s]); });
  const Index codes = offsets_from_sizes(
      exec, "quintet::spmv::slice_codes", count, first_codes, KOKKOS_LAMBDA(Index s) {
        return code_size<Ordinal>(smallest_code(misfits[s]), row_length(A, guides[s]), block);
      });
  // encode_slices refuses totals that these casts would cut.
  for_each(
      exec, "quintet::spmv::describe_slices", count, KOKKOS_LAMBDA(Index s) {
        slices[s] = {
            static_cast<std::uint32_t>(first_slots[s]), static_cast<std::uint32_t>(first_codes[s]),
            static_cast<std::int32_t>(row_length(A, guides[s])), smallest_code(misfits[s])};
      });
  return {window, {slots, codes * code_alignment}, pattern, guides, first_slots, first_codes};
}

template <class Exec, class Ordinal, class Offset>
SlicedPattern<Ordinal> encode_slices(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                     const Slicing<Ordinal>& slicing) {
  const SliceTotals& totals = slicing.totals;
  if (totals.slots > std::numeric_limits<std::int32_t>::max() ||
      totals.code_bytes / code_alignment > std::numeric_limits<std::uint32_t>::max()) {
    throw OverflowError("sliced_ell cannot index ", totals.slots * slice_rows,
                        " padded entries: use merge_path");
  }
  const Exec& exec = context.exec;
  const Index count = ceil_div(A.rows, slice_rows);
  const Index sorted_rows = slicing.pattern.order == nullptr ? 0 : A.rows;
  auto* slices = context.template persistent<Slice>("quintet::spmv::slices", count);
  auto* order = context.template persistent<Ordinal>("quintet::spmv::row_order", sorted_rows);
  auto* codes =
      context.template persistent<std::byte>("quintet::spmv::slice_codes", totals.code_bytes);
  copy(exec, "quintet::spmv::keep_slices", count, slicing.pattern.slices, slices);
  copy(exec, "quintet::spmv::keep_order", sorted_rows, slicing.pattern.order, order);

  const SlicedPattern<Ordinal> pattern{A.rows, slicing.pattern.block, order, slices, codes};
  const Ordinal* guides = slicing.guides;
  for_each(
      exec, "quintet::spmv::encode_columns", A.rows, KOKKOS_LAMBDA(Index position) {
        const SlicedRow at = pattern.locate(position);
        const Index guide = guides[position / slice_rows];
        with_columns<Ordinal>(
            at, Encoder<Ordinal>{at, {A, at.row, at.block}, {A, guide, at.block}, at.row == guide});
      });
  clear_missing_lanes(exec, A, pattern);
  return pattern;
}

template <class Exec, class Ordinal, class Offset>
std::string describe_slicing(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                             const Slicing<Ordinal>& slicing) {
  const auto slices_with = [&](ColumnCode code) {
    return count_slices(exec, slicing.pattern.slices, ceil_div(A.rows, slice_rows), code);
  };
  const int window = slicing.window;
  return concat(window > 1 ? concat("sorted in windows of ", window, " rows") : "unsorted",
                "; slices by column code: ", slices_with(ColumnCode::shared), " shared, ",
                slices_with(ColumnCode::blocks), " blocks, ", slices_with(ColumnCode::narrow),
                " narrow, ", slices_with(ColumnCode::wide), " wide");
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                             \
  template int dense_block_size(const Exec&, const CsrPattern<Ordinal, Offset>&);              \
  template Slicing<Ordinal> lay_out_slices(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, \
                                           Index, int, int);                                   \
  template SlicedPattern<Ordinal> encode_slices(                                               \
      Context<Exec>&, const CsrPattern<Ordinal, Offset>&, const Slicing<Ordinal>&);            \
  template std::string describe_slicing(const Exec&, const CsrPattern<Ordinal, Offset>&,       \
                                        const Slicing<Ordinal>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
