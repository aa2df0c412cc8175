#include <algorithm>
#include <random>

#include "runtime/context.hpp"
#include "support/errors.hpp"
#include "support/spaces.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace quintet::test {
namespace {

using detail::Context;
using detail::Index;

QUINTET_SPACE_SUITE(CoreWorkspace);

TYPED_TEST(CoreWorkspace, GivesDisjointPiecesAndStopsGrowing) {
  std::mt19937_64 engine(2);
  std::vector<std::vector<Index>> calls(6, std::vector<Index>(5));
  for (auto& sizes : calls) {
    for (Index& size : sizes) size = 1 + static_cast<Index>(engine() % (2U << engine() % 22));
  }
  Workspace workspace;
  const auto run_calls = [&] {
    for (const auto& sizes : calls) {
      Context context(this->instance, Backend::generic, workspace, nullptr);
      std::vector<std::pair<std::uintptr_t, Index>> pieces;
      pieces.reserve(sizes.size());
      for (const Index size : sizes) {
        pieces.emplace_back(
            reinterpret_cast<std::uintptr_t>(context.template temporary<char>(size)), size);
      }
      std::sort(pieces.begin(), pieces.end());
      for (std::size_t i = 1; i < pieces.size(); ++i) {
        EXPECT_LE(pieces[i - 1].first + pieces[i - 1].second, pieces[i].first);
      }
    }
    return workspace.bytes();
  };
  const std::size_t warm = run_calls();
  EXPECT_EQ(run_calls(), warm);
  workspace.release();
  EXPECT_EQ(workspace.bytes(), 0U);
}

TYPED_TEST(CoreWorkspace, KeepsArraysTogetherOnLinesOfTheirOwn) {
  detail::PlanMemory storage;
  Context context(this->instance, Backend::generic, std::nullopt, &storage);
  const auto [chars, none, doubles] =
      context.template persistent_together<char, int, double>("together", 129, 0, 16);
  ASSERT_EQ(storage.blocks.size(), 1U);
  EXPECT_EQ(storage.bytes(), 384U);
  EXPECT_EQ(static_cast<void*>(chars), storage.blocks[0].memory.get());
  EXPECT_EQ(none, nullptr);
  EXPECT_EQ(static_cast<void*>(doubles), chars + 256);
}

TYPED_TEST(CoreWorkspace, NamesAFailedAllocationAndStaysUsable) {
  detail::PlanMemory storage;
  Context context(this->instance, Backend::generic, std::nullopt, &storage);
  constexpr Index petabyte = Index{1} << 50;
  EXPECT_TRUE(throws<OutOfMemoryError>([&] { context.template temporary<char>(petabyte); },
                                       {std::to_string(petabyte), "quintet::core::workspace"}));
  EXPECT_THROW(context.template persistent<double>("huge", Index{1} << 62), OutOfMemoryError);
  EXPECT_NE(context.template temporary<char>(1), nullptr);
  const auto y = this->vector({0, 0});
  spmv(this->instance, 1, this->small_matrix(), this->vector({1, 1, 1}), 0, y);
  EXPECT_EQ(this->elements(y), (Doubles{3, 7}));
}

TYPED_TEST(CoreWorkspace, AnInnerScopeLeavesTheOuterTemporariesAlone) {
  Workspace workspace;
  Context outer(this->instance, Backend::generic, workspace, nullptr);
  const char* kept = outer.template temporary<char>(1000);
  const auto take_inside = [&](Index bytes) {
    return Context(this->instance, Backend::generic, workspace, nullptr)
        .template temporary<char>(bytes);
  };
  const char* inner = take_inside(10);
  EXPECT_GE(inner, kept + 1000);
  EXPECT_NE(take_inside(1 << 20), nullptr);  // which needs a block of its own
  EXPECT_EQ(outer.template temporary<char>(10), inner);
  EXPECT_TRUE(throws<StateError>([&] { workspace.release(); }, {"while a call uses it"}));
}

#ifdef __SANITIZE_ADDRESS__
TYPED_TEST(CoreWorkspace, AddressSanitizerSeesTheEndsOfTemporaries) {
  if (!detail::is_host<TypeParam>) GTEST_SKIP() << "it sees only host memory";
  const Workspace workspace;
  const double* first = nullptr;
  {
    Context context(this->instance, Backend::generic, workspace, nullptr);
    first = context.template temporary<double>(32);
    const auto [second, third] = context.template temporary_together<double, double>(32, 32);
    for (const double* array : std::initializer_list<const double*>{first, second, third}) {
      EXPECT_FALSE(__asan_address_is_poisoned(array) || __asan_address_is_poisoned(array + 31));
      EXPECT_TRUE(__asan_address_is_poisoned(array + 32));
    }
  }
  EXPECT_TRUE(__asan_address_is_poisoned(first));
}
#endif

TYPED_TEST(CoreWorkspace, RefusesASecondDevice) {
  const Workspace workspace;
  Context(this->instance, Backend::generic, workspace, nullptr).template temporary<char>(1);
  EXPECT_TRUE(throws<DeviceError>(
      [&] { const detail::Arena::Scope scope(workspace.arena(), "Elsewhere", 7); }, {"device 7"}));
  EXPECT_TRUE(
      throws<DeviceError>([&] { detail::require_device(this->instance, 7); }, {"device 7"}));
}

}  // namespace
}  // namespace quintet::test
