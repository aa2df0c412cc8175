#pragma once

#include <quintet/host_io.hpp>
#include <quintet/spmv_options.hpp>
#include <quintet/sptrsv_options.hpp>
#include <string>
#include <variant>

namespace quintet::cli {

inline constexpr int failure_status = 1;
inline constexpr int usage_status = 2;

/// What every subcommand with a matrix takes.
struct MatrixArguments {
  std::string matrix;
  ReadOptions reading;
  bool json = false;
  std::string profile;
};

/// What a subcommand that turns vectors into others takes.
struct VectorArguments {
  std::string vectors;
  std::string output;
  Op op = Op::none;
  bool check = false;
};

struct SpmvPlanArguments : MatrixArguments {
  SpmvOptions options;
  std::string tuning;
};

struct InfoArguments : SpmvPlanArguments {
  std::string plot;
};

struct SpmvArguments : SpmvPlanArguments, VectorArguments {};

struct SptrsvArguments : MatrixArguments, VectorArguments {
  SptrsvOptions options;
};

struct CalibrateArguments {
  std::string output;
  std::string space;
  double seconds = CalibrationOptions().seconds;
  bool json = false;
};

/// The command line has been answered already: with help, the version or a usage error.
struct Exit {
  int status;
};

using Command =
    std::variant<Exit, InfoArguments, SpmvArguments, SptrsvArguments, CalibrateArguments>;

Command parse_command_line(int argc, char** argv);

void run(const InfoArguments& arguments);
void run(const SpmvArguments& arguments);
void run(const SptrsvArguments& arguments);
void run(const CalibrateArguments& arguments);

}  // namespace quintet::cli
