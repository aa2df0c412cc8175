// The inner loop of a CPU's accumulators, which adds a multiple of a row of B to scattered sums.
#pragma once

#include <cstring>
#include <type_traits>

#include "backends/common/double_pair.hpp"
#include "backends/common/host_device.hpp"

namespace quintet::detail::spgemm {

/// sums[slot_of(i)] += a * b[i] for each i below `count`, with the bits of a plain loop. It takes
/// doubles in pairs, as wider vectors and scatter instructions are no faster on short rows.
QUINTET_CALLS_EITHER_SIDE
template <class Scalar, class SlotOf>
QUINTET_FUNCTION void scatter_add(Scalar* sums, const SlotOf& slot_of, Scalar a, const Scalar* b,
                                  Index count) {
  Index i = 0;
#ifndef QUINTET_DEVICE_PASS
  if constexpr (std::is_same_v<Scalar, double>) {
    for (; i + 1 < count; i += 2) {
      Scalar& first = sums[slot_of(i)];
      Scalar& second = sums[slot_of(i + 1)];
      if (&first == &second) break;  // B repeats a column
      DoublePair factors;
      std::memcpy(&factors, b + i, sizeof factors);
      const DoublePair both = DoublePair{first, second} + a * factors;
      first = both[0];
      second = both[1];
    }
  }
#endif
  for (; i < count; ++i) sums[slot_of(i)] += a * b[i];
}

}  // namespace quintet::detail::spgemm
