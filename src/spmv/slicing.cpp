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
constexpr Index widest_compressed = 512;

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
Ordinal* sort_rows(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, Index longest_row,
                   Index window) {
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

/// How far entry k of the row lies from the guide's in `slot`: as columns, or as offsets from the
/// diagonal.
template <bool FromDiagonal, class Ordinal>
KOKKOS_INLINE_FUNCTION Index delta_of(const RowColumns<Ordinal>& row, Index k,
                                      const RowColumns<Ordinal>& guide, Index slot) {
  if constexpr (FromDiagonal) return Index{row.offset_at(k)} - guide.offset_at(slot);
  return Index{row.columns[k]} - guide.columns[slot];
}

/// Whether the row's entries can take slots, in their order, that are within `reach` of them. Each
/// takes the first that is.
template <bool FromDiagonal, class Ordinal>
KOKKOS_INLINE_FUNCTION bool fits(const RowColumns<Ordinal>& row, const RowColumns<Ordinal>& guide,
                                 Index reach) {
  Index matched = 0;
  for (Index slot = 0; matched < row.length; ++slot) {
    if (guide.length - slot < row.length - matched) return false;
    const Index delta = delta_of<FromDiagonal>(row, matched, guide, slot);
    if (-reach <= delta && delta <= reach) ++matched;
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
      : code == ColumnCode::near   ? NearColumns<Ordinal, PlainLoads>::bytes(width)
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
        const Index width = row_length(A, guide);
        const bool has_blocks = pattern.block.size > 1 && width < BlockSize::widest;
        misfits[slice] =
            (has_blocks ? 0 : flag_of(ColumnCode::blocks)) |
            (width > widest_compressed ? flag_of(ColumnCode::shared) | flag_of(ColumnCode::near) |
                                             flag_of(ColumnCode::narrow)
                                       : 0);
      });
  for_each(
      exec, "quintet::spmv::find_misfits", A.rows, KOKKOS_LAMBDA(Index position) {
        const Index slice = position / slice_rows;
        const RowColumns<Ordinal> row(A, pattern.row_at(position), pattern.block.size);
        const RowColumns<Ordinal> guide(A, guides[slice], pattern.block.size);
        if (pattern.row_at(position) == guides[slice] || guide.length > widest_compressed) return;
        unsigned mine = fits<true>(row, guide, 0) ? 0 : flag_of(ColumnCode::shared);
        // Blocks take fewer bytes than either kind of delta.
        if (pattern.block.size == 1) {
          if (mine != 0 && !fits<true>(row, guide, NearColumns<Ordinal, PlainLoads>::reach)) {
            mine |= flag_of(ColumnCode::near);
          }
          if (!fits<false>(row, guide, NarrowColumns<Ordinal, PlainLoads>::reach)) {
            mine |= flag_of(ColumnCode::narrow);
          }
        }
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
    const int block = at.block.size;
    if (at.lane() != 0 && at.position % block != 0) return;
    for (Index b = 0; b * block < guide.length; ++b)
      code.firsts[b * code.pitch] = column_at(b * block);
  }

  template <class Delta, bool FromDiagonal>
  KOKKOS_INLINE_FUNCTION void operator()(
      const DeltaColumns<Ordinal, PlainLoads, Delta, FromDiagonal>& code) const {
    Index matched = 0;
    for (Index slot = 0; slot < guide.length; ++slot) {
      if (is_guide) code.bases[slot] = guide.columns[slot] - code.origin;
      const Index delta = matched < row.length ? delta_of<FromDiagonal>(row, matched, guide, slot)
                                               : Index{code.padding};
      const bool takes_slot = -code.reach <= delta && delta <= code.reach;
      code.deltas[slot * slice_rows] = static_cast<Delta>(takes_slot ? delta : Index{code.padding});
      if (takes_slot) ++matched;
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(const WideColumns<Ordinal, PlainLoads>& code) const {
    for (Index slot = 0; slot < guide.length; ++slot)
      code.columns[slot * slice_rows] = column_at(slot);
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
        const RowColumns<Ordinal> row(A, at.row, at.block.size);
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

}  // namespace

struct CountCodes {
  static constexpr int codes = static_cast<int>(ColumnCode::wide) + 1;

  struct Counts {
    Index with_code[codes] = {};
    Index with_mirrors = 0;
    Index value_code = 0;
  };
  using value_type = Counts;

  const Slice* slices;

  KOKKOS_FUNCTION void init(Counts& counts) const { counts = Counts{}; }

  KOKKOS_FUNCTION void join(Counts& all, const Counts& some) const {
    for (int code = 0; code < codes; ++code) all.with_code[code] += some.with_code[code];
    all.with_mirrors += some.with_mirrors;
    all.value_code += some.value_code;
  }

  KOKKOS_FUNCTION void operator()(Index s, Counts& counts) const {
    const Slice slice = slices[s];
    for (int code = 0; code < codes; ++code) {
      counts.with_code[code] += static_cast<int>(slice.code) == code ? 1 : 0;
    }
    counts.with_mirrors += slice.has_mirrors;
    if (s == 0) counts.value_code += static_cast<Index>(slice.value_code);
  }
};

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
  const auto arrays = context.template temporary_together<Slice, Ordinal, unsigned, Index, Index>(
      count, count, count, count + 1, count + 1);
  Slice* slices = std::get<0>(arrays);
  Ordinal* guides = std::get<1>(arrays);
  unsigned* misfits = std::get<2>(arrays);
  Index* first_slots = std::get<3>(arrays);
  Index* first_codes = std::get<4>(arrays);
  Ordinal* order = window > 1 ? sort_rows(context, A, longest_row, window) : nullptr;
  const SlicedPattern<Ordinal> pattern{A.rows, BlockSize::of(block), order, slices, nullptr};

  find_misfits(exec, A, pattern, guides, misfits);
  const Index slots = offsets_from_sizes(
      exec, "quintet::spmv::slice_slots", count, first_slots,
      KOKKOS_LAMBDA(Index s) { return row_length(A, guides[s]); });
  const Index codes = offsets_from_sizes(
      exec, "quintet::spmv::slice_codes", count, first_codes, KOKKOS_LAMBDA(Index s) {
        return code_size<Ordinal>(smallest_code(misfits[s]), row_length(A, guides[s]), block);
      });
  // require_indexable refuses totals that these casts would cut.
  for_each(
      exec, "quintet::spmv::describe_slices", count, KOKKOS_LAMBDA(Index s) {
        slices[s] = Slice{static_cast<std::uint32_t>(first_slots[s]),
                          static_cast<std::uint32_t>(first_codes[s]),
                          static_cast<std::int32_t>(row_length(A, guides[s])),
                          smallest_code(misfits[s]),
                          ValueCode::full,
                          0};
      });
  return {window, {slots, codes * code_alignment}, pattern, guides, first_slots, first_codes};
}

void require_indexable(const SliceTotals& totals) {
  if (totals.slots >= std::numeric_limits<std::int32_t>::max() ||
      totals.code_bytes / code_alignment > std::numeric_limits<std::uint32_t>::max()) {
    throw OverflowError("sliced_ell cannot index ", totals.slots * slice_rows,
                        " padded entries: use merge_path");
  }
}

template <class Exec, class Ordinal, class Offset>
void encode_slices(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                   const Slicing<Ordinal>& slicing, const SlicedPattern<Ordinal>& kept) {
  const SlicedPattern<Ordinal> from = {A.rows, kept.block, slicing.pattern.order,
                                       slicing.pattern.slices, kept.codes};
  const Ordinal* guides = slicing.guides;
  for_each(
      exec, "quintet::spmv::encode_columns", A.rows, KOKKOS_LAMBDA(Index position) {
        const SlicedRow at = from.locate(position);
        const Index guide = guides[position / slice_rows];
        const int block = at.block.size;
        if (at.lane() == 0) kept.slices[position / slice_rows] = at.slice;
        if (kept.order != nullptr) kept.order[position] = static_cast<Ordinal>(at.row);
        with_columns<Ordinal>(
            at, Encoder<Ordinal>{at, {A, at.row, block}, {A, guide, block}, at.row == guide});
      });
  clear_missing_lanes(exec, A, kept);
}

template <class Exec>
std::string describe_codes(const Exec& exec, const Slice* slices, Index count) {
  constexpr const char* label = "quintet::spmv::count_codes";
  constexpr std::array value_codes = {"constant", "dictionary", "single", "full"};
  CountCodes::Counts counts;
  Kokkos::parallel_reduce(label, Range<Exec>(exec, 0, count), CountCodes{slices}, counts);
  fence(exec, label);
  const auto with = [&](ColumnCode code) { return counts.with_code[static_cast<int>(code)]; };
  return concat("slices by column code: ", with(ColumnCode::shared), " shared, ",
                with(ColumnCode::blocks), " blocks, ", with(ColumnCode::narrow), " narrow, ",
                with(ColumnCode::wide), " wide, ", with(ColumnCode::near),
                " near; first value code: ", value_codes[counts.value_code], ", with mirrors in ",
                counts.with_mirrors, " slices");
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                             \
  template int dense_block_size(const Exec&, const CsrPattern<Ordinal, Offset>&);              \
  template Slicing<Ordinal> lay_out_slices(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, \
                                           Index, int, int);                                   \
  template void encode_slices(const Exec&, const CsrPattern<Ordinal, Offset>&,                 \
                              const Slicing<Ordinal>&, const SlicedPattern<Ordinal>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)
#undef QUINTET_INSTANTIATE

#define QUINTET_INSTANTIATE(Exec) \
  template std::string describe_codes(const Exec&, const Slice*, Index);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
