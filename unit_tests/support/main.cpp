#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <cstdlib>

int main(int argc, char** argv) {
  unsetenv("QUINTET_PROFILE");  // the tests expect the shipped profiles
  ::testing::InitGoogleTest(&argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int status = RUN_ALL_TESTS();
  const ::testing::UnitTest& tests = *::testing::UnitTest::GetInstance();
  if (tests.test_to_run_count() == 0) return 1;  // a filter that has gone stale must not pass
  constexpr int skipped_status = 77;             // as suites.cmake tells CTest
  return status == 0 && tests.skipped_test_count() > 0 ? skipped_status : status;
}
