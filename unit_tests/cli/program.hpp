// The quintet program, run as a user runs it.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "reference/inputs.hpp"
#include "support/scratch_folder.hpp"

namespace quintet::test {

class Program : public ::testing::Test {
 public:
  Program() {
    folder.write(
        "A.mtx",
        "%%MatrixMarket matrix coordinate real general\n2 3 4\n1 1 1\n1 3 2\n2 2 3\n2 3 4\n");
  }

  /// Returns the exit status. `before` starts the shell's command.
  int run(const std::string& arguments, const std::string& before = "") {
    const std::string command = before + "cd " + reference::shell_quoted(folder.path().string()) +
                                " && " + reference::shell_quoted(QUINTET_PROGRAM) + " >out 2>err " +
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
  const std::string coordinate = "%%MatrixMarket matrix coordinate real general\n";
  ScratchFolder folder;
  std::string out;
  std::string err;
};

}  // namespace quintet::test
