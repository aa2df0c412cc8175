#include <optional>
#include <quintet/matrix.hpp>

#include "core/device.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "core/profiling.hpp"
#include "instances.hpp"

namespace quintet::detail {
namespace {

struct Inspection {
  std::uint64_t hash = 0;
  std::optional<Index> first_bad = std::nullopt;
};

/// One pass, unless an element is bad.
template <class Exec, class Integer, class IsBad>
Inspection inspect(const Exec& exec, const char* label, const Integer* data, Index count,
                   const IsBad& is_bad) {
  Inspection found;
  Index bad_count = 0;
  Kokkos::parallel_reduce(
      label, Range<Exec>(exec, 0, count),
      KOKKOS_LAMBDA(Index i, std::uint64_t & hash, Index & bad) {
        hash += mix(static_cast<std::uint64_t>(data[i]), static_cast<std::uint64_t>(i));
        bad += is_bad(i) ? 1 : 0;
      },
      found.hash, bad_count);
  wait_for(exec, label);
  if (bad_count == 0) return found;
  found.first_bad = reduce<Kokkos::Min>(
      exec, label, count, KOKKOS_LAMBDA(Index i, Index & first) {
        if (is_bad(i)) first = smaller(first, i);
      });
  return found;
}

/// Returns their hash.
template <class Exec, class Ordinal, class Offset>
std::uint64_t check_offsets(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  const auto [hash, bad] = inspect(
      exec, "quintet::core::check_offsets", A.offsets, A.rows, KOKKOS_LAMBDA(Index row) {
        const Index begin = A.offsets[row];
        const Index end = A.offsets[row + 1];
        const bool ends_wrong = row + 1 == A.rows ? end != A.entries : end > A.entries;
        return end < begin || ends_wrong || (row == 0 && begin != 0);
      });
  if (!bad) return hash;
  const auto bounds = fetch(exec, A.offsets + *bad, 2);
  throw StructureError("row ", *bad, " runs from offset ", bounds[0], " to ", bounds[1],
                       ", but the row offsets must rise from 0 to the number of entries, ",
                       A.entries);
}

/// Returns their hash.
template <class Exec, class Ordinal, class Offset>
std::uint64_t check_columns(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  const Inspection columns = inspect(
      exec, "quintet::core::check_columns", A.columns, A.entries,
      KOKKOS_LAMBDA(Index k) { return A.columns[k] < 0 || A.columns[k] >= A.cols; });
  if (!columns.first_bad) return columns.hash;
  const Index bad = *columns.first_bad;
  const Index row = reduce<Kokkos::Sum>(
      exec, "quintet::core::find_row", 1,
      KOKKOS_LAMBDA(Index, Index & found) { found += segment_of(A.offsets, A.rows, bad); });
  throw StructureError("row ", row, " has an entry in column ", fetch(exec, A.columns + bad, 1)[0],
                       ", but the matrix has ", A.cols, " columns, counted from 0");
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
std::uint64_t validate_pattern(const Exec& exec, const CsrPattern<Ordinal, Offset>& pattern) {
  const Region region("quintet::core::validate");
  require_on_device(exec, pattern);
  if (pattern.rows == 0 && pattern.entries > 0) {
    throw StructureError("the matrix has no rows, but ", pattern.entries, " entries");
  }
  const std::uint64_t offsets_hash = check_offsets(exec, pattern);
  return mix(offsets_hash, check_columns(exec, pattern));
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  template std::uint64_t validate_pattern(const Exec&, const CsrPattern<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
