#pragma once

#include <filesystem>
#include <quintet/host_io.hpp>
#include <string>
#include <vector>

namespace quintet::perf {

struct Input {
  std::string name;                 // a generator's recipe, or a file's name up to ".mtx"
  std::filesystem::path file = {};  // empty for a generator
  bool is_for_vectors = true;
  bool is_for_spgemm = true;

  HostMatrix load() const;
  bool is_stencil() const {
    return file.empty() && (name.starts_with("grid") || name.starts_with("fem"));
  }
};

/// The comma-separated recipes and files in $QUINTET_INPUTS. Without that variable, the large set,
/// the product set and the files in $QUINTET_DATA/matrices.
std::vector<Input> selected_inputs();

}  // namespace quintet::perf
