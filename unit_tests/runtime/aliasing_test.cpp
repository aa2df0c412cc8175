#include "runtime/aliasing.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

namespace quintet::detail {
namespace {

std::multiset<Index> bytes_of(const Footprint& array) {
  std::multiset<Index> bytes;
  for (Index i = 0; i < array.rows * array.cols; ++i) {
    const Index start =
        array.start + i % array.rows * array.row_stride + i / array.rows * array.col_stride;
    for (Index byte = 0; byte < array.element; ++byte) bytes.insert(start + byte);
  }
  return bytes;
}

TEST(CoreAliasing, AgreesWithListingEveryByte) {
  std::mt19937_64 engine(3);
  const auto below = [&](Index limit) { return static_cast<Index>(engine() % limit); };
  const auto any_array = [&] {
    const Index element = 1 + below(2);
    return Footprint{below(40),          element, below(9), below(4), element * below(8),
                     element * below(20)};
  };
  int overlapping = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Footprint a = any_array();
    const Footprint b = any_array();
    const auto in_a = bytes_of(a);
    const auto in_b = bytes_of(b);
    const bool shared =
        std::any_of(in_a.begin(), in_a.end(), [&](Index i) { return in_b.contains(i); });
    ASSERT_EQ(overlap(a, b), shared) << "trial " << trial;
    ASSERT_EQ(overlaps_itself(a), std::adjacent_find(in_a.begin(), in_a.end()) != in_a.end());
    overlapping += shared ? 1 : 0;
  }
  EXPECT_GT(overlapping, 2'000);
}

}  // namespace
}  // namespace quintet::detail
