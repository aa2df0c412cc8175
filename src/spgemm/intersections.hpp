// The step of a masked product. An entry (i, k) of A intersects row k of B with row i of the mask:
// it walks the shorter of the two, and searches the longer.
#pragma once

#include "backends/common/semiring.hpp"
#include "primitives/atomics.hpp"

namespace quintet::detail::masked {

inline constexpr const char* label = "quintet::spgemm::masked";

/// Finds rising keys in a sorted row, each from where the one before was.
template <class Ordinal, class Offset>
struct RowSearch {
  const Ordinal* columns;
  Offset first;
  Offset end;
  bool is_near = false;

  KOKKOS_FUNCTION bool finds(Ordinal key) {
    Offset last = end;
    if (is_near) {
      Offset reach = 1;
      for (; reach < end - first && columns[first + reach - 1] < key; reach *= 2) first += reach;
      last = first + min(reach, end - first);
    }
    is_near = true;
    first = static_cast<Offset>(
        partition_point(first, last, [&](Offset k) { return columns[k] < key; }));
    return first < end && columns[first] == key;
  }
};

template <class Scalar, class Ordinal, class Offset>
struct Intersections {
  CsrArrays<Scalar, Ordinal, Offset> A;
  CsrArrays<Scalar, Ordinal, Offset> B;
  CsrPattern<Ordinal, Offset> M;  // with sorted rows
  bool is_b_sorted;
  SemiringOps semiring;
  Scalar* sums;  // of M's entries, as is the next
  std::uint8_t* has_term;

  KOKKOS_FUNCTION Offset steps(Index row, Index entry) const {
    const Index of_b = row_length(B.pattern, A.pattern.columns[entry]);
    const Index of_mask = row_length(M, row);
    return static_cast<Offset>(is_b_sorted || of_mask == 0 ? min(of_b, of_mask) : of_b);
  }

  /// Takes a lane's part of the `count` steps of an entry of A, which 2^lane_bits lanes share.
  KOKKOS_FUNCTION void walk(const Atomics& atomics, Index row, Index entry, Offset count,
                            Offset lane = 0, int lane_bits = 0) const {
    const Offset* of_b = B.pattern.offsets + A.pattern.columns[entry];
    const Offset* of_mask = M.offsets + row;
    const bool walks_b = !is_b_sorted || of_b[1] - of_b[0] <= of_mask[1] - of_mask[0];
    const Ordinal* keys = walks_b ? B.pattern.columns : M.columns;
    const Offset* searched = walks_b ? of_mask : of_b;
    const RowSearch<Ordinal, Offset> whole = {walks_b ? M.columns : B.pattern.columns, searched[0],
                                              searched[1]};
    auto search = whole;
    const Offset start = walks_b ? of_b[0] : of_mask[0];
    const auto end = static_cast<Offset>(start + (Index{count} * (lane + 1) >> lane_bits));
    for (auto k = static_cast<Offset>(start + (Index{count} * lane >> lane_bits)); k < end; ++k) {
      if (!is_b_sorted) search = whole;
      if (!search.finds(keys[k])) continue;
      add(atomics, entry, walks_b ? k : search.first, walks_b ? search.first : k);
    }
  }

  /// Takes positions in A, B and M.
  KOKKOS_FUNCTION void add(const Atomics& atomics, Index in_a, Offset in_b, Offset in_mask) const {
    semiring.add_to(atomics, sums[in_mask],
                    semiring.multiply(value_or_one(A.values, in_a), value_or_one(B.values, in_b)));
    atomics.store(has_term[in_mask], std::uint8_t{1});
  }
};

}  // namespace quintet::detail::masked
