#include "inputs.hpp"

#include <algorithm>
#include <cstdlib>
#include <future>
#include <iostream>
#include <map>
#include <sstream>
#include <thread>

#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

/// A file whose name is taken gets a prime.
void add_file(std::vector<Input>& inputs, const std::filesystem::path& file) {
  std::string name = file.filename().string();
  name = name.substr(0, std::min(name.rfind(".mtx"), name.rfind(".tar")));
  while (std::ranges::count(inputs, name, &Input::name) > 0) name += '\'';
  inputs.push_back({name, file});
}

std::vector<Input> select_inputs() {
  const char* chosen = std::getenv("QUINTET_INPUTS");
  std::vector<Input> inputs;
  std::istringstream list(chosen != nullptr ? chosen : "");
  for (std::string item; std::getline(list, item, ',');) {
    item.find('.') == std::string::npos ? inputs.push_back({item}) : add_file(inputs, item);
  }
  if (chosen != nullptr) return inputs;

  for (const char* recipe : large_set) inputs.push_back({.name = recipe, .use = Use::vectors});
  for (const char* recipe : product_set) inputs.push_back({.name = recipe, .use = Use::spgemm});
  const auto files = reference::data_files("matrices");
  if (files.empty()) std::cerr << "No real matrices: $QUINTET_DATA/matrices is missing or empty.\n";
  for (const auto& file : files) add_file(inputs, file);
  return inputs;
}

HostMatrix load_input(const Input& input) {
  return input.file.empty() ? generate_matrix(input.name) : load_matrix(input.file);
}

}  // namespace

const std::vector<Input>& selected_inputs() {
  static const std::vector<Input> inputs = select_inputs();
  return inputs;
}

const HostMatrix& matrix_of(const Input& input) {
  static std::map<std::string, std::shared_future<HostMatrix>> loaded;
  if (!loaded.contains(input.name)) {
    loaded.clear();
    // Spare cores generate the rest of its set meanwhile, but never while anything is timed.
    const unsigned at_once = input.use == Use::all ? 1 : std::thread::hardware_concurrency() / 2;
    const std::vector<Input>& inputs = selected_inputs();
    auto next = std::ranges::find(inputs, input.name, &Input::name);
    do {
      loaded[next->name] = std::async(std::launch::async, load_input, *next);
      ++next;
    } while (next != inputs.end() && next->use == input.use && loaded.size() < at_once);
    for (const auto& one : loaded) one.second.wait();
  }
  return loaded.at(input.name).get();
}

}  // namespace quintet::perf
