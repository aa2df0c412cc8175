// The kinds of value that the program's options take, and their checks.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <optional>
#include <quintet/conv_options.hpp>
#include <string>
#include <vector>

namespace quintet::cli {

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

/// An option that takes a number of bytes, with a unit.
void add_size(CLI::App& command, const std::string& flag, const std::string& description,
              std::optional<std::size_t>& size);

// These take one positive number for all axes, or three.
void add_voxel_size(CLI::App& command, VoxelSize& size);
CLI::Option* add_per_axis(CLI::App& command, const std::string& flag,
                          const std::string& description, bool may_be_zero,
                          const std::function<void(PerAxis)>& take);
void add_per_axis(CLI::App& command, const std::string& flag, const std::string& description,
                  PerAxis& sizes);

// Checks of a file's name, which return what is wrong with it.
std::string refuse_empty(const std::string& name);
std::string refuse_standard_stream(const std::string& name);

/// Makes every subcommand's numbers decimal, and refuses commas in them. Call it last.
void read_numbers_as_written(CLI::App& app);

}  // namespace quintet::cli
