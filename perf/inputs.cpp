#include "inputs.hpp"

#include <algorithm>
#include <cstdlib>
#include <future>
#include <iostream>
#include <map>
#include <quintet/error.hpp>
#include <sstream>
#include <thread>

#include "csr_file.hpp"
#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

/// A file whose name is taken gets a prime.
void add_file(std::vector<Input>& inputs, const std::filesystem::path& file, Set set) {
  std::string name = (is_csr_file(file) ? file.stem() : file.filename()).string();
  name = name.substr(0, std::min(name.rfind(".mtx"), name.rfind(".tar")));
  while (std::ranges::count(inputs, name, &Input::name) > 0) name += '\'';
  inputs.push_back({name, file, set});
}

/// Prolongators and restrictions are left aside.
void add_meshes(std::vector<Input>& inputs) {
  const std::size_t before = inputs.size();
  for (const auto& file : reference::data_files("meshes")) {
    const auto kind = file.stem().extension();
    if (is_csr_file(file) && kind != ".P" && kind != ".R") add_file(inputs, file, Set::mesh);
  }
  if (inputs.size() == before)
    std::cerr << "No mesh set: scripts/mesh_inputs.py writes it into $QUINTET_DATA/meshes.\n";
}

std::vector<Input> select_inputs() {
  const char* chosen = std::getenv("QUINTET_INPUTS");
  std::vector<Input> inputs;
  std::istringstream list(chosen != nullptr ? chosen : "");
  for (std::string item; std::getline(list, item, ',');) {
    item.find('.') == std::string::npos ? inputs.push_back({item})
                                        : add_file(inputs, item, Set::listed);
  }
  if (chosen != nullptr) return inputs;

  for (const char* recipe : large_set) inputs.push_back({.name = recipe, .set = Set::large});
  for (const char* recipe : product_set) inputs.push_back({.name = recipe, .set = Set::product});
  add_meshes(inputs);
  const auto files = reference::data_files("matrices");
  if (files.empty()) std::cerr << "No real matrices: $QUINTET_DATA/matrices is missing or empty.\n";
  for (const auto& file : files) add_file(inputs, file, Set::real);
  return inputs;
}

/// A diagonal with a dense last row, a dense last column, or as an arrow with both.
HostMatrix bordered(const std::string& recipe) {
  constexpr std::int64_t most_rows = 1 << 28;
  std::istringstream size(recipe.substr(recipe.find(':') + 1));
  std::int64_t rows = 0;
  if (!(size >> rows) || !size.eof() || rows < 1 || rows > most_rows)
    throw ArgumentError("expected a size from 1 to ", most_rows, ", not ", recipe);
  HostMatrix A = {rows, rows};
  for (std::int64_t row = 0; row + 1 < rows; ++row) {
    A.columns.push_back(row);
    if (!recipe.starts_with("dense_row")) A.columns.push_back(rows - 1);
    A.row_offsets.push_back(A.nnz());
  }
  for (std::int64_t col = recipe.starts_with("dense_column") ? rows - 1 : 0; col < rows; ++col)
    A.columns.push_back(col);
  A.row_offsets.push_back(A.nnz());
  A.values = reference::random_values(A.nnz(), false, 1);
  return A;
}

HostMatrix load_input(const Input& input) {
  for (const char* kind : {"arrow:", "dense_row:", "dense_column:"}) {
    if (input.file.empty() && input.name.starts_with(kind)) return bordered(input.name);
  }
  if (input.file.empty()) return generate_matrix(input.name);
  return is_csr_file(input.file) ? load_csr_file(input.file) : load_matrix(input.file);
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
    // Spare cores load the rest of its set meanwhile, but never while anything is timed.
    const unsigned at_once = std::thread::hardware_concurrency() * 3 / 4;
    const std::vector<Input>& inputs = selected_inputs();
    auto next = std::ranges::find(inputs, input.name, &Input::name);
    do {
      loaded[next->name] = std::async(std::launch::async, load_input, *next);
      ++next;
    } while (next != inputs.end() && next->set == input.set && loaded.size() < at_once);
    for (const auto& one : loaded) one.second.wait();
  }
  return loaded.at(input.name).get();
}

}  // namespace quintet::perf
