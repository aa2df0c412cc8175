#include "inputs.hpp"

#include <array>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

constexpr std::array large_set = {"grid2d5:3000", "grid3d7:200", "grid3d27:128",
                                  "fem3dof:64",   "rmat:21:16",  "uniform:22:8"};
constexpr std::array product_set = {"grid2d5:2000", "grid3d7:128", "grid3d27:80",
                                    "fem3dof:32",   "rmat:16:8",   "uniform:20:8"};

Input file_input(const std::filesystem::path& file) {
  const std::string name = file.filename().string();
  return {name.substr(0, name.rfind(".mtx")), file};
}

}  // namespace

HostMatrix Input::load() const {
  return file.empty() ? generate_matrix(name) : reference::load_data_file(file);
}

std::vector<Input> selected_inputs() {
  const char* chosen = std::getenv("QUINTET_INPUTS");
  std::vector<Input> inputs;
  std::istringstream list(chosen != nullptr ? chosen : "");
  for (std::string item; std::getline(list, item, ',');) {
    inputs.push_back(item.find(".mtx") == std::string::npos ? Input{item} : file_input(item));
  }
  if (chosen != nullptr) return inputs;

  for (const char* recipe : large_set) inputs.push_back({.name = recipe, .is_for_spgemm = false});
  for (const char* recipe : product_set)
    inputs.push_back({.name = recipe, .is_for_vectors = false});
  const auto files = reference::data_files("matrices");
  if (files.empty()) std::cerr << "No real matrices: $QUINTET_DATA/matrices is missing or empty.\n";
  for (const auto& file : files) inputs.push_back(file_input(file));
  return inputs;
}

}  // namespace quintet::perf
