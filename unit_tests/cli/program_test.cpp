#include <nlohmann/json.hpp>
#include <quintet/bfs_options.hpp>
#include <quintet/config.hpp>
#include <quintet/spgemm_options.hpp>
#include <quintet/spmspv_options.hpp>
#include <quintet/spmv_options.hpp>
#include <quintet/sptrsv_options.hpp>

#include "cli/program.hpp"
#include "support/scoped_variable.hpp"

namespace quintet::test {
namespace {

using nlohmann::json;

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

TEST_F(Program, MultipliesTwoMatricesOrSquaresOne) {
  folder.write("B.mtx", coordinate + "3 2 3\n1 2 1\n2 1 4\n3 1 -3\n");
  ASSERT_EQ(run("spgemm A.mtx B.mtx -o C.mtx --check --deterministic --workspace-limit 1MB"), 0)
      << err;
  EXPECT_EQ(folder.read("C.mtx"), coordinate + "2 2 3\n1 1 -6\n1 2 1\n2 1 0\n");
  ASSERT_EQ(run("spgemm - -o - --json <C.mtx"), 0) << err;
  EXPECT_EQ(out, coordinate + "2 2 4\n1 1 36\n1 2 -6\n2 1 0\n2 2 0\n");
  EXPECT_EQ(json::parse(err)["products"], 5);
  for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
    const std::string name(to_string(algorithm));
    ASSERT_EQ(run("spgemm gen:grid2d5:9 --check --json --algorithm " + name), 0) << err;
    EXPECT_EQ(json::parse(out)["report"]["bins"][0]["algorithm"], name);
  }
}

TEST_F(Program, RefusesAProductThatItCannotFormOrKeep) {
  expect_error("spgemm A.mtx", 1, "with no B the product is A * A, but A is 2 x 3");
  expect_error("spgemm A.mtx A.mtx --check", 1, "A needs a column for each row of B");
  expect_error("spgemm gen:grid2d5:3 --workspace-limit 1kB", 1,
               "--workspace-limit is 1000 bytes, but must be at least 65536");
  expect_error("spgemm gen:grid2d5:3 -o nowhere/C.mtx", 1, "its folder does not exist");
  expect_error("spgemm gen:grid2d5:3 A.mtx -o ./A.mtx", 2, "would replace");
  expect_error("spgemm - - <A.mtx", 2, "standard input");
}

TEST_F(Program, InfoShowsTheBuildAndTheRanking) {
  ASSERT_EQ(run("info"), 0) << err;
  EXPECT_NE(out.find(QUINTET_VERSION), std::string::npos);
  ASSERT_EQ(run("info gen:fem3dof:3 --json"), 0) << err;
  const json result = json::parse(out);
  EXPECT_EQ(result["rows"], 81);
  EXPECT_EQ(result["report"]["features"]["longest_row"], 81);
  EXPECT_GE(result["report"]["ranking"].size(), 6U);
  ASSERT_EQ(run("info gen:mixed:12 --algorithm partitioned"), 0) << err;
  for (const char* phrase : {"rows [0, ", "repaid", "us of set-up"})
    EXPECT_NE(out.find(phrase), std::string::npos) << out;
}

TEST_F(Program, TakesAMemoryLimitAndTheExpectedCalls) {
  ASSERT_EQ(run("info gen:grid2d5:400 --json --memory-limit 2KiB --expected-calls 7"), 0) << err;
  const json report = json::parse(out)["report"];
  EXPECT_EQ(report["reason"], "least predicted time for set-up and 7 calls, within 2048 bytes");
  EXPECT_EQ(report["ranking"].back()["fits_memory"], false);
  expect_error("spmv A.mtx --algorithm ell --memory-limit 0", 1, "--memory-limit is 0");
  expect_error("spmv A.mtx --memory-limit -5", 2, "whole number");
  expect_error("spmv A.mtx --memory-limit 1.5GB", 2, "whole number");
  expect_error("spmv A.mtx --expected-calls 0", 2, "expected-calls");
}

TEST_F(Program, SavesATuningAndUsesIt) {
  expect_error("spmv A.mtx --tuning t.json", 1, "cannot read the tuning file t.json");
  expect_error("spmv A.mtx --autotune --tuning no/t.json", 1, "folder does not exist");
  expect_error("spmv A.mtx --autotune --tuning t.json -o ./t.json", 2, "would replace");
  folder.write("t.json", "");
  ASSERT_EQ(run("info A.mtx --autotune --tuning t.json"), 0) << err;
  ASSERT_EQ(run("spmv gen:mixed:6 --autotune --tuning t.json --check"), 0) << err;
  EXPECT_EQ(json::parse(folder.read("t.json"))["entries"].size(), 2U);
  ASSERT_EQ(run("spmv A.mtx --tuning t.json --check --json"), 0) << err;
  EXPECT_EQ(json::parse(out)["report"]["reason"], "saved by an earlier tuning");
  json damaged = json::parse(folder.read("t.json"));
  for (json& entry : damaged["entries"]) entry["choice"][0]["algorithm"] = "fastest";
  folder.write("t.json", damaged.dump());
  expect_error("spmv A.mtx --tuning t.json", 1, "in t.json is damaged");
}

TEST_F(Program, TunesEveryFamily) {
  folder.write("x.mtx", "%%MatrixMarket matrix coordinate real general\n64 1 1\n5 1 2\n");
  for (const std::string command : {"sptrsv gen:grid2d5:8 --lower", "spgemm gen:grid2d5:8",
                                    "spmspv gen:grid2d5:8 x.mtx", "bfs gen:grid2d5:8"}) {
    const std::string tuned = command + " --check --json --tuning t.json";
    ASSERT_EQ(run(tuned + " --autotune"), 0) << err;
    ASSERT_EQ(run(tuned), 0) << err;
    EXPECT_EQ(json::parse(out)["report"]["reason"], "saved by an earlier tuning") << command;
    expect_error(tuned + " -o t.json", 2, "would replace");
  }
}

TEST_F(Program, CalibratesAndNamesTheProfileInUse) {
  ASSERT_EQ(run("calibrate --seconds 0.05 -o p.json --json"), 0) << err;
  const std::string name = json::parse(out)["device"].get<std::string>() + " (p.json)";
  ASSERT_EQ(run("info A.mtx --profile p.json --json"), 0) << err;
  EXPECT_EQ(json::parse(out)["report"]["profile"], name);
  ASSERT_EQ(run("calibrate --seconds 0.05"), 0) << err;
  EXPECT_EQ(json::parse(out)["format"], "quintet profile");
  expect_error("calibrate --space abacus", 1, "no execution space 'abacus'");
  expect_error("calibrate -o no/p.json", 1, "cannot write no/p.json");
  expect_error("calibrate -o A.mtx", 1, "A.mtx:1: the profile file is damaged");

  const ScopedVariable variable("QUINTET_PROFILE", "p.json");
  ASSERT_EQ(run("spmv A.mtx --json"), 0) << err;
  EXPECT_EQ(json::parse(out)["report"]["profile"], name);
  folder.write("p.json", folder.read("p.json").substr(0, 200));
  expect_error("spmv A.mtx", 1, "ends too soon");
}

TEST_F(Program, SolvesWithEitherTriangle) {
  folder.write("LU.mtx", coordinate + "3 3 7\n1 1 2\n1 2 7\n2 1 1\n2 2 4\n2 3 5\n3 2 3\n3 3 8\n");
  folder.write("b.mtx", array + "3 2\n16\n39\n93\n0\n0\n8\n");
  ASSERT_EQ(run("sptrsv LU.mtx --lower -o x.mtx --check"), 0) << err;
  EXPECT_EQ(folder.read("x.mtx"), array + "3 1\n0.5\n0.125\n0.078125\n");
  ASSERT_EQ(run("sptrsv LU.mtx --lower --unit --rhs b.mtx -o x.mtx"), 0) << err;
  ASSERT_EQ(run("sptrsv LU.mtx --upper --rhs - -o - --check <x.mtx"), 0) << err;
  EXPECT_EQ(out, array + "3 2\n1\n2\n3\n4.375\n-1.25\n1\n");
  ASSERT_EQ(run("sptrsv LU.mtx --upper --transpose -o - --check"), 0) << err;
  EXPECT_EQ(out, array + "3 1\n0.5\n-0.625\n0.515625\n");
  for (const SptrsvAlgorithm algorithm : sptrsv_algorithms) {
    const std::string name(to_string(algorithm));
    ASSERT_EQ(run("sptrsv gen:grid2d5:9 --upper --check --json --algorithm " + name), 0) << err;
    EXPECT_EQ(json::parse(out)["report"]["algorithm"], name);
  }
}

TEST_F(Program, ASolveThatCannotBeDoneNamesItsCause) {
  folder.write("x.mtx", "precious");
  folder.write("gap.mtx", coordinate + "2 2 2\n1 1 1\n2 1 1\n");
  folder.write("zero.mtx", coordinate + "2 2 2\n1 1 0\n2 2 1\n");
  expect_error("sptrsv gap.mtx --lower -o x.mtx", 1, "row 2 of gap.mtx has no diagonal entry");
  expect_error("sptrsv zero.mtx --upper -o x.mtx", 1,
               "row 1 of zero.mtx has a zero on the diagonal");
  expect_error("sptrsv A.mtx --lower -o x.mtx", 1, "square matrix, but this one is 2 x 3");
  expect_error("sptrsv gen:grid2d5:2 --lower --rhs gap.mtx -o x.mtx", 1, "gap.mtx have 2 rows");
  expect_error("sptrsv gap.mtx -o x.mtx", 2, "--lower or --upper is required");
  expect_error("sptrsv gap.mtx --lower --upper -o x.mtx", 2, "excludes");
  expect_error("sptrsv gap.mtx --lower --unit -o gap.mtx", 2, "would replace");
  expect_error("sptrsv - --lower --rhs - </dev/null", 2, "standard input");
  EXPECT_EQ(folder.read("x.mtx"), "precious");
}

TEST_F(Program, MultipliesByASparseColumnOrRow) {
  folder.write("x.mtx", coordinate + "3 1 1\n2 1 5\n");
  folder.write("row.mtx", coordinate + "1 3 3\r\n1 3 1\r\n\r\n1 1 4\r\n1 3 2\r\n");
  ASSERT_EQ(run("spmspv A.mtx x.mtx -o y.mtx --check"), 0) << err;
  EXPECT_EQ(folder.read("y.mtx"), coordinate + "2 1 1\n2 1 15\n");
  ASSERT_EQ(run("spmspv A.mtx - --transpose -o - <y.mtx"), 0) << err;
  EXPECT_EQ(out, coordinate + "3 1 2\n2 1 45\n3 1 60\n");
  ASSERT_EQ(run("spmspv A.mtx row.mtx --semiring min-plus -o - --check"), 0) << err;
  EXPECT_EQ(out, coordinate + "2 1 2\n1 1 3\n2 1 5\n");
  for (const SpmspvAlgorithm algorithm : spmspv_algorithms) {
    const std::string name(to_string(algorithm));
    ASSERT_EQ(run("spmspv A.mtx row.mtx --check --json --algorithm " + name), 0) << err;
    EXPECT_EQ(json::parse(out)["report"]["algorithm"], name);
  }
  expect_error("spmspv A.mtx y.mtx", 1, "y.mtx has a length of 2, but this 2 x 3 matrix needs 3");
  expect_error("spmspv A.mtx A.mtx", 1, "one column or one row");
  expect_error("spmspv A.mtx", 2, "X is required");
  expect_error("spmspv A.mtx x.mtx -o A.mtx", 2, "would replace");
  expect_error("spmspv - - </dev/null", 2, "standard input");
}

TEST_F(Program, SearchesADirectedGraph) {
  const std::string integers = "%%MatrixMarket matrix array integer general\n4 1\n";
  folder.write("G.mtx", coordinate + "4 4 4\n1 2 0\n2 3 1\n3 3 1\n4 1 1\n");
  ASSERT_EQ(run("bfs G.mtx -o levels.mtx --parents parents.mtx --check"), 0) << err;
  EXPECT_EQ(folder.read("levels.mtx"), integers + "0\n1\n2\n-1\n");
  EXPECT_EQ(folder.read("parents.mtx"), integers + "1\n1\n2\n-1\n");
  ASSERT_EQ(run("bfs --source 4,2 G.mtx -o -"), 0) << err;
  EXPECT_EQ(out, integers + "1\n0\n1\n0\n");
  for (const BfsAlgorithm algorithm : bfs_algorithms) {
    const std::string name(to_string(algorithm));
    ASSERT_EQ(run("bfs gen:grid2d5:9 --source 81 --check --json --algorithm " + name), 0) << err;
    EXPECT_EQ(json::parse(out)["report"]["algorithm"], name);
    EXPECT_EQ(json::parse(out)["levels"], 17);
  }
  expect_error("bfs G.mtx --source 0", 1, "the source 0 is no vertex: G.mtx has 4, counted from 1");
  expect_error("bfs A.mtx", 1, "square, but this one is 2 x 3");
  expect_error("bfs G.mtx --parents G.mtx", 2, "would replace");
  expect_error("bfs G.mtx -o p.mtx --parents ./p.mtx", 2, "a file each");
}

TEST_F(Program, ANumberWithLeadingZerosIsDecimal) {
  folder.write("G.mtx", coordinate + "10 10 0\n");
  ASSERT_EQ(run("bfs G.mtx --source '010, 009' --max-empty-rows 010 -o -"), 0) << err;
  EXPECT_TRUE(out.ends_with("\n-1\n0\n0\n")) << out;
  expect_error("bfs G.mtx --source 000", 1, "the source 0 is no vertex");
  ASSERT_EQ(run("spmv A.mtx --expected-calls 0100"), 0) << err;
  EXPECT_NE(out.find(" 100 calls"), std::string::npos) << out;
  expect_error("spmv gen:grid2d5:40 --algorithm ell --memory-limit 010kB", 1, "limit is 10000");
}

TEST_F(Program, ANumberWithACommaIsRefused) {
  expect_error("conv gen:cube:9 --voxel 0,05", 2, "--voxel: a number cannot have a comma");
  expect_error("conv gen:cube:9 --voxel 1 --channels 3,2", 2, "--channels");
  expect_error("conv gen:cube:9 --voxel 1 --columns 3,2", 2, "--columns");
  expect_error("calibrate --seconds 0,5", 2, "--seconds");
  expect_error("spmv A.mtx --expected-calls 1,5", 2, "--expected-calls");
  expect_error("spmv A.mtx --max-empty-rows 1,5", 2, "--max-empty-rows");
}

TEST_F(Program, PlotsThePatternAndThePartitions) {
  const std::string name = "<a>&\x01\xFF\xEF\xBF\xBF.mtx";
  folder.write(name, folder.read("A.mtx"));
  ASSERT_EQ(run("info --algorithm coo --plot a.svg " + reference::shell_quoted(name)), 0) << err;
  const std::string plot = folder.read("a.svg");
  for (const char* phrase : {"<title>&lt;a&gt;&amp; \uFFFD\uFFFD.mtx</title>",
                             "M0 0h1v1H0zM2 0h1v1H2zM1 1h2v1H1z", ">coo", "rows [0, 2)"}) {
    EXPECT_NE(plot.find(phrase), std::string::npos) << phrase << " in " << plot;
  }
  ASSERT_EQ(run("info gen:mixed:9 --algorithm column_panels --plot -"), 0) << err;
  EXPECT_NE(out.find("columns [495, 989)"), std::string::npos);
  folder.write("empty.mtx", "%%MatrixMarket matrix coordinate real general\n0 0 0\n");
  ASSERT_EQ(run("info empty.mtx --plot -"), 0) << err;
  EXPECT_TRUE(out.ends_with("</svg>\n") && out.find("nan") == std::string::npos) << out;
  expect_error("info A.mtx --plot A.mtx", 2, "would replace");
  expect_error("info --plot a.svg", 2, "requires A");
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

TEST_F(Program, TakesAPlainColumnOrAVectorWithFewEntries) {
  folder.write("x.txt", "1\n0\n10\n");
  ASSERT_EQ(run("spmv A.mtx --x x.txt -o -"), 0) << err;
  EXPECT_EQ(out, array + "2 1\n21\n40\n");
  folder.write("x.mtx", coordinate + "3 1 1\n3 1 1\n");
  ASSERT_EQ(run("spmv A.mtx --x x.mtx --max-empty-rows 0 -o -"), 0) << err;
  EXPECT_EQ(out, array + "2 1\n2\n4\n");
  expect_error("spmv x.mtx --max-empty-rows 0", 1, "raise --max-empty-rows");
}

TEST_F(Program, AnOutputReplacesNothingThatTheCommandReads) {
  const std::string matrix = folder.read("A.mtx");
  folder.write("x.txt", "1\n2\n3\n");
  expect_error("spmv - -o A.mtx <A.mtx", 2, "A.mtx would replace the file on standard input");
  expect_error("spmv A.mtx --x - -o ./x.txt <x.txt", 2, "standard input");
  expect_error("spmv A.mtx --x x.txt -o x.txt", 2, "would replace the input x.txt");
  expect_error("info - --plot A.mtx <A.mtx", 2, "would replace");
  expect_error("conv - --voxel 1 -o A.mtx <A.mtx", 2, "would replace");
  const ScopedVariable variable("QUINTET_PROFILE", "A.mtx");
  expect_error("bfs gen:grid2d5:2 --parents A.mtx", 2, "would replace $QUINTET_PROFILE");
  EXPECT_EQ(folder.read("A.mtx"), matrix);
}

TEST_F(Program, ASignalWhileItWritesLeavesNoFileBehind) {
  // The limit on a file's size raises one at a known point, which an interrupt cannot.
  EXPECT_NE(run("spmv gen:grid2d5:99 -o y.mtx >/dev/null", "ulimit -c 0 && ulimit -f 8 && "), 0);
  EXPECT_EQ(folder.file_count(), 3);  // A.mtx, out and err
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
