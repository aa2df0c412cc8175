#include <quintet/matrix.hpp>

#include "core/device.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "core/profiling.hpp"
#include "instances.hpp"

namespace quintet::detail {
namespace {

template <class Exec, class Ordinal, class Offset>
void check_offsets(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  const Index bad = reduce<Kokkos::Min>(
      exec, "quintet::core::check_offsets", A.rows, KOKKOS_LAMBDA(Index row, Index & first_bad) {
        const Index begin = A.offsets[row];
        const Index end = A.offsets[row + 1];
        const bool ends_wrong = row + 1 == A.rows ? end != A.entries : end > A.entries;
        if (end < begin || ends_wrong || (row == 0 && begin != 0)) {
          first_bad = smaller(first_bad, row);
        }
      });
  if (bad >= A.rows) return;
  const auto bounds = fetch(exec, A.offsets + bad, 2);
  throw StructureError("row ", bad, " runs from offset ", bounds[0], " to ", bounds[1],
                       ", but the row offsets must rise from 0 to the number of entries, ",
                       A.entries);
}

template <class Exec, class Ordinal, class Offset>
void check_columns(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  const Index bad = reduce<Kokkos::Min>(
      exec, "quintet::core::check_columns", A.entries, KOKKOS_LAMBDA(Index k, Index & first_bad) {
        if (A.columns[k] < 0 || A.columns[k] >= A.cols) first_bad = smaller(first_bad, k);
      });
  if (bad >= A.entries) return;
  const Index row = reduce<Kokkos::Sum>(
      exec, "quintet::core::find_row", 1,
      KOKKOS_LAMBDA(Index, Index & found) { found += segment_of(A.offsets, A.rows, bad); });
  throw StructureError("row ", row, " has an entry in column ", fetch(exec, A.columns + bad, 1)[0],
                       ", but the matrix has ", A.cols, " columns, counted from 0");
}

template <class Exec, class Integer>
std::uint64_t hash_array(const Exec& exec, const Integer* data, Index count) {
  return reduce<Kokkos::Sum, std::uint64_t>(
      exec, "quintet::core::hash_pattern", count, KOKKOS_LAMBDA(Index i, std::uint64_t & sum) {
        sum += mix(static_cast<std::uint64_t>(data[i]), static_cast<std::uint64_t>(i));
      });
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
std::uint64_t validate_pattern(const Exec& exec, const CsrPattern<Ordinal, Offset>& pattern) {
  const Region region("quintet::core::validate");
  require_on_device(exec, pattern);
  if (pattern.rows == 0 && pattern.entries > 0) {
    throw StructureError("the matrix has no rows, but ", pattern.entries, " entries");
  }
  check_offsets(exec, pattern);
  check_columns(exec, pattern);
  return mix(hash_array(exec, pattern.offsets, pattern.rows),
             hash_array(exec, pattern.columns, pattern.entries));
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  template std::uint64_t validate_pattern(const Exec&, const CsrPattern<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
