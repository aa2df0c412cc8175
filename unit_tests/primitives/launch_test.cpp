#include <gtest/gtest.h>

#include "primitives/parallel.hpp"

namespace quintet::test {
namespace {

using detail::Index;
using detail::lanes_that_launch;

TEST(CoreLaunch, LanesGiveWayOnlyWhereHipCouldNotCountThem) {
  constexpr Index limit = Index{1} << 29;  // 2^27 teams of 4 rows, with 32 lanes
  EXPECT_EQ(lanes_that_launch(0, 128, 32), 32);
  EXPECT_EQ(lanes_that_launch(limit - 4, 128, 32), 32);
  EXPECT_EQ(lanes_that_launch(limit - 3, 128, 32), 16);
  EXPECT_EQ(lanes_that_launch(limit, 512, 32), 32);
  EXPECT_EQ(lanes_that_launch(4 * limit, 128, 32), 8);
}

}  // namespace
}  // namespace quintet::test
