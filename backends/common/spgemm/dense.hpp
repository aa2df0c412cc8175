// bitmap on a CPU: Gustavson's dense accumulator, with a sum for each column that a row may span.
// The products need one traversal, and only the distinct columns pass through the bitmap.
#pragma once

#include <type_traits>

#include "backends/common/bits.hpp"
#include "backends/common/spgemm/scatter_add.hpp"
#include "backends/common/spgemm/traversal.hpp"

namespace quintet::detail::spgemm {

/// std::exchange for device code: the traversals and their visitors are compiled for a GPU too.
template <class T>
QUINTET_FUNCTION T replace(T& held, std::type_identity_t<T> next) {
  const T old = held;
  held = next;
  return old;
}

/// Orders distinct numbers below a power of two. A second level skips the empty words.
class BitSorter {
 public:
  using Word = std::uint64_t;
  static constexpr Index bits = 64;

  QUINTET_FUNCTION static Index bytes_for(Index range) {
    return (ceil_div(range, bits) + ceil_div(range, bits * bits)) * Index{sizeof(Word)};
  }

  /// The memory is clear, and is left so.
  QUINTET_FUNCTION BitSorter(Word* memory, Index range)
      : words_(memory), summary_(memory + ceil_div(range, bits)) {}

  QUINTET_FUNCTION void add(Word number) {
    words_[number / bits] |= Word{1} << number % bits;
    summary_[number / bits / bits] |= Word{1} << number / bits % bits;
    greatest_ = max(greatest_, number);
  }

  template <class Take>
  QUINTET_FUNCTION void drain(const Take& take) {
    for (Word top = 0; top <= greatest_ / bits / bits; ++top) {
      if (summary_[top] == 0) continue;
      for (Word used = replace(summary_[top], 0); used != 0; used &= used - 1) {
        const Word word = top * bits + countr_zero_64(used);
        for (Word left = replace(words_[word], 0); left != 0; left &= left - 1) {
          take(word * bits + countr_zero_64(left));
        }
      }
    }
  }

 private:
  Word* words_;
  Word* summary_;
  Word greatest_ = 0;
};

/// A column's slot is the column modulo the capacity. The keys say which row last used a slot, and
/// the spare memory has the sorter's bits and then the row's columns.
struct DenseAccumulator {
  static constexpr bool needs_clear_table = true;

  template <class Group, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    const Index capacity = job.shape.capacity;
    const auto mask = static_cast<Ordinal>(capacity - 1);
    auto* stamps = scratch.template keys<Offset>();
    const Offset stamp = row.begin + 1;
    const auto is_new = [=](Ordinal column) {
      return replace(stamps[column & mask], stamp) != stamp;
    };
    const auto for_each_product = [&](const auto& visit) {
      traverse_numbered(
          group, job.factors, row, nullptr, Traversal::evenly,
          [&](Ordinal column, Scalar value, auto /*number*/) { visit(column, value); });
    };
    Index count = 0;
    if constexpr (!has_values<Scalar>) {
      for_each_product([&](Ordinal column, NoValue /*value*/) { count += is_new(column) ? 1 : 0; });
    } else {
      Scalar* sums = scratch.values();
      if (job.writes_columns) {
        auto* found = reinterpret_cast<Ordinal*>(scratch.template spare<std::byte>() +
                                                 BitSorter::bytes_for(capacity));
        for_each_product([&](Ordinal column, Scalar value) {
          sums[column & mask] += value;
          if (is_new(column)) found[count++] = column;
        });
        count = sort(found, min<Index>(count, row.size), scratch, row.columns);
      } else {
        const auto& B = job.factors.B;
        for (Offset index = 0; index < row.length; ++index) {
          const auto b_row = b_row_of<Group>(job.factors, row, index);
          const Ordinal* columns = B.pattern.columns + b_row.begin;
          scatter_add(
              sums, [=](Index i) { return columns[i] & mask; }, b_row.factor(),
              B.values + b_row.begin, b_row.end - b_row.begin);
        }
        count = row.size;
      }
      for (Index entry = 0; entry < count; ++entry) {
        row.values[entry] = replace(sums[row.columns[entry] & mask], Scalar(0));
      }
    }
    return static_cast<int>(count);
  }

 private:
  template <class Scalar, class Ordinal>
  QUINTET_FUNCTION static Index sort(const Ordinal* found, Index count,
                                     const Scratch<Scalar, Ordinal>& scratch, Ordinal* sorted) {
    const Index capacity = scratch.shape.capacity;
    Ordinal lowest = largest<Ordinal>;
    for (Index i = 0; i < count; ++i) lowest = min(lowest, found[i]);
    BitSorter sorter(scratch.template spare<BitSorter::Word>(), capacity);
    for (Index i = 0; i < count; ++i) sorter.add((found[i] - lowest) & (capacity - 1));
    Index done = 0;
    sorter.drain([&](BitSorter::Word distance) {
      sorted[done++] = static_cast<Ordinal>(lowest + distance);
    });
    return done;
  }
};

}  // namespace quintet::detail::spgemm
