#pragma once

#include <quintet/host_io.hpp>
#include <quintet/spmv_options.hpp>
#include <string>
#include <variant>

namespace quintet::cli {

inline constexpr int failure_status = 1;
inline constexpr int usage_status = 2;

/// What every subcommand takes.
struct CommonArguments {
  std::string matrix;
  ReadOptions reading;
  bool json = false;
};

struct InfoArguments : CommonArguments {};

struct SpmvArguments : CommonArguments {
  std::string x;
  std::string output;
  Op op = Op::none;
  SpmvAlgorithm algorithm = SpmvAlgorithm::automatic;
  Backend backend = Backend::automatic;
  bool check = false;
};

/// The command line has been answered already: with help, the version or a usage error.
struct Exit {
  int status;
};

using Command = std::variant<Exit, InfoArguments, SpmvArguments>;

Command parse_command_line(int argc, char** argv);

void run(const InfoArguments& arguments);
void run(const SpmvArguments& arguments);

}  // namespace quintet::cli
