#include "matrix/validate.hpp"

#include "instances.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"
#include "runtime/device.hpp"
#include "runtime/faults.hpp"
#include "runtime/public_call.hpp"

namespace quintet::detail {
namespace {

template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION bool has_bad_offsets(const CsrPattern<Ordinal, Offset>& A, Index row) {
  const Index begin = A.offsets[row];
  const Index end = A.offsets[row + 1];
  return end < begin || end > A.entries || (row == 0 && begin != 0);
}

/// Both arrays in one launch, since on a small matrix the wait for it takes longest.
template <class Ordinal, class Offset>
struct Inspection {
  /// Each iteration takes this many elements, far apart, so that their loads overlap.
  static constexpr int streams = 8;
  static constexpr Index always_sampled = 1 << 16;

  struct Findings {
    std::uint64_t offsets_hash = 0;
    std::uint64_t columns_hash = 0;
    Index entries = 0;                // negative for a malformed pattern
    Index on_side[3] = {-1, -1, -1};  // below, on and above the diagonal
    Index longest_row = 0;
  };
  using value_type = Findings;

  CsrPattern<Ordinal, Offset> A;
  Sides sides;
  Index iterations = ceil_div(max(A.rows, A.entries), streams);

  KOKKOS_FUNCTION void init(Findings& found) const { found = {}; }

  KOKKOS_FUNCTION void join(Findings& all, const Findings& some) const {
    all.offsets_hash += some.offsets_hash;
    all.columns_hash += some.columns_hash;
    all.entries = all.entries < 0 || some.entries < 0 ? -1 : max(all.entries, some.entries);
    for (int side = 0; side < 3; ++side) keep_nearer(all.on_side[side], some.on_side[side]);
    all.longest_row = max(all.longest_row, some.longest_row);
  }

  KOKKOS_FUNCTION void operator()(Index iteration, Findings& found) const {
    const Index entries = min<Index>(A.offsets[A.rows], A.entries);
    Ordinal columns[streams];
    QUINTET_UNROLL
    for (int s = 0; s < streams; ++s) {
      const Index i = iteration + s * iterations;
      columns[s] = i < entries ? A.columns[i] : 0;
    }
    std::uint64_t offsets_hash = 0;
    std::uint64_t columns_hash = 0;
    bool is_bad = false;
    QUINTET_UNROLL
    for (int s = 0; s < streams; ++s) {
      const Index i = iteration + s * iterations;
      if (i >= entries) continue;
      columns_hash += mix(static_cast<std::uint64_t>(columns[s]), static_cast<std::uint64_t>(i));
      is_bad |= columns[s] < 0 || columns[s] >= A.cols;
    }
    QUINTET_KEEP_LOOP
    for (Index row = iteration; row < A.rows; row += iterations) {
      offsets_hash +=
          mix(static_cast<std::uint64_t>(A.offsets[row]), static_cast<std::uint64_t>(row));
      is_bad |= has_bad_offsets(A, row);
      if (!is_bad && A.offsets[row] >= 0)
        found.longest_row = max(found.longest_row, row_length(A, row));
    }
    QUINTET_KEEP_LOOP
    for (Index i = iteration; sides != Sides::none && !is_bad && i < entries; i += iterations) {
      if (is_sampled(i, entries)) note_side(i, A.columns[i], found);
    }
    found.offsets_hash += offsets_hash;
    found.columns_hash += columns_hash;
    if (is_bad) found.entries = -1;
    if (iteration == 0 && found.entries == 0) found.entries = entries;
  }

 private:
  /// A sample has the entries around the middle, and one run in 61 of the others.
  KOKKOS_FUNCTION bool is_sampled(Index entry, Index entries) const {
    if (sides == Sides::every_entry) return true;
    return static_cast<std::uint64_t>(entry - entries / 2 + always_sampled / 2) <= always_sampled ||
           static_cast<std::uint32_t>(entry >> 8) % 61 == 0;
  }

  KOKKOS_FUNCTION void note_side(Index entry, Index column, Findings& found) const {
    if (column >= A.rows) return keep_nearer(found.on_side[2], entry);
    const DiagonalSide side = {entry, A.offsets[column], A.offsets[column + 1]};
    keep_nearer(found.on_side[side.is_below() ? 0 : side.is_above() ? 2 : 1], entry);
  }

  KOKKOS_FUNCTION void keep_nearer(Index& kept, Index entry) const {
    // Odd or even by its side of the middle, so that there are no ties.
    const auto distance = [&](Index i) {
      const Index beyond = i - A.entries / 2;
      return beyond < 0 ? -2 * beyond - 1 : 2 * beyond;
    };
    if (entry >= 0 && (kept < 0 || distance(entry) < distance(kept))) kept = entry;
  }
};

/// Needs good offsets, and arrays that end with the last.
template <class Exec, class Ordinal, class Offset>
void require_columns_within(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  const auto bad = find_first(
      exec, "quintet::core::check_columns", A.entries,
      KOKKOS_LAMBDA(Index entry) { return A.columns[entry] < 0 || A.columns[entry] >= A.cols; });
  if (!bad) return;
  const Index column = fetch(exec, A.columns + *bad, 1)[0];
  throw StructureError("row ", row_of_entry(exec, A, *bad), " has an entry in column ", column,
                       ", but the matrix has ", A.cols, " columns, counted from 0",
                       column == A.cols ? column_base_advice : "");
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
Index inspect_offsets(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  if (A.rows == 0) return 0;
  const auto bad = find_first(
      exec, "quintet::core::check_offsets", A.rows,
      KOKKOS_LAMBDA(Index row) { return has_bad_offsets(A, row); });
  if (!bad) return element_at(exec, A.offsets + A.rows);
  const auto bounds = fetch(exec, A.offsets + *bad, 2);
  throw StructureError("row ", *bad, " runs from offset ", bounds[0], " to ", bounds[1],
                       ", but the row offsets must rise from 0 to at most the arrays' length, ",
                       A.entries, *bad == 0 ? first_offset_advice(bounds[0]) : "");
}

template <class Exec, class Ordinal, class Offset>
PatternFacts inspect_pattern(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Sides sides) {
  using Pass = Inspection<Ordinal, Offset>;
  constexpr const char* label = "quintet::core::inspect";
  require_on_device(exec, A);
  const Pass pass = {A, sides};
  typename Pass::Findings found;
  if (A.rows > 0) {
    Kokkos::parallel_reduce(label, LeanRange<Exec>(exec, 0, pass.iterations), pass, found);
    fence(exec, label);
  }
  if (found.entries < 0) {
    CsrPattern<Ordinal, Offset> used = A;
    used.entries = inspect_offsets(exec, A);
    require_columns_within(exec, used);
  }
  return {.entries = found.entries,
          .hash = mix(found.offsets_hash, found.columns_hash),
          .diagonal = found.on_side[1],
          .below = found.on_side[0],
          .above = found.on_side[2],
          .saw_every_entry = sides == Sides::every_entry ||
                             (sides == Sides::sample && found.entries <= Pass::always_sampled),
          .longest_row = found.longest_row};
}

template <class Exec, class Ordinal, class Offset>
void validate_pattern(const Exec& exec, const CsrPattern<Ordinal, Offset>& pattern) {
  public_call("quintet::core::validate", [&] { inspect_pattern(exec, pattern); });
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                               \
  template Index inspect_offsets(const Exec&, const CsrPattern<Ordinal, Offset>&);               \
  template PatternFacts inspect_pattern(const Exec&, const CsrPattern<Ordinal, Offset>&, Sides); \
  template void validate_pattern(const Exec&, const CsrPattern<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
