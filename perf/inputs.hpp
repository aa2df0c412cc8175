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
inline constexpr std::array multigrid_set = {"mesh_rcm", "grid3d7:200", "G3_circuit"};

/// Which operations an input is for. One that $QUINTET_INPUTS lists is for all.
enum class Set { listed, large, product, mesh, real };

struct Input {
  std::string name;                 // a generator's recipe, or a file's name without its type
  std::filesystem::path file = {};  // empty for a generator
  Set set = Set::listed;

  bool is_stencil() const {
    return file.empty() && (name.starts_with("grid") || name.starts_with("fem"));
  }

  /// The file X.P.csr beside X.csr, or an empty path.
  std::filesystem::path prolongator() const {
    const auto beside = file.parent_path() / (name + ".P.csr");
    return !file.empty() && std::filesystem::exists(beside) ? beside : std::filesystem::path();
  }
};

/// The comma-separated recipes and files in $QUINTET_INPUTS. Without that variable, the large set,
/// the product set, the mesh set in $QUINTET_DATA/meshes and the files in $QUINTET_DATA/matrices.
/// Beside the library's recipes there is arrow:N, a diagonal of N rows with a dense last row and
/// column.
const std::vector<Input>& selected_inputs();

/// Of a selected input. It lasts until another is asked for.
const HostMatrix& matrix_of(const Input& input);

}  // namespace quintet::perf
