#include "matrix/transpose.hpp"

#include "instances.hpp"
#include "primitives/sort.hpp"

namespace quintet::detail {

template <class Exec, class Ordinal, class Offset>
TransposedPattern<Ordinal, Offset> transpose_pattern(Context<Exec>& context,
                                                     const CsrPattern<Ordinal, Offset>& A) {
  const Exec& exec = context.exec;
  const SortKeys format(A.cols, A.entries);
  const std::uint64_t* sorted = sorted_keys(
      context, "quintet::core::transpose_keys", format, A.entries,
      KOKKOS_LAMBDA(Index k) { return format.pack(A.columns[k], k); });

  auto* offsets =
      context.template persistent<Offset>("quintet::core::transposed_offsets", A.cols + 1);
  auto* columns =
      context.template persistent<Ordinal>("quintet::core::transposed_columns", A.entries);
  auto* sources =
      context.template persistent<Offset>("quintet::core::transposed_sources", A.entries);
  for_each(
      exec, "quintet::core::transpose_offsets", A.cols + 1, KOKKOS_LAMBDA(Index col) {
        const auto is_earlier = [&](Index k) { return format.bucket(sorted[k]) < col; };
        offsets[col] = static_cast<Offset>(partition_point(0, A.entries, is_earlier));
      });
  for_each(
      exec, "quintet::core::transpose_columns", A.entries, KOKKOS_LAMBDA(Index k) {
        const Index source = format.index(sorted[k]);
        sources[k] = static_cast<Offset>(source);
        columns[k] = static_cast<Ordinal>(segment_of(A.offsets, A.rows, source));
      });
  return {{A.cols, A.rows, A.entries, offsets, columns}, sources};
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)               \
  template TransposedPattern<Ordinal, Offset> transpose_pattern( \
      Context<Exec>&, const CsrPattern<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
