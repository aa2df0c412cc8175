// The quintet program, run as a user runs it.
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <quintet/config.hpp>
#include <quintet/spmv_options.hpp>

#include "reference/inputs.hpp"
#include "support/scratch_folder.hpp"

namespace quintet::test {
namespace {

using nlohmann::json;

class Program : public ::testing::Test {
 public:
  Program() {
    folder.write(
        "A.mtx",
        "%%MatrixMarket matrix coordinate real general\n2 3 4\n1 1 1\n1 3 2\n2 2 3\n2 3 4\n");
  }

  /// Returns the exit status.
  int run(const std::string& arguments) {
    const std::string command = "cd " + reference::shell_quoted(folder.path().string()) + " && " +
                                reference::shell_quoted(QUINTET_PROGRAM) + " >out 2>err " +
                                arguments;
    const int status = std::system(command.c_str());
    out = folder.read("out");
    err = folder.read("err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void expect_error(const std::string& arguments, int status, const std::string& phrase) {
    EXPECT_EQ(run(arguments), status) << arguments;
    EXPECT_NE(err.find(phrase), std::string::npos) << err;
    EXPECT_EQ(std::count(err.begin(), err.end(), '\n'), 1) << err;
    EXPECT_EQ(out, "");
  }

  const std::string array = "%%MatrixMarket matrix array real general\n";
  ScratchFolder folder;
  std::string out;
  std::string err;
};

TEST_F(Program, MultipliesByOnesOrByAFile) {
  ASSERT_EQ(run("spmv A.mtx -o y.mtx --check"), 0) << err;
  EXPECT_EQ(folder.read("y.mtx"), array + "2 1\n3\n7\n");
  EXPECT_NE(out.find("run_seconds"), std::string::npos);
  EXPECT_EQ(err, "");
  ASSERT_EQ(run("spmv - --transpose --x y.mtx -o - <A.mtx"), 0) << err;
  EXPECT_EQ(out, array + "3 1\n3\n21\n34\n");
}

#if QUINTET_ENABLE_COMPLEX_DOUBLE
TEST_F(Program, AComplexFileSelectsComplexArithmetic) {
  const std::string complex = "%%MatrixMarket matrix array complex general\n";
  folder.write("z.mtx", complex + "1 1\n1 2\n");
  ASSERT_EQ(run("spmv z.mtx --conjugate-transpose -o -"), 0) << err;
  EXPECT_EQ(out, complex + "1 1\n1 -2\n");
  ASSERT_EQ(run("spmv z.mtx --x z.mtx -o -"), 0) << err;
  EXPECT_EQ(out, complex + "1 1\n-3 4\n");
}
#endif

TEST_F(Program, ForcesEveryAlgorithmByName) {
  for (const SpmvAlgorithm algorithm : spmv_algorithms) {
    const std::string name(to_string(algorithm));
    ASSERT_EQ(run("spmv gen:rmat:8:4 --check --json --backend generic --algorithm " + name), 0)
        << err;
    const json result = json::parse(out);
    EXPECT_EQ(result["check"], "passed");
    EXPECT_EQ(result["report"]["algorithm"], name);
    EXPECT_EQ(result["report"]["backend"], "generic");
  }
  ASSERT_EQ(run("spmv A.mtx --json --algorithm Merge-Path"), 0) << err;
  EXPECT_EQ(json::parse(out)["report"]["algorithm"], "merge_path");
}

TEST_F(Program, InfoShowsTheBuildAndTheRanking) {
  ASSERT_EQ(run("info"), 0) << err;
  EXPECT_NE(out.find(QUINTET_VERSION), std::string::npos);
  ASSERT_EQ(run("info gen:fem3dof:3 --json"), 0) << err;
  const json result = json::parse(out);
  EXPECT_EQ(result["rows"], 81);
  EXPECT_EQ(result["report"]["features"]["longest_row"], 81);
  EXPECT_GE(result["report"]["ranking"].size(), spmv_algorithms.size());
}

TEST_F(Program, AFileNameStaysTextInJson) {
  const std::string name = "a\"b\\c\n\xFF.mtx";
  folder.write(name, folder.read("A.mtx"));
  ASSERT_EQ(run("info --json " + reference::shell_quoted(name)), 0) << err;
  EXPECT_EQ(json::parse(out)["matrix"], "a\"b\\c\n\xEF\xBF\xBD.mtx");
}

TEST_F(Program, WritingToARedirectedStreamKeepsWhatItHolds) {
  if (!std::filesystem::exists("/dev/fd/1")) GTEST_SKIP() << "there is no /dev/fd";
  folder.write("log", "earlier\n");
  ASSERT_EQ(run("spmv A.mtx -o /dev/fd/3 3>>log"), 0) << err;
  EXPECT_EQ(folder.read("log"), "earlier\n" + array + "2 1\n3\n7\n");
}

TEST_F(Program, AnErrorIsOneLineAndLeavesTheOutputAlone) {
  folder.write("y.mtx", "precious");
  folder.write("bad.mtx", array + "2 1\n1\nx\n");
  folder.write("short.mtx", array + "1 1\n1\n");
  expect_error("spmv bad.mtx -o y.mtx", 1, "bad.mtx:4: the value 'x'");
  expect_error("spmv A.mtx --x short.mtx -o y.mtx", 1, "short.mtx have 1 rows");
  expect_error("spmv missing.mtx -o y.mtx", 1, "cannot open missing.mtx");
  expect_error("spmv gen:cube:3 -o y.mtx", 1, "unknown generator");
  expect_error("spmv A.mtx -o no/y.mtx >/dev/null", 1, "cannot write no/y.mtx");
  expect_error("spmv A.mtx -o y.mtx >/dev/full", 1, "standard output");
  expect_error("spmv A.mtx --x '' -o y.mtx", 2, "empty");
  expect_error("spmv A.mtx -o ''", 2, "empty");
  expect_error("spmv A.mtx --algorithm fastest -o y.mtx", 2, "merge_path");
  expect_error("spmv", 2, "A is required");
  expect_error("spmv - --x - </dev/null", 2, "standard input");
  expect_error("", 2, "subcommand");
  EXPECT_EQ(folder.read("y.mtx"), "precious");
}

}  // namespace
}  // namespace quintet::test
