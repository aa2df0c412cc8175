// Builds the layout of op(A) that a method reads: first its pattern, and then its values.
#pragma once

#include <tuple>
#include <utility>

#include "backends/common/spmspv/layout.hpp"
#include "matrix/copies.hpp"
#include "matrix/tiling.hpp"
#include "matrix/transpose.hpp"
#include "spmspv/choice.hpp"

namespace quintet::detail::spmspv {

inline constexpr const char* layout_label = "quintet::spmspv::layout";

/// All of a MatrixLayout but its values. A source is an entry's position in the caller's matrix.
template <class Ordinal, class Offset>
struct PatternLayout {
  bool is_native = false;  // `csr` is the caller's
  bool is_by_rows = false;
  bool has_whole_rows = false;
  CsrPattern<Ordinal, Offset> csr = {};
  const Offset* csr_sources = nullptr;
  TilePattern<Ordinal, Offset> tiles = {};
  Index tile_entries = 0;
  const Offset* tile_sources = nullptr;
  RowSegment<Ordinal>* segments = nullptr;
  Index segment_count = 0;
};

/// Whether no row is empty, and each lies in one segment of a pull.
template <class Exec, class Ordinal, class Offset>
bool has_whole_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  const Index others = reduce<Kokkos::Sum>(
      exec, "quintet::spmspv::whole_rows", A.rows, KOKKOS_LAMBDA(Index row, Index & count) {
        const Index word = row / word_bits;
        const bool is_cut = word_start(A, word + 1) - word_start(A, word) > pull_segment;
        count += is_cut || row_length(A, row) == 0 ? 1 : 0;
      });
  return others == 0;
}

/// Positions in the caller's matrix, from positions in its transpose if there is one.
template <class Exec, class Offset>
const Offset* keep_sources(Context<Exec>& context, Index count, const Offset* sources,
                           const Offset* transposed) {
  if (transposed == nullptr) return persist(context, layout_label, sources, count);
  auto* kept = context.template persistent<Offset>(layout_label, count);
  for_each(
      context.exec, layout_label, count,
      KOKKOS_LAMBDA(Index k) { kept[k] = transposed[sources[k]]; });
  return kept;
}

template <class Exec>
const void* keep_coordinates(Context<Exec>& context, Index count, const std::uint16_t* coordinates,
                             int shift) {
  if (shift > one_byte_shift) return persist(context, layout_label, coordinates, count);
  auto* kept = context.template persistent<std::uint8_t>(layout_label, count);
  for_each(
      context.exec, layout_label, count,
      KOKKOS_LAMBDA(Index k) { kept[k] = static_cast<std::uint8_t>(coordinates[k]); });
  return kept;
}

/// Lists the segments of each word's rows, after its first.
template <class Exec, class Ordinal, class Offset>
std::pair<RowSegment<Ordinal>*, Index> list_pull_segments(Context<Exec>& context,
                                                          const CsrPattern<Ordinal, Offset>& A) {
  const Index words = words_for(A.rows);
  auto* starts = context.template temporary<Index>(words + 1);
  const Index count = offsets_from_sizes(
      context.exec, layout_label, words, starts, KOKKOS_LAMBDA(Index word) {
        return max(word_start(A, word + 1) - word_start(A, word) - 1, Index{0}) / pull_segment;
      });
  auto* segments = context.template persistent<RowSegment<Ordinal>>(layout_label, count);
  for_each(
      context.exec, layout_label, count, KOKKOS_LAMBDA(Index i) {
        const Index word = segment_of(starts, words, i);
        segments[i] = pull_segment_of(A, word, i - starts[word] + 1);
      });
  return {segments, count};
}

template <class Exec, class Ordinal, class Offset>
std::pair<RowSegment<Ordinal>*, Index> reserve_push_segments(Context<Exec>& context,
                                                             const CsrPattern<Ordinal, Offset>& A) {
  const Index count = reduce<Kokkos::Sum>(
      context.exec, layout_label, A.rows,
      KOKKOS_LAMBDA(Index row, Index & sum) { sum += push_segments_of(row_length(A, row)); });
  return {context.template persistent<RowSegment<Ordinal>>(layout_label, count), count};
}

template <class Exec, class Ordinal, class Offset>
void keep_tiles(Context<Exec>& context, const TransposedPattern<Ordinal, Offset>& from, int shift,
                PatternLayout<Ordinal, Offset>& layout) {
  const auto tiling = cut_into_tiles(context, from.pattern, shift, least_tile_entries);
  layout.csr = persist(context, layout_label, tiling.side);
  layout.csr_sources =
      keep_sources(context, tiling.side.entries, tiling.side_sources, from.sources);
  layout.tiles = {
      shift,
      tiling.row_block_count,
      tiling.count,
      persist(context, layout_label, tiling.row_block_starts, tiling.row_block_count + 1),
      persist(context, layout_label, tiling.col_blocks, tiling.count),
      persist(context, layout_label, tiling.tile_starts, tiling.count + 1),
      keep_coordinates(context, tiling.entries, tiling.coordinates, shift)};
  layout.tile_entries = tiling.entries;
  layout.tile_sources = keep_sources(context, tiling.entries, tiling.sources, from.sources);
}

template <class Exec, class Ordinal, class Offset>
PatternLayout<Ordinal, Offset> lay_out(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                       const Features& features, const Method& method) {
  PatternLayout<Ordinal, Offset> layout;
  layout.is_native = method == features.native();
  layout.is_by_rows = method.is_by_rows();
  const auto oriented = [&] {
    return layout.is_by_rows == features.is_transposed ? transpose_pattern(context, A)
                                                       : TransposedPattern<Ordinal, Offset>{A};
  };
  if (method.shift > 0) {
    keep_tiles(context, context.temporarily(oriented), method.shift, layout);
  } else {
    const TransposedPattern<Ordinal, Offset> whole = oriented();
    layout.csr = whole.pattern;
    layout.csr_sources = whole.sources;
  }
  if (layout.is_by_rows) {
    layout.has_whole_rows =
        layout.is_native ? features.has_whole_rows : has_whole_rows(context.exec, layout.csr);
  }
  std::tie(layout.segments, layout.segment_count) =
      layout.is_by_rows ? list_pull_segments(context, layout.csr)
                        : reserve_push_segments(context, layout.csr);
  return layout;
}

/// A pattern's layout, with values that follow the caller's.
template <class Scalar, class Ordinal, class Offset>
class StoredLayout {
 public:
  /// Allocates any values, which load_values then sets.
  template <class Exec>
  StoredLayout(Context<Exec>& context, const PatternLayout<Ordinal, Offset>& pattern,
               bool has_values)
      : pattern_(pattern),
        has_values_(has_values),
        csr_values_(
            context.template persistent<Scalar>(layout_label, has_values ? copied_entries() : 0)),
        tile_values_(context.template persistent<Scalar>(layout_label,
                                                         has_values ? pattern.tile_entries : 0)),
        view_{pattern.is_by_rows,         pattern.has_whole_rows, {pattern.tiles, tile_values_},
              {pattern.csr, csr_values_}, pattern.segments,       pattern.segment_count} {}

  template <class Exec>
  void load_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) {
    if (pattern_.is_native) view_.csr = {A.pattern, has_values_ ? A.values : nullptr};
    if (!has_values_) return;
    gather_values(exec, copied_entries(), pattern_.csr_sources, A.values, csr_values_);
    gather_values(exec, pattern_.tile_entries, pattern_.tile_sources, A.values, tile_values_);
  }

  const MatrixLayout<Scalar, Ordinal, Offset>& view() const { return view_; }

  /// For a report.
  std::string describe() const {
    const auto& tiles = pattern_.tiles;
    if (tiles.shift == 0) return pattern_.is_native ? "the caller's arrays" : "a transposed copy";
    return concat(tiles.count, " tiles ", 1 << tiles.shift, " wide, and ", pattern_.csr.entries,
                  " entries beside them");
  }

 private:
  Index copied_entries() const { return pattern_.is_native ? 0 : pattern_.csr.entries; }

  PatternLayout<Ordinal, Offset> pattern_;
  bool has_values_;
  Scalar* csr_values_;
  Scalar* tile_values_;
  MatrixLayout<Scalar, Ordinal, Offset> view_;
};

}  // namespace quintet::detail::spmspv
