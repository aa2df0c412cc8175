#include "runtime/faults.hpp"

#include <array>
#include <atomic>

#include "runtime/pinned_pool.hpp"

namespace quintet::detail {
namespace {

using WordPool = PinnedPool<std::uint64_t, 512>;

/// Never 0, which a clear word holds.
std::uint32_t next_token() {
  static std::atomic<std::uint32_t> tokens = 0;
  return tokens++ % ((1U << fault_token_bits) - 1) + 1;
}

[[noreturn]] void refuse_pattern(MatrixRole role) {
  if (role == MatrixRole::result) {
    throw StructureError(
        "the matrix given for the result does not have the result's pattern: call fill once, "
        "before the calls that write only values");
  }
  constexpr std::array names = {"the matrix", "A", "B", "P", "R"};
  throw StructureError(names[static_cast<std::size_t>(role)],
                       " has another pattern than the plan was built for, if only in the order "
                       "within its rows: build a new plan");
}

}  // namespace

FaultSlot::FaultSlot() : word_(WordPool::instance().take()), token_(next_token()) { *word_ = 0; }

FaultSlot::~FaultSlot() { WordPool::instance().give_back(word_); }

void FaultSlot::throw_fault() {
  const std::uint64_t word = *static_cast<volatile std::uint64_t*>(word_);
  *word_ = 0;
  token_ = next_token();
  ++thrown_;
  const Index number = static_cast<Index>(word) >> fault_number_shift;
  const auto kind =
      static_cast<FaultKind>(word >> fault_token_bits & ((1U << fault_kind_bits) - 1));
  constexpr const char* earlier = "an earlier product wrote NaN, since ";
  switch (kind) {
    case FaultKind::changed_values:
      throw StateError(
          "the matrix's values have changed since the plan took them, so its latest results may be "
          "wrong: call update_values after each change");
    case FaultKind::changed_pattern:
      refuse_pattern(static_cast<MatrixRole>(number));
    case FaultKind::first_offset:
      throw StructureError(earlier, "its matrix's row offsets start at ", number, ", not 0",
                           first_offset_advice(number));
    case FaultKind::bad_offsets:
      throw StructureError(earlier,
                           "its matrix's row offsets fall, or pass the arrays' end, at or ",
                           "after row ", number, ": validate names the row");
    default:
      throw StructureError(earlier, "its matrix has an entry in column ", number,
                           ", which is out of range",
                           kind == FaultKind::column_past_end ? column_base_advice : "");
  }
}

std::string first_offset_advice(Index first_offset) {
  if (first_offset == 1) {
    return ". These arrays seem to count from 1: subtract 1 from the offsets and the columns";
  }
  if (first_offset <= 0) return "";
  return concat(". For a range of rows, subtract the first offset from all, and skip ",
                first_offset, " columns and values");
}

}  // namespace quintet::detail
