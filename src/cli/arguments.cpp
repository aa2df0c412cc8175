#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <limits>
#include <quintet/config.hpp>

#include "output.hpp"

namespace quintet::cli {
namespace {

/// An option that takes the name of one of `choices`, in any case and with - for _.
template <class Enum>
void add_choice(CLI::App& command, const std::string& flag, const std::string& description,
                const std::vector<Enum>& choices, Enum& chosen) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const Enum choice : choices) names.emplace_back(to_string(choice));
  const auto choose = [=, &chosen](const std::string& name) {
    chosen = choices[std::find(names.begin(), names.end(), name) - names.begin()];
  };
  const auto with_underscores = [](std::string name) {
    std::replace(name.begin(), name.end(), '-', '_');
    return name;
  };
  command.add_option_function<std::string>(flag, choose, description)
      ->transform(CLI::IsMember(names, CLI::ignore_case, with_underscores));
}

/// An unset shell variable must not pass for an option that was left out.
std::string refuse_empty(const std::string& name) {
  return name.empty() ? "the name is empty" : "";
}

void add_planning(CLI::App& command, CommonArguments& arguments) {
  SpmvOptions& options = arguments.options;
  std::vector<SpmvAlgorithm> algorithms = {SpmvAlgorithm::automatic};
  for (const SpmvAlgorithm algorithm : spmv_algorithms) algorithms.push_back(algorithm);
  add_choice(command, "--algorithm", "Force a format", algorithms, options.algorithm);
  add_choice(command, "--backend", "Force the kind of kernels",
             {Backend::automatic, Backend::tuned, Backend::generic}, options.backend);
  command
      .add_option("--expected-calls", options.expected_calls,
                  "The products that must repay conversion")
      ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max(), "POSITIVE"))
      ->capture_default_str();
  const auto refuse_fraction = [](const std::string& size) -> std::string {
    return size.find_first_of("-.,") == std::string::npos
               ? ""
               : "a size is a whole number, such as 1500MB";
  };
  command
      .add_option_function<std::size_t>(
          "--memory-limit", [&](std::size_t bytes) { options.memory_limit = bytes; },
          "The most that the plan may hold beside A, such as 500MB or 2GiB")
      ->transform(CLI::AsSizeValue(true))
      ->transform(CLI::Validator(refuse_fraction, ""));
  command
      .add_option("--profile", arguments.profile,
                  "A file from quintet calibrate (default: $QUINTET_PROFILE)")
      ->check(refuse_empty);
  command.add_flag("--autotune", options.autotune, "Time the model's best few candidates");
  command
      .add_option("--tuning", arguments.tuning,
                  "A file of timed choices to use, and for --autotune to add to")
      ->check(refuse_empty)
      ->check([](const std::string& name) -> std::string {
        return name == "-" ? "this must be a file" : "";
      });
}

/// Returns the matrix argument.
CLI::Option* add_common(CLI::App& command, CommonArguments& arguments) {
  command.add_flag("--json", arguments.json, "Print the result as JSON");
  add_planning(command, arguments);
  command
      .add_option("--max-empty-rows", arguments.reading.max_empty_rows,
                  "How far a file's rows or columns may outnumber its entries")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  return command
      .add_option("A", arguments.matrix,
                  "A Matrix Market file, - for standard input, or a generator: gen:grid2d5:N, "
                  "gen:grid3d7:N, gen:grid3d27:N, gen:fem3dof:N, gen:mixed:N, gen:rmat:S:E or "
                  "gen:uniform:S:E")
      ->check(refuse_empty);
}

CLI::App* add_spmv(CLI::App& app, SpmvArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("spmv", "Multiply a sparse matrix by vectors, and time it");
  add_common(command, arguments)->required();
  command.add_option("--x", arguments.x, "A Matrix Market file of vectors (default: ones)")
      ->check(refuse_empty);
  command
      .add_option("-o,--output", arguments.output,
                  "Write y as a Matrix Market array; - for standard output")
      ->check(refuse_empty);
  auto* transpose = command.add_flag_callback(
      "--transpose", [&] { arguments.op = Op::transpose; }, "Multiply by the transpose");
  command
      .add_flag_callback(
          "--conjugate-transpose", [&] { arguments.op = Op::conjugate_transpose; },
          "Multiply by the conjugate transpose")
      ->excludes(transpose);
  command.add_flag("--check", arguments.check, "Compare y with a plain sequential product");
  return &command;
}

CLI::App* add_info(CLI::App& app, InfoArguments& arguments) {
  CLI::App& command = *app.add_subcommand(
      "info", "Show the build and the device; with A, its features and the model's ranking");
  CLI::Option* matrix = add_common(command, arguments);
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

/// Whether writing `output` would replace a file that the command needs for something else.
bool replaces_input(const std::string& output, const CommonArguments& arguments) {
  const auto resolved = [](const std::string& name) {
    std::error_code ignored;  // reading or writing the file reports it
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name), ignored);
  };
  if (output.empty() || output == "-" || resolved(output).empty()) return false;
  const auto inputs = {arguments.matrix, arguments.profile, arguments.tuning};
  return std::any_of(inputs.begin(), inputs.end(), [&](const std::string& input) {
    return !input.empty() && resolved(input) == resolved(output);
  });
}

Exit usage_error(const std::string& cause) {
  print_error(cause + " (see quintet --help)");
  return {usage_status};
}

}  // namespace

Command parse_command_line(int argc, char** argv) {
  CLI::App app("Sparse kernels on Kokkos", "quintet");
  app.set_version_flag("--version", "quintet " QUINTET_VERSION);
  app.require_subcommand(0, 1);
  InfoArguments info;
  SpmvArguments spmv;
  CalibrateArguments calibrate;
  const CLI::App* info_command = add_info(app, info);
  const CLI::App* calibrate_command = add_calibrate(app, calibrate);
  const CLI::App* spmv_command = add_spmv(app, spmv);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answered) {
    return Exit{app.exit(answered)};
  } catch (const CLI::ParseError& error) {
    return usage_error(error.what());
  }
  if (replaces_input(info.plot, info) || replaces_input(spmv.output, spmv)) {
    return usage_error("the output would replace the matrix, the profile or the tuning");
  }
  if (info_command->parsed()) return info;
  if (calibrate_command->parsed()) return calibrate;
  if (!spmv_command->parsed())
    return usage_error("a subcommand is required: info, spmv or calibrate");
  if (spmv.matrix == "-" && spmv.x == "-") {
    return usage_error("only one of A and --x can be standard input");
  }
  return spmv;
}

}  // namespace quintet::cli
