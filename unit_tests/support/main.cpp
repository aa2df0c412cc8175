#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <cstdlib>

int main(int argc, char** argv) {
  unsetenv("QUINTET_PROFILE");  // the tests expect the shipped profiles
  ::testing::InitGoogleTest(&argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int status = RUN_ALL_TESTS();
  // A filter that has gone stale must not pass.
  const bool ran_none = ::testing::UnitTest::GetInstance()->test_to_run_count() == 0;
  return ran_none ? 1 : status;
}
