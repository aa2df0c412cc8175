#include "io/cloud_bytes.hpp"
#include "support/scratch_folder.hpp"

namespace quintet::test {
namespace {

TEST(IoClouds, WritesVoxelsAsWholeNumbers) {
  const ScratchFolder folder;
  save(folder.path("a.txt"), HostCloud{1, {100000, -3, 1e300}, {0.1F}});
  EXPECT_EQ(folder.read("a.txt"), "100000 -3 1e+300 0.1\n");
  EXPECT_THROW(save(folder.path("a.txt"), HostCloud{2, {1, 2, 3}, {4}}), ShapeError);
  EXPECT_THROW(save(folder.path("a.txt"), HostCloud{0, {1, 2}}), ShapeError);
  EXPECT_EQ(load_cloud(folder.path("a.txt")).size(), 1);
}

TEST(IoClouds, SavesOnlyTextThatReadsBack) {
  const HostCloud rounds_twice = {2, {1, 2, 3}, {7.038531e-26F, -7.038531e-26F}};
  EXPECT_TRUE(read_cloud_bytes("a.txt", saved_text(rounds_twice)) == rounds_twice);
  const HostCloud like_a_header = {0, {0, 1, 2, 0.5, 0, 0}};
  EXPECT_TRUE(read_cloud_bytes("a.txt", saved_text(like_a_header)) == like_a_header);
  const HostCloud wide = {300'000, {1, 2, 3}, std::vector(300'000, 0.25F)};
  EXPECT_TRUE(
      throws<ArgumentError>([&] { saved_text(wide); }, {"300000 features", "past the limit"}));
}

TEST(IoClouds, WhatIsSavedReadsBackUnderItsName) {
  const ScratchFolder folder;
  for (const char* name : {"a.txt", "a.ply", "A.PLY"}) {
    for (const HostCloud& cloud : {two_points, HostCloud{2, {0.1, 1e300, -3}, {0.1F, 3e38F}}}) {
      save(folder.path(name), cloud);
      EXPECT_TRUE(load_cloud(folder.path(name)) == cloud) << name;
    }
  }
  for (const char* name : {"a.bin", "a.pcd", "a.npy"}) {
    folder.write(name, "precious");
    EXPECT_TRUE(throws<ArgumentError>([&] { save(folder.path(name), two_points); }, {".ply"}));
    EXPECT_EQ(folder.read(name), "precious");
  }
}

}  // namespace
}  // namespace quintet::test
