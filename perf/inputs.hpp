#pragma once

#include <array>
#include <filesystem>
#include <quintet/host_io.hpp>
#include <string>
#include <vector>

namespace quintet::perf {

inline constexpr std::array large_set = {"grid2d5:3000", "grid3d7:200", "grid3d27:128",
                                         "fem3dof:64",   "rmat:21:16",  "uniform:22:8"};
inline constexpr std::array product_set = {"grid2d5:2000", "grid3d7:128", "grid3d27:80",
                                           "fem3dof:32",   "rmat:16:8",   "uniform:20:8"};

/// The large set is for all but SpGEMM, and the product set for it alone.
enum class Use { all, vectors, spgemm };

struct Input {
  std::string name;                 // a generator's recipe, or a file's name up to ".mtx" or ".tar"
  std::filesystem::path file = {};  // empty for a generator
  Use use = Use::all;

  bool is_stencil() const {
    return file.empty() && (name.starts_with("grid") || name.starts_with("fem"));
  }
};

/// The comma-separated recipes and files in $QUINTET_INPUTS. Without that variable, the large set,
/// the product set and the files in $QUINTET_DATA/matrices.
const std::vector<Input>& selected_inputs();

/// Of a selected input. It lasts until another is asked for.
const HostMatrix& matrix_of(const Input& input);

}  // namespace quintet::perf
