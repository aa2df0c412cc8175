#include "option_types.hpp"

#include <charconv>
#include <cmath>
#include <cstring>

namespace quintet::cli {
namespace {

/// CLI11 reads 010 as octal.
std::string without_leading_zeros(std::string number) {
  const std::size_t first = std::min(number.find_first_not_of(" \t+-"), number.size());
  while (number[first] == '0' && number.find_first_of("0123456789", first + 1) == first + 1) {
    number.erase(first, 1);
  }
  return number;
}

/// Newer releases of CLI11 read 0,05 as 5.
std::string refuse_comma(const std::string& number) {
  return number.find(',') == std::string::npos ? "" : "a number cannot have a comma";
}

/// One number for all axes, or three, as in 3x3x1 or 3,3,1. They are positive, or may be 0.
template <class Sizes, class Number = decltype(Sizes::x)>
std::optional<Sizes> parse_per_axis(const std::string& text, bool may_be_zero = false) {
  const std::string_view separators = text.find(',') == std::string::npos ? "xX" : ",";
  std::vector<Number> numbers;
  for (const char* next = text.c_str();; ++next) {
    Number number = -1;
    next += std::strspn(next, " +");
    next = std::from_chars(next, text.c_str() + text.size(), number).ptr;
    next += std::strspn(next, " ");
    if (!std::isfinite(number) || number < 0 || (number == 0 && !may_be_zero)) return std::nullopt;
    numbers.push_back(number);
    if (*next == '\0') break;
    if (separators.find(*next) == std::string_view::npos) return std::nullopt;
  }
  if (numbers.size() == 1) return Sizes(numbers[0]);
  if (numbers.size() == 3) return Sizes(numbers[0], numbers[1], numbers[2]);
  return std::nullopt;
}

}  // namespace

void add_size(CLI::App& command, const std::string& flag, const std::string& description,
              std::optional<std::size_t>& size) {
  const auto refuse_fraction = [](const std::string& text) -> std::string {
    return text.find_first_of("-.,") == std::string::npos
               ? ""
               : "a size is a whole number, such as 1500MB";
  };
  command
      .add_option_function<std::size_t>(
          flag, [&](std::size_t bytes) { size = bytes; }, description + ", such as 500MB or 2GiB")
      ->transform(CLI::AsSizeValue(true))
      ->transform(CLI::Validator(refuse_fraction, ""));
}

void add_voxel_size(CLI::App& command, VoxelSize& size) {
  const auto set = [&size](const std::string& text) {
    const std::optional<VoxelSize> parsed = parse_per_axis<VoxelSize>(text);
    if (!parsed) {
      const std::string comma = refuse_comma(text);
      throw CLI::ValidationError(
          "--voxel", comma + (comma.empty() ? "" : "; ") +
                         "expected one positive size or three, such as 0.05 or 0.05x0.05x0.1");
    }
    size = *parsed;
  };
  command
      .add_option_function<std::string>("--voxel", set,
                                        "A voxel's edge, or one for each axis, in the cloud's unit")
      ->type_name("S|SxSxS")
      ->required();
}

CLI::Option* add_per_axis(CLI::App& command, const std::string& flag,
                          const std::string& description, bool may_be_zero,
                          const std::function<void(PerAxis)>& take) {
  const auto set = [=](const std::string& text) {
    const std::optional<PerAxis> parsed = parse_per_axis<PerAxis>(text, may_be_zero);
    if (!parsed) {
      throw CLI::ValidationError(flag, std::string("expected one ") +
                                           (may_be_zero ? "" : "positive ") +
                                           "whole number or three, such as 3x3x1");
    }
    take(*parsed);
  };
  return command.add_option_function<std::string>(flag, set, description)->type_name("N|NxNxN");
}

void add_per_axis(CLI::App& command, const std::string& flag, const std::string& description,
                  PerAxis& sizes) {
  add_per_axis(command, flag, description, false, [&sizes](PerAxis given) {
    sizes = given;
  })->default_str(std::to_string(sizes.x));
}

/// An unset shell variable must not pass for an option that was left out.
std::string refuse_empty(const std::string& name) {
  return name.empty() ? "the name is empty" : "";
}

std::string refuse_standard_stream(const std::string& name) {
  return name == "-" ? "this must be a file" : "";
}

void read_numbers_as_written(CLI::App& app) {
  for (CLI::App* command : app.get_subcommands([](CLI::App*) { return true; })) {
    for (CLI::Option* option : command->get_options()) {
      const std::string type = option->get_type_name();
      const bool is_whole = type.starts_with("INT") || type.starts_with("UINT");
      if (is_whole) option->transform(without_leading_zeros);
      if (is_whole || type.starts_with("FLOAT")) option->check(refuse_comma);
    }
  }
}

}  // namespace quintet::cli
