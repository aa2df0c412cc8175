#include "overwriting.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <quintet/error.hpp>

namespace quintet::cli {
namespace {

bool is_standard_input(const std::string& name) {
  struct stat input = {};
  struct stat file = {};
  return fstat(STDIN_FILENO, &input) == 0 && stat(name.c_str(), &file) == 0 &&
         S_ISREG(file.st_mode) && input.st_dev == file.st_dev && input.st_ino == file.st_ino;
}

}  // namespace

bool is_same_file(const std::string& one, const std::string& other) {
  const auto resolved = [](const std::string& name) -> std::filesystem::path {
    if (name.empty() || name == "-") return {};
    std::error_code ignored;  // reading or writing the file reports it
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name), ignored);
  };
  return !resolved(one).empty() && resolved(one) == resolved(other);
}

std::string refuse_replacing(const std::string& output, std::initializer_list<std::string> inputs) {
  if (output == "-") return "";
  const std::string refusal = "the output " + output + " would replace ";
  for (const std::string& input : inputs) {
    if (input == "-" && is_standard_input(output)) return refusal + "the file on standard input";
    if (is_same_file(output, input)) return detail::concat(refusal, "the input ", input);
  }
  const char* profile = std::getenv("QUINTET_PROFILE");
  if (profile != nullptr && is_same_file(output, profile)) return refusal + "$QUINTET_PROFILE";
  return "";
}

}  // namespace quintet::cli
