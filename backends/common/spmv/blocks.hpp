// Dense square blocks, and where block CSR keeps the entries of a row.
#pragma once

#include <cstdint>
#include <quintet/detail/arrays.hpp>

#include "backends/common/host_device.hpp"

namespace quintet::detail::spmv {

/// The size of a matrix's dense square blocks, or 1.
struct BlockSize {
  /// Division is a multiplication, which is exact while the dividend times the size is below 2^32.
  /// For sizes up to 16 that is any dividend below this.
  static constexpr Index widest = Index{1} << 28;

  int size;
  std::uint32_t reciprocal;  // 2^32 / size, rounded up; not for a size of 1

  static BlockSize of(int size) {
    return {size, static_cast<std::uint32_t>(ceil_div(Index{1} << 32, size))};
  }

  QUINTET_FUNCTION int values() const { return size * size; }

  QUINTET_FUNCTION unsigned divide(unsigned slot) const {
#ifdef __CUDA_ARCH__
    return __umulhi(slot, reciprocal);
#else
    return static_cast<unsigned>(std::uint64_t{slot} * reciprocal >> 32);
#endif
  }

  /// Of an entry of a row, for a size above 1. The row's blocks have more than `entry` times the
  /// size in values, so with 32-bit offsets the multiplication is exact.
  template <class Offset>
  QUINTET_FUNCTION Offset block_of(Offset entry) const {
    return sizeof(Offset) == 4 ? static_cast<Offset>(divide(static_cast<unsigned>(entry)))
                               : entry / size;
  }
};

/// Reads a row's values in their order, from CSR or from block CSR.
template <class Stored>
class RowValues {
 public:
  /// `blocks` is the pattern of the blocks, and `row` counts single rows.
  template <class Ordinal, class Offset>
  QUINTET_FUNCTION RowValues(const CsrPattern<Ordinal, Offset>& blocks, int size,
                             const Stored* values, Index row)
      : size_(size) {
    const Index block_row = size == 1 ? row : row / size;
    const Index first = blocks.offsets[block_row];
    next_ = values + (first * size + row - block_row * size) * size;
    left_ = (blocks.offsets[block_row + 1] - first) * size;
  }

  QUINTET_FUNCTION Index left() const { return left_; }

  QUINTET_FUNCTION Stored take() {
    if (taken_ == size_) {
      next_ += Index{size_} * size_;
      taken_ = 0;
    }
    --left_;
    return next_[taken_++];
  }

 private:
  const Stored* next_;  // the row's part of the current block
  Index left_;
  int size_;
  int taken_ = 0;  // of that part
};

}  // namespace quintet::detail::spmv
