// Deferred errors: a kernel that finds bad input stores one word in memory that the host reads,
// and a later call throws. The word holds the owner's token, the kind of fault and one number.
#pragma once

#include <cmath>
#include <cstdint>

#include "backends/common/host_device.hpp"

namespace quintet::detail {

enum class FaultKind {
  changed_values = 1,
  changed_pattern,  // with the operand's MatrixRole
  first_offset,     // with that offset
  bad_offsets,      // with a row at or shortly before the bad one
  bad_column,       // with the column
  column_past_end,  // the same, where it is exactly the number of columns
};

/// Which of a call's matrices a fault is in.
enum class MatrixRole { only, left_factor, right_factor, prolongator, restriction, result };

inline constexpr int fault_token_bits = 20;
inline constexpr int fault_kind_bits = 4;
inline constexpr int fault_number_shift = fault_token_bits + fault_kind_bits;

/// Any number of threads may report at once. One of their faults remains.
QUINTET_FUNCTION void report(const FaultSink& sink, FaultKind kind, Index number = 0) {
  if (sink.word == nullptr) return;
  *static_cast<volatile std::uint64_t*>(sink.word) =
      static_cast<std::uint64_t>(number) << fault_number_shift |
      static_cast<std::uint64_t>(kind) << fault_token_bits | sink.token;
}

/// What a kernel writes in place of a result that it cannot compute.
template <class Scalar>
QUINTET_FUNCTION Scalar not_a_number() {
  return Scalar(NAN);
}

}  // namespace quintet::detail
