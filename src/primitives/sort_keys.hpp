#pragma once

#include <cstdint>
#include <quintet/error.hpp>

#include "backends/common/bits.hpp"

namespace quintet::detail {

/// Packs a bucket to sort by above the index of the element that has it.
class SortKeys {
 public:
  /// For buckets below `buckets` and indices below `count`.
  SortKeys(Index buckets, Index count)
      : index_bits_(field_bits(count)), key_bits_(index_bits_ + field_bits(buckets)) {
    if (!can_hold(buckets, count)) {
      throw OverflowError("cannot sort ", count, " entries into ", buckets,
                          " groups: the two need ", key_bits_, " bits, and a key has 64");
    }
  }

  static bool can_hold(Index buckets, Index count) {
    return field_bits(buckets) + field_bits(count) <= 64;
  }

  QUINTET_FUNCTION std::uint64_t pack(Index bucket, Index index) const {
    return static_cast<std::uint64_t>(bucket) << index_bits_ | static_cast<std::uint64_t>(index);
  }
  QUINTET_FUNCTION Index bucket(std::uint64_t key) const {
    return static_cast<Index>(key >> index_bits_);
  }
  QUINTET_FUNCTION Index index(std::uint64_t key) const {
    return static_cast<Index>(key & ((std::uint64_t{1} << index_bits_) - 1));
  }

  int index_bits() const { return index_bits_; }
  int key_bits() const { return key_bits_; }

 private:
  static int field_bits(Index count) { return max(bits_for(count), 1); }

  int index_bits_;
  int key_bits_;
};

}  // namespace quintet::detail
