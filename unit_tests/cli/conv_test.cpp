#include <nlohmann/json.hpp>
#include <quintet/conv_options.hpp>

#include "cli/program.hpp"

namespace quintet::test {
namespace {

using nlohmann::json;

TEST_F(Program, ConvolvesTheMeansOfVoxelsWithAFileOfWeights) {
  folder.write("a.csv", "x,y,z,i\r\n0.1,0,0.6,4\r\n0.1,0,0.1,1\r\n0.2,0,0.4,3\r\n-0.1,0,0,8\r\n");
  folder.write("W.mtx", array + "3 2\n100\n10\n1\n0\n0.5\n0\n");
  ASSERT_EQ(run("conv a.csv --voxel 0.5 --kernel 1x1x3 --weights W.mtx -o b.txt --check"), 0)
      << err;
  EXPECT_EQ(folder.read("b.txt"), "-1 0 0 80 4\n0 0 0 24 1\n0 0 1 240 2\n");
  EXPECT_NE(out.find("gflops"), std::string::npos);
  EXPECT_EQ(err, "");

  // An offset's input channels are consecutive rows.
  folder.write("W.mtx", array + "4 1\n1\n0\n0\n1000\n");
  ASSERT_EQ(run("conv - --voxel 1 --kernel 1,1,2 --stride 2 --weights W.mtx -o - --json <b.txt"), 0)
      << err;
  EXPECT_EQ(out, "-2 0 0 0\n0 0 0 2024\n");
  const json result = json::parse(err);
  EXPECT_EQ(result["voxels"], 3);
  EXPECT_EQ(result["output_voxels"], 2);
  EXPECT_EQ(result["pairs"], 2);
}

TEST_F(Program, APaddingGeneratesOutputsWithinTheGrid) {
  folder.write("a.csv", "x,y,z,i\n0,0,1,2\n0,0,3,5\n0,0,4,9\n-1,0,0,9\n");
  folder.write("W.mtx", array + "3 1\n100\n10\n1\n");
  const std::string layer = "conv a.csv --voxel 1 --kernel 1x1x3 --stride 1x1x2 --weights W.mtx ";
  ASSERT_EQ(run(layer + "--padding 0x0x1 --grid 1x1x4 --check -o -"), 0) << err;
  EXPECT_EQ(out, "0 0 0 2\n0 0 2 205\n");
  EXPECT_NE(run(layer + "--padding 0x0x"), 0);
  EXPECT_NE(run(layer + "--padding 0 --grid 2"), 0);
  EXPECT_NE(err.find("leaves nothing"), std::string::npos) << err;
}

TEST_F(Program, ACloudWithNoFeaturesGetsOnes) {
  folder.write("a.bin", std::string(24, '\0'));
  folder.write("W.mtx", array + "1 1\n7\n");
  for (const std::string cloud : {"a.bin", "- <a.bin", "- --format raw <a.bin"}) {
    ASSERT_EQ(run("conv --voxel 1 --columns 3 --kernel 1 --weights W.mtx -o - " + cloud), 0) << err;
    EXPECT_EQ(out, "0 0 0 7\n");
  }
  folder.write("none.csv", "x,y,z\n");
  ASSERT_EQ(run("conv none.csv --voxel 1 --check -o -"), 0) << err;
  EXPECT_EQ(out, "");
}

TEST_F(Program, TakesASizeForEachAxisAndCountsTheGapsThatItSkips) {
  folder.write("a.xyz", "0.01 0.01 0.07\nnan nan nan\n0.07 0.01 0.11\n0 inf 0\n");
  folder.write("W.mtx", array + "1 1\n7\n");
  for (const std::string size : {"0.05x0.05x0.1", "5e-2,0.05,.1"}) {
    ASSERT_EQ(run("conv a.xyz --kernel 1 --weights W.mtx -o - --check --json --voxel " + size), 0)
        << err;
    EXPECT_EQ(out, "0 0 0 7\n1 0 1 7\n");
    EXPECT_EQ(json::parse(err)["skipped_points"], 2);
  }
  folder.write("gaps.xyz", "nan nan nan\n");
  ASSERT_EQ(run("conv gaps.xyz --voxel 1 --check --json"), 0) << err;
  EXPECT_EQ(json::parse(out)["voxels"], 0);
}

TEST_F(Program, ChecksEveryConvolutionAlgorithm) {
  for (const ConvAlgorithm algorithm : conv_algorithms) {
    const std::string name(to_string(algorithm));
    for (const char* problem : {"gen:cube:500 --voxel 1 --backend generic --dilation 2x1x1",
                                "gen:lidar:2000 --voxel 0.1 --kernel 2 --stride 2 --tf32"}) {
      ASSERT_EQ(run("conv --channels 010 --check --json --algorithm " + name + ' ' + problem), 0)
          << err;
      const json result = json::parse(out);
      EXPECT_EQ(result["check"], "passed");
      EXPECT_EQ(result["output_channels"], 10);
      EXPECT_EQ(result["report"]["algorithm"], name);
    }
  }
}

TEST_F(Program, SavesAConvolutionsTuningAndUsesIt) {
  const std::string command = "conv gen:cube:500 --voxel 1 --check --json --tuning t.json";
  expect_error(command, 1, "cannot read the tuning file t.json");
  ASSERT_EQ(run(command + " --autotune"), 0) << err;
  EXPECT_EQ(json::parse(folder.read("t.json"))["entries"].size(), 1U);
  ASSERT_EQ(run(command), 0) << err;
  EXPECT_EQ(json::parse(out)["report"]["reason"], "saved by an earlier tuning");
}

TEST_F(Program, AConvolutionThatCannotBeDoneNamesItsCause) {
  folder.write("b.txt", "precious");
  folder.write("a.txt", "1 2 3\n");
  folder.write("ragged.txt", "1 2 3\n4 5\n");
  folder.write("a.bin", std::string(20, '\0'));
  folder.write("huge.mtx", array + "1 1\n1e39\n");
  folder.write("z.mtx", "%%MatrixMarket matrix array complex general\n1 1\n1 2\n");
  const std::string conv = "conv -o b.txt --voxel 1 ";
  expect_error(conv + "ragged.txt", 1, "ragged.txt:2: the line has 2 columns");
  expect_error(conv + "a.bin", 1, "--columns");
  expect_error(conv + "gen:grid2d5:3", 1, "cube:N or lidar:N");
  expect_error(conv + "a.txt --weights A.mtx", 1, "A.mtx are 2 x 3, but need 27 rows");
  expect_error(conv + "a.txt --kernel 1 --weights huge.mtx", 1, "weight (1, 1) in huge.mtx");
  expect_error(conv + "a.txt --kernel 1 --weights z.mtx", 1, "complex");
  expect_error(conv + "a.txt --kernel 2000000000", 1, "1024");
  expect_error(conv + "a.txt --kernel 11", 1, "--kernel is 11");
  expect_error("conv a.txt --voxel 1 -o no/b.txt", 1, "its folder does not exist");

  for (const char* sizes : {"0", "-3", "3x3", "3x3x", "3x3x3x3", "2.5", "''", "99999999999"}) {
    expect_error(conv + "a.txt --kernel " + sizes, 2, "--kernel");
  }
  for (const char* size :
       {"0", "-1", "nan", "inf", "0,05", "''", "1x1", "1x0x1", "1,5x2", "1x1x", "5cm"}) {
    expect_error(std::string("conv a.txt --voxel ") + size, 2, "--voxel");
  }
  expect_error("conv a.txt", 2, "--voxel is required");
  expect_error(conv + "a.txt --columns 2", 2, "--columns");
  expect_error(conv + "a.txt --channels 4 --weights A.mtx", 2, "excludes");
  expect_error(conv + "./b.txt", 2, "would replace");
  expect_error(conv + "- --weights - </dev/null", 2, "standard input");
  EXPECT_EQ(folder.read("b.txt"), "precious");
}

}  // namespace
}  // namespace quintet::test
