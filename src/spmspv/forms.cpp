#include "spmspv/forms.hpp"

#include "instances.hpp"
#include "matrix/copies.hpp"
#include "matrix/tiling.hpp"

namespace quintet::detail::spmspv {
namespace {

constexpr const char* label = "quintet::spmspv::form";

/// Positions in the caller's matrix, from coordinates in its transpose if there is one.
template <class Exec, class Offset>
const Offset* keep_sources(Context<Exec>& context, Index count, const Offset* sources,
                           const Offset* transposed) {
  if (transposed == nullptr) return persist(context, label, sources, count);
  auto* kept = context.template persistent<Offset>(label, count);
  for_each(
      context.exec, label, count, KOKKOS_LAMBDA(Index k) { kept[k] = transposed[sources[k]]; });
  return kept;
}

template <class Exec>
const void* keep_positions(Context<Exec>& context, Index count, const std::uint16_t* coordinates,
                           int shift) {
  if (shift > one_byte_shift) return persist(context, label, coordinates, count);
  auto* kept = context.template persistent<std::uint8_t>(label, count);
  for_each(
      context.exec, label, count,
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
      context.exec, label, words, starts, KOKKOS_LAMBDA(Index word) {
        return max(word_start(A, word + 1) - word_start(A, word) - 1, Index{0}) / pull_segment;
      });
  auto* segments = context.template persistent<RowSegment<Ordinal>>(label, count);
  for_each(
      context.exec, label, count, KOKKOS_LAMBDA(Index i) {
        const Index word = segment_of(starts, words, i);
        segments[i] = pull_segment_of(A, word, i - starts[word] + 1);
      });
  return {segments, count};
}

template <class Exec, class Ordinal, class Offset>
std::pair<RowSegment<Ordinal>*, Index> reserve_push_segments(Context<Exec>& context,
                                                             const CsrPattern<Ordinal, Offset>& A) {
  const Index count = reduce<Kokkos::Sum>(
      context.exec, label, A.rows,
      KOKKOS_LAMBDA(Index line, Index & sum) { sum += push_segments_of(row_length(A, line)); });
  return {context.template persistent<RowSegment<Ordinal>>(label, count), count};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void keep_tiles(Context<Exec>& context, const TransposedPattern<Ordinal, Offset>& lines, int shift,
                KeptForm<Scalar, Ordinal, Offset>& kept) {
  const auto tiling = cut_into_tiles(context, lines.pattern, shift, least_tile_entries);
  const auto copy_of = [&](Index count, const Offset* sources) {
    return decltype(kept.of_lines){count, keep_sources(context, count, sources, lines.sources),
                                   context.template persistent<Scalar>(label, count)};
  };
  kept.of_lines = copy_of(tiling.side.entries, tiling.side_sources);
  kept.of_tiles = copy_of(tiling.entries, tiling.sources);
  kept.form.csr = {persist(context, label, tiling.side), kept.of_lines.values};
  kept.form.tiles = {shift,
                     tiling.row_block_count,
                     tiling.count,
                     persist(context, label, tiling.row_block_starts, tiling.row_block_count + 1),
                     persist(context, label, tiling.col_blocks, tiling.count),
                     persist(context, label, tiling.tile_starts, tiling.count + 1),
                     keep_positions(context, tiling.entries, tiling.coordinates, shift),
                     kept.of_tiles.values};
}

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
KeptForm<Scalar, Ordinal, Offset> make_form(Context<Exec>& context,
                                            const CsrArrays<Scalar, Ordinal, Offset>& A,
                                            const Features& features, const Choice& choice) {
  KeptForm<Scalar, Ordinal, Offset> kept;
  auto& form = kept.form;
  form.is_by_rows = choice.is_by_rows();
  const bool transposes = form.is_by_rows == features.is_transposed;
  const auto find_lines = [&] {
    return transposes ? transpose_pattern(context, A.pattern)
                      : TransposedPattern<Ordinal, Offset>{A.pattern};
  };
  if (choice.shift > 0) {
    keep_tiles(context, context.temporarily(find_lines), choice.shift, kept);
  } else if (transposes) {
    const auto [pattern, sources] = find_lines();
    kept.of_lines = {pattern.entries, sources,
                     context.template persistent<Scalar>(label, pattern.entries)};
    form.csr = {pattern, kept.of_lines.values};
  } else {
    kept.is_native = true;
  }
  kept.take_values(context.exec, A);
  if (form.is_by_rows) {
    form.has_whole_rows =
        kept.is_native ? features.has_whole_rows : has_whole_rows(context.exec, form.csr.pattern);
  }
  std::tie(form.segments, form.segment_count) =
      form.is_by_rows ? list_pull_segments(context, form.csr.pattern)
                      : reserve_push_segments(context, form.csr.pattern);
  return kept;
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset) \
  template KeptForm<Scalar, Ordinal, Offset> make_form(    \
      Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, const Features&, const Choice&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmspv
