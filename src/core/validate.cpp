#include <quintet/matrix.hpp>

#include "core/device.hpp"
#include "core/find.hpp"
#include "core/hash.hpp"
#include "core/profiling.hpp"
#include "instances.hpp"

namespace quintet::detail {
namespace {

template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION bool has_bad_offsets(const CsrPattern<Ordinal, Offset>& A, Index row) {
  const Index begin = A.offsets[row];
  const Index end = A.offsets[row + 1];
  const bool ends_wrong = row + 1 == A.rows ? end != A.entries : end > A.entries;
  return end < begin || ends_wrong || (row == 0 && begin != 0);
}

template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION bool has_bad_column(const CsrPattern<Ordinal, Offset>& A, Index entry) {
  return A.columns[entry] < 0 || A.columns[entry] >= A.cols;
}

struct Inspection {
  std::uint64_t offsets_hash = 0;
  std::uint64_t columns_hash = 0;
  Index faults = 0;
};

/// Both arrays in one launch, since on a small matrix the wait for it takes longest.
template <class Exec, class Ordinal, class Offset>
Inspection inspect(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  constexpr const char* label = "quintet::core::inspect";
  Inspection found;
  Kokkos::parallel_reduce(
      label, Range<Exec>(exec, 0, larger(A.rows, A.entries)),
      KOKKOS_LAMBDA(Index i, std::uint64_t & offsets, std::uint64_t & columns, Index & faults) {
        const auto place = static_cast<std::uint64_t>(i);
        if (i < A.rows) {
          offsets += mix(static_cast<std::uint64_t>(A.offsets[i]), place);
          faults += has_bad_offsets(A, i) ? 1 : 0;
        }
        if (i < A.entries) {
          columns += mix(static_cast<std::uint64_t>(A.columns[i]), place);
          faults += has_bad_column(A, i) ? 1 : 0;
        }
      },
      found.offsets_hash, found.columns_hash, found.faults);
  wait_for(exec, label);
  return found;
}

template <class Exec, class Ordinal, class Offset>
void require_rising_offsets(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  const auto bad = find_first(
      exec, "quintet::core::check_offsets", A.rows,
      KOKKOS_LAMBDA(Index row) { return has_bad_offsets(A, row); });
  if (!bad) return;
  const auto bounds = fetch(exec, A.offsets + *bad, 2);
  throw StructureError("row ", *bad, " runs from offset ", bounds[0], " to ", bounds[1],
                       ", but the row offsets must rise from 0 to the number of entries, ",
                       A.entries);
}

/// Needs good offsets.
template <class Exec, class Ordinal, class Offset>
void require_columns_within(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  const auto bad = find_first(
      exec, "quintet::core::check_columns", A.entries,
      KOKKOS_LAMBDA(Index entry) { return has_bad_column(A, entry); });
  if (!bad) return;
  throw StructureError("row ", row_of_entry(exec, A, *bad), " has an entry in column ",
                       fetch(exec, A.columns + *bad, 1)[0], ", but the matrix has ", A.cols,
                       " columns, counted from 0");
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
std::uint64_t validate_pattern(const Exec& exec, const CsrPattern<Ordinal, Offset>& pattern) {
  const Region region("quintet::core::validate");
  require_on_device(exec, pattern);
  if (pattern.rows == 0 && pattern.entries > 0) {
    throw StructureError("the matrix has no rows, but ", pattern.entries, " entries");
  }
  const Inspection found = inspect(exec, pattern);
  if (found.faults > 0) {
    require_rising_offsets(exec, pattern);
    require_columns_within(exec, pattern);
  }
  return mix(found.offsets_hash, found.columns_hash);
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  template std::uint64_t validate_pattern(const Exec&, const CsrPattern<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
