#include <algorithm>
#include <random>

#include "matrix/transpose.hpp"
#include "primitives/sort.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

using detail::Context;
using detail::Index;

QUINTET_SPACE_SUITE(CoreSort);

TYPED_TEST(CoreSort, OrdersByRankAndKeepsTies) {
  std::mt19937_64 engine(1);
  for (const Backend backend : backends_of<TypeParam>()) {
    for (const Index count : {0, 1, 1025, 4097, 70'001, 300'001}) {
      for (const Index ranks : {Index{1}, Index{300}, Index{1} << 40}) {
        const detail::SortKeys format(ranks, count);
        std::vector<std::uint64_t> keys;
        keys.reserve(count);
        for (Index i = 0; i < count; ++i) {
          keys.push_back(format.pack(static_cast<Index>(engine() % ranks), count - 1 - i));
        }
        const auto on_device = this->view_of(keys);
        Context context(this->instance, backend, std::nullopt, nullptr);
        const auto* sorted = detail::radix_sort(context, format, on_device.data(), count);
        std::stable_sort(keys.begin(), keys.end(),
                         [&](auto a, auto b) { return format.bucket(a) < format.bucket(b); });
        EXPECT_EQ(detail::fetch(this->instance, sorted, count), keys);
      }
    }
  }
  EXPECT_THROW(detail::SortKeys(Index{1} << 40, Index{1} << 30), OverflowError);
}

TYPED_TEST(CoreSort, TransposesAPattern) {
  const auto A = this->small_matrix();
  for (const Backend backend : backends_of<TypeParam>()) {
    Context context(this->instance, backend, std::nullopt, nullptr);
    const auto T = transpose_pattern(context, detail::canonical_matrix<TypeParam>(A).pattern);
    EXPECT_EQ(detail::fetch(this->instance, T.pattern.offsets, 4), (std::vector{0, 1, 2, 4}));
    EXPECT_EQ(detail::fetch(this->instance, T.pattern.columns, 4), (std::vector{0, 1, 0, 1}));
    EXPECT_EQ(detail::fetch(this->instance, T.sources, 4), (std::vector{0, 2, 1, 3}));
  }
}

}  // namespace
}  // namespace quintet::test
