#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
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

/// Returns the matrix argument.
CLI::Option* add_common(CLI::App& command, CommonArguments& arguments) {
  command.add_flag("--json", arguments.json, "Print the result as JSON");
  command
      .add_option("--max-empty-rows", arguments.reading.max_empty_rows,
                  "How far a file's rows or columns may outnumber its entries")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  return command
      .add_option("A", arguments.matrix,
                  "A Matrix Market file, - for standard input, or a generator: gen:grid2d5:N, "
                  "gen:grid3d7:N, gen:grid3d27:N, gen:fem3dof:N, gen:rmat:S:E or gen:uniform:S:E")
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
  std::vector<SpmvAlgorithm> algorithms = {SpmvAlgorithm::automatic};
  for (const SpmvAlgorithm algorithm : spmv_algorithms) algorithms.push_back(algorithm);
  add_choice(command, "--algorithm", "Force a format", algorithms, arguments.algorithm);
  add_choice(command, "--backend", "Force the kind of kernels",
             {Backend::automatic, Backend::tuned, Backend::generic}, arguments.backend);
  command.add_flag("--check", arguments.check, "Compare y with a plain sequential product");
  return &command;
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
  CLI::App* info_command = app.add_subcommand(
      "info", "Show the build and the device; with A, its features and the model's ranking");
  add_common(*info_command, info);
  const CLI::App* spmv_command = add_spmv(app, spmv);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answered) {
    return Exit{app.exit(answered)};
  } catch (const CLI::ParseError& error) {
    return usage_error(error.what());
  }
  if (info_command->parsed()) return info;
  if (!spmv_command->parsed()) return usage_error("a subcommand is required: info or spmv");
  if (spmv.matrix == "-" && spmv.x == "-") {
    return usage_error("only one of A and --x can be standard input");
  }
  return spmv;
}

}  // namespace quintet::cli
