#pragma once

#include <quintet/bfs_options.hpp>
#include <quintet/conv_options.hpp>
#include <quintet/host_cloud.hpp>
#include <quintet/host_io.hpp>
#include <quintet/spgemm_options.hpp>
#include <quintet/spmspv_options.hpp>
#include <quintet/spmv_options.hpp>
#include <quintet/sptrsv_options.hpp>
#include <string>
#include <variant>
#include <vector>

namespace quintet::cli {

inline constexpr int failure_status = 1;
inline constexpr int usage_status = 2;

/// What every subcommand with a plan takes.
struct PlanArguments {
  bool json = false;
  std::string profile;
  std::string tuning;
};

/// What one with a matrix takes.
struct MatrixArguments : PlanArguments {
  std::string matrix;
  ReadOptions reading;
};

/// What a subcommand that computes something takes.
struct OutputArguments {
  std::string output;
  bool check = false;
};

/// What one that turns vectors into others takes.
struct VectorArguments : OutputArguments {
  std::string vectors;
  Op op = Op::none;
};

struct SpmvPlanArguments : MatrixArguments {
  SpmvOptions options;
};

struct InfoArguments : SpmvPlanArguments {
  std::string plot;
};

struct SpmvArguments : SpmvPlanArguments, VectorArguments {};

struct SptrsvArguments : MatrixArguments, VectorArguments {
  SptrsvOptions options;
};

struct SpgemmArguments : MatrixArguments, OutputArguments {
  std::string right_factor;  // empty for A
  SpgemmOptions options;
};

struct SpmspvArguments : MatrixArguments, VectorArguments {
  SpmspvOptions options;
};

struct BfsArguments : MatrixArguments, OutputArguments {
  std::vector<std::int64_t> sources = {1};  // counted from 1
  std::string parents;
  BfsOptions options;
};

struct ConvArguments : PlanArguments, OutputArguments {
  std::string cloud;
  CloudOptions reading;
  VoxelSize voxel_size = 0;
  std::optional<PerAxis> grid;
  MapOptions geometry;
  int channels = 32;  // of the output, where there is no file of weights
  std::string weights;
  ConvOptions options;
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

using Command = std::variant<Exit, InfoArguments, SpmvArguments, SptrsvArguments, SpgemmArguments,
                             SpmspvArguments, BfsArguments, ConvArguments, CalibrateArguments>;

Command parse_command_line(int argc, char** argv);

/// An error's message, which starts with the program's flag where the library's starts with a field
/// of its options.
std::string naming_flags(const std::string& message);

void run(const InfoArguments& arguments);
void run(const SpmvArguments& arguments);
void run(const SptrsvArguments& arguments);
void run(const SpgemmArguments& arguments);
void run(const SpmspvArguments& arguments);
void run(const BfsArguments& arguments);
void run(const ConvArguments& arguments);
void run(const CalibrateArguments& arguments);

}  // namespace quintet::cli
