#include <limits>

#include "instances.hpp"
#include "spmv/formats/slicing.hpp"

namespace quintet::detail::spmv {
namespace {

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

}  // namespace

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

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  template SlicedPattern<Ordinal> encode_slices(   \
      Context<Exec>&, const CsrPattern<Ordinal, Offset>&, const Slicing<Ordinal>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
