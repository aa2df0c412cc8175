// The host's side of deferred errors.
#pragma once

#include <cstdint>
#include <string>

#include "backends/common/faults.hpp"

namespace quintet::detail {

/// A word that kernels on any device can write and the host can read without waiting.
///
/// The words come from one pool, as pinned memory is slow to allocate. A kernel may still write to
/// one that has changed hands, so each owner has a token and ignores any other.
class FaultSlot {
 public:
  FaultSlot();
  FaultSlot(const FaultSlot&) = delete;
  FaultSlot& operator=(const FaultSlot&) = delete;
  ~FaultSlot();

  FaultSink sink() const { return {word_, token_}; }

  bool has_fault() const {
    return (*static_cast<volatile std::uint64_t*>(word_) & token_mask) == token_;
  }

  /// Throws the fault that has arrived, if any. The kernels enqueued so far then report no more.
  void throw_if_fault() {
    if (has_fault()) throw_fault();
  }

  /// How many faults have been thrown. What was recorded before the latest one may be wrong.
  int thrown() const { return thrown_; }

 private:
  static constexpr std::uint64_t token_mask = (std::uint64_t{1} << fault_token_bits) - 1;

  [[noreturn]] void throw_fault();

  std::uint64_t* word_;
  std::uint32_t token_;
  int thrown_ = 0;
};

// The likely cause of a malformed matrix and what to do about it, to end a message with.

std::string first_offset_advice(Index first_offset);
inline constexpr const char* column_base_advice = ". If its columns count from 1, subtract 1";

}  // namespace quintet::detail
