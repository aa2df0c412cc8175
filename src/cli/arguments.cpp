#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <limits>
#include <quintet/config.hpp>

#include "option_types.hpp"
#include "output.hpp"
#include "overwriting.hpp"

namespace quintet::cli {
namespace {

/// The options that every family has.
template <class Options, class Algorithms>
void add_forcing(CLI::App& command, Options& options, const Algorithms& forcible) {
  using Algorithm = typename Algorithms::value_type;
  std::vector<Algorithm> algorithms = {Algorithm::automatic};
  for (const Algorithm algorithm : forcible) algorithms.push_back(algorithm);
  add_choice(command, "--algorithm", "Force an algorithm", algorithms, options.algorithm);
  add_choice(command, "--backend", "Force the kind of kernels",
             {Backend::automatic, Backend::tuned, Backend::generic}, options.backend);
  command.add_flag("--autotune", options.autotune, "Time the model's best few candidates");
}

template <class Options, class Algorithms>
void add_planning(CLI::App& command, Options& options, const Algorithms& forcible) {
  add_forcing(command, options, forcible);
  command
      .add_option("--expected-calls", options.expected_calls, "The calls that must repay the plan")
      ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max(), "POSITIVE"))
      ->capture_default_str();
}

void add_spmv_planning(CLI::App& command, SpmvPlanArguments& arguments) {
  SpmvOptions& options = arguments.options;
  add_planning(command, options, spmv_algorithms);
  add_size(command, "--memory-limit", "The most that the plan may hold beside A",
           options.memory_limit);
}

void add_plan_arguments(CLI::App& command, PlanArguments& arguments) {
  command.add_flag("--json", arguments.json, "Print the result as JSON");
  command
      .add_option("--profile", arguments.profile,
                  "A file from quintet calibrate (default: $QUINTET_PROFILE)")
      ->check(refuse_empty);
  command
      .add_option("--tuning", arguments.tuning,
                  "A file of timed choices to use, and for --autotune to add to")
      ->check(refuse_empty)
      ->check(refuse_standard_stream);
}

/// Returns the matrix argument.
CLI::Option* add_matrix(CLI::App& command, MatrixArguments& arguments) {
  add_plan_arguments(command, arguments);
  command
      .add_option("--max-empty-rows", arguments.reading.max_empty_rows,
                  "How far a file's rows or columns may outnumber its entries")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  return command
      .add_option("A", arguments.matrix,
                  "A Matrix Market file, compressed or not, - for standard input, or a generator: "
                  "gen:grid2d5:N, "
                  "gen:grid3d7:N, gen:grid3d27:N, gen:fem3dof:N, gen:mixed:N, gen:rmat:S:E or "
                  "gen:uniform:S:E")
      ->check(refuse_empty);
}

void add_output(CLI::App& command, OutputArguments& arguments,
                const std::string& form = "a Matrix Market file") {
  command
      .add_option("-o,--output", arguments.output,
                  "Write the result as " + form + "; - for standard output")
      ->check(refuse_empty);
  command.add_flag("--check", arguments.check, "Compare the result with plain sequential code");
}

/// Returns the option that names the file.
CLI::Option* add_vectors(CLI::App& command, const std::string& flag, VectorArguments& arguments) {
  CLI::Option* file =
      command
          .add_option(
              flag, arguments.vectors,
              "A Matrix Market file of vectors, or a plain column of numbers (default: ones)")
          ->check(refuse_empty);
  add_output(command, arguments);
  auto* transpose = command.add_flag_callback(
      "--transpose", [&] { arguments.op = Op::transpose; }, "Use the transpose");
  command
      .add_flag_callback(
          "--conjugate-transpose", [&] { arguments.op = Op::conjugate_transpose; },
          "Use the conjugate transpose")
      ->excludes(transpose);
  return file;
}

CLI::App* add_spmv(CLI::App& app, SpmvArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("spmv", "Multiply a sparse matrix by vectors, and time it");
  add_matrix(command, arguments)->required();
  add_vectors(command, "--x", arguments);
  add_spmv_planning(command, arguments);
  add_choice(command, "--storage", "The precision of A's values (default: exact)",
             {Storage::exact, Storage::float32}, arguments.options.storage);
  return &command;
}

CLI::App* add_sptrsv(CLI::App& app, SptrsvArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("sptrsv", "Solve with a triangle of a sparse matrix, and time it");
  SptrsvOptions& options = arguments.options;
  add_matrix(command, arguments)->required();
  auto* lower = command.add_flag_callback(
      "--lower", [&] { options.triangle = Triangle::lower; }, "Use A's lower triangle");
  auto* upper = command.add_flag_callback(
      "--upper", [&] { options.triangle = Triangle::upper; }, "Use A's upper triangle");
  upper->excludes(lower);
  command.callback([=] {
    if (lower->empty() && upper->empty()) throw CLI::RequiredError("--lower or --upper");
  });
  command.add_flag_callback(
      "--unit", [&] { options.diagonal = Diagonal::unit; }, "Take the diagonal as ones");
  add_vectors(command, "--rhs", arguments);
  add_planning(command, options, sptrsv_algorithms);
  return &command;
}

CLI::App* add_spgemm(CLI::App& app, SpgemmArguments& arguments) {
  CLI::App& command = *app.add_subcommand("spgemm", "Multiply two sparse matrices, and time it");
  SpgemmOptions& options = arguments.options;
  add_matrix(command, arguments)->required();
  command.add_option("B", arguments.right_factor, "The right factor, given as A is (default: A)")
      ->check(refuse_empty);
  add_output(command, arguments);
  add_forcing(command, options, spgemm_algorithms);
  add_size(command, "--workspace-limit", "The most that temporaries may take",
           options.workspace_limit);
  command.add_flag("--deterministic", options.deterministic, "Give the same bits in every run");
  return &command;
}

CLI::App* add_spmspv(CLI::App& app, SpmspvArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("spmspv", "Multiply a sparse matrix by a sparse vector, and time it");
  SpmspvOptions& options = arguments.options;
  add_matrix(command, arguments)->required();
  add_vectors(command, "X", arguments)
      ->description(
          "A Matrix Market file of one column or one row, or a plain column of numbers; - for "
          "standard input")
      ->required();
  add_choice(command, "--semiring", "The addition and the multiplication",
             {semirings.begin(), semirings.end()}, options.semiring);
  add_planning(command, options, spmspv_algorithms);
  command.add_flag("--deterministic", options.deterministic, "Give the same bits in every run");
  return &command;
}

CLI::App* add_bfs(CLI::App& app, BfsArguments& arguments) {
  CLI::App& command = *app.add_subcommand(
      "bfs", "Search the graph with an edge from i to j for each A(i, j), and time it");
  add_matrix(command, arguments)->required();
  command
      .add_option("--source", arguments.sources,
                  "Where to start, counted from 1; several with commas between (default: 1)")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_output(command, arguments);
  command.add_option("--parents", arguments.parents, "Write each vertex's parent to this file")
      ->check(refuse_empty)
      ->check(refuse_standard_stream);
  add_planning(command, arguments.options, bfs_algorithms);
  command.add_flag("--deterministic", arguments.options.deterministic,
                   "Give the least of a vertex's possible parents");
  return &command;
}

CLI::App* add_conv(CLI::App& app, ConvArguments& arguments) {
  constexpr int most_channels = 1 << 16;
  CLI::App& command =
      *app.add_subcommand("conv", "Put a point cloud in voxels, convolve it, and time it");
  command
      .add_option("CLOUD", arguments.cloud,
                  "A PLY, PCD, .npy, raw float32 (.bin) or text file, compressed or not, - for "
                  "standard input, or a generator: gen:cube:N or gen:lidar:N")
      ->check(refuse_empty)
      ->required();
  add_voxel_size(command, arguments.voxel_size);
  add_choice(command, "--format", "The cloud's format, if its start and its name do not tell",
             {CloudFormat::automatic, CloudFormat::ply, CloudFormat::pcd, CloudFormat::npy,
              CloudFormat::raw, CloudFormat::text},
             arguments.reading.format);
  command
      .add_option_function<int>(
          "--columns", [&](int columns) { arguments.reading.columns = columns; },
          "The floats of a point in a raw file, x, y and z included; a KITTI scan needs none")
      ->check(CLI::Range(3, 3 + most_channels));
  add_per_axis(command, "--kernel", "The kernel's size", arguments.geometry.kernel_size);
  add_per_axis(command, "--stride", "How much coarser the output is", arguments.geometry.stride);
  add_per_axis(command, "--dilation", "The step between offsets", arguments.geometry.dilation);
  add_per_axis(command, "--padding",
               "Makes it a regular convolution, with an output wherever the kernel meets a voxel",
               true, [&arguments](PerAxis padding) { arguments.geometry.padding = padding; });
  add_per_axis(command, "--grid", "The voxels from 0 along each axis; points beyond are left out",
               false, [&arguments](PerAxis grid) { arguments.grid = grid; });
  CLI::Option* channels =
      command.add_option("--channels", arguments.channels, "The output channels of random weights")
          ->check(CLI::Range(1, most_channels))
          ->capture_default_str();
  command
      .add_option("--weights", arguments.weights,
                  "A Matrix Market file with a row for each offset and input channel, and a column "
                  "for each output channel; - for standard input")
      ->check(refuse_empty)
      ->excludes(channels);
  command.add_flag("--tf32", arguments.options.allow_tf32, "Let tensor cores round to 11 bits");
  add_output(command, arguments, "text, with a voxel's x, y, z and features on each line");
  add_forcing(command, arguments.options, conv_algorithms);
  add_plan_arguments(command, arguments);
  return &command;
}

CLI::App* add_info(CLI::App& app, InfoArguments& arguments) {
  CLI::App& command = *app.add_subcommand(
      "info", "Show the build and the device; with A, its features and the model's ranking");
  CLI::Option* matrix = add_matrix(command, arguments);
  add_spmv_planning(command, arguments);
  command.add_option("--plot", arguments.plot, "Draw A's pattern and partitions in an SVG file")
      ->check(refuse_empty)
      ->needs(matrix);
  return &command;
}

CLI::App* add_calibrate(CLI::App& app, CalibrateArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("calibrate", "Measure this device for the performance model");
  command
      .add_option("-o,--output", arguments.output,
                  "The profile file, which keeps its other devices (default: standard output)")
      ->check(refuse_empty);
  command.add_option("--space", arguments.space, "The execution space (default: Kokkos' default)")
      ->check(refuse_empty);
  command.add_option("--seconds", arguments.seconds, "The time to spend measuring")
      ->check(CLI::Range(0.01, 3600.0))
      ->capture_default_str();
  command.add_flag("--json", arguments.json, "Print the summary as JSON");
  return &command;
}

Exit usage_error(const std::string& cause) {
  print_error(cause + " (see quintet --help)");
  return {usage_status};
}

}  // namespace

std::string naming_flags(const std::string& message) {
  for (const auto& [field, flag] :
       {std::pair<std::string, std::string>("memory_limit", "--memory-limit"),
        {"workspace_limit", "--workspace-limit"},
        {"kernel_size", "--kernel"}}) {
    if (message.starts_with(field + " is ")) return flag + message.substr(field.size());
  }
  return message;
}

Command parse_command_line(int argc, char** argv) {
  CLI::App app("Sparse kernels on Kokkos", "quintet");
  app.set_version_flag("--version", "quintet " QUINTET_VERSION);
  app.require_subcommand(0, 1);
  InfoArguments info;
  SpmvArguments spmv;
  SptrsvArguments sptrsv;
  SpgemmArguments spgemm;
  SpmspvArguments spmspv;
  BfsArguments bfs;
  ConvArguments conv;
  CalibrateArguments calibrate;
  const CLI::App* info_command = add_info(app, info);
  const CLI::App* calibrate_command = add_calibrate(app, calibrate);
  const CLI::App* spmv_command = add_spmv(app, spmv);
  const CLI::App* sptrsv_command = add_sptrsv(app, sptrsv);
  const CLI::App* spgemm_command = add_spgemm(app, spgemm);
  const CLI::App* spmspv_command = add_spmspv(app, spmspv);
  const CLI::App* bfs_command = add_bfs(app, bfs);
  const CLI::App* conv_command = add_conv(app, conv);
  read_numbers_as_written(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answered) {
    return Exit{app.exit(answered)};
  } catch (const CLI::ParseError& error) {
    return usage_error(error.what());
  }
  for (const std::string& refusal :
       {refuse_replacing(info.plot, {info.matrix, info.profile, info.tuning}),
        refuse_replacing(spmv.output, {spmv.matrix, spmv.vectors, spmv.profile, spmv.tuning}),
        refuse_replacing(sptrsv.output,
                         {sptrsv.matrix, sptrsv.vectors, sptrsv.profile, sptrsv.tuning}),
        refuse_replacing(spgemm.output,
                         {spgemm.matrix, spgemm.right_factor, spgemm.profile, spgemm.tuning}),
        refuse_replacing(spmspv.output,
                         {spmspv.matrix, spmspv.vectors, spmspv.profile, spmspv.tuning}),
        refuse_replacing(bfs.output, {bfs.matrix, bfs.profile, bfs.tuning}),
        refuse_replacing(bfs.parents, {bfs.matrix, bfs.profile, bfs.tuning}),
        refuse_replacing(conv.output, {conv.cloud, conv.weights, conv.profile, conv.tuning})}) {
    if (!refusal.empty()) return usage_error(refusal);
  }
  if (is_same_file(bfs.parents, bfs.output)) {
    return usage_error("the levels and the parents need a file each");
  }
  if ((spmspv.matrix == "-" && spmspv.vectors == "-") ||
      (spmv.matrix == "-" && spmv.vectors == "-") ||
      (sptrsv.matrix == "-" && sptrsv.vectors == "-")) {
    return usage_error("only one of the matrix and the vectors can be standard input");
  }
  if (spgemm.matrix == "-" && spgemm.right_factor == "-") {
    return usage_error("only one of A and B can be standard input; leave B out for A * A");
  }
  if (conv.cloud == "-" && conv.weights == "-") {
    return usage_error("only one of the cloud and the weights can be standard input");
  }
  if (info_command->parsed()) return info;
  if (calibrate_command->parsed()) return calibrate;
  if (spmv_command->parsed()) return spmv;
  if (sptrsv_command->parsed()) return sptrsv;
  if (spgemm_command->parsed()) return spgemm;
  if (spmspv_command->parsed()) return spmspv;
  if (bfs_command->parsed()) return bfs;
  if (conv_command->parsed()) return conv;
  return usage_error(
      "a subcommand is required: info, spmv, sptrsv, spgemm, spmspv, bfs, conv or calibrate");
}

}  // namespace quintet::cli
