#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <quintet/semiring.hpp>
#include <quintet/tuning.hpp>
#include <quintet/workspace.hpp>
#include <string_view>

namespace quintet {

/// How a product with a sparse vector is computed.
enum class SpmspvAlgorithm {
  automatic,     ///< push for a sparse x and pull for a dense one, by x's size in each call
  push,          ///< scatters the columns that x names, with their entries shared out evenly
  pull,          ///< reads every row, and looks up which of its columns x has
  tile_rows,     ///< reads the rows of tiles, and passes over tiles that meet nothing of x
  tile_columns,  ///< scatters the columns of tiles that meet something of x
};

/// Every algorithm that can be forced.
inline constexpr std::array spmspv_algorithms = {SpmspvAlgorithm::push, SpmspvAlgorithm::pull,
                                                 SpmspvAlgorithm::tile_rows,
                                                 SpmspvAlgorithm::tile_columns};

/// The enumerator's name, as reports, flags and tunings spell it.
std::string_view to_string(SpmspvAlgorithm algorithm);

/// The options of `spmspv` and `SpmspvPlan`.
struct SpmspvOptions {
  /// The addition and the multiplication.
  Semiring semiring = Semiring::plus_times;
  /// Forces one algorithm for every x.
  SpmspvAlgorithm algorithm = SpmspvAlgorithm::automatic;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Gives the same bits on every run and with every algorithm, at the price of a second pass.
  bool deterministic = false;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// How many products a plan's conversions have in which to repay themselves.
  std::int64_t expected_calls = 1000;
  /// Of the tile algorithms: 16, 32 or 64. With 0 the model chooses.
  int tile_width = 0;
  /// Whether a plan keeps checksums of the matrix, and throws if it changes with no update.
  bool check_matrix = true;
  /// A plan times its best few candidates at several densities of x, tiles included, and takes the
  /// fastest for a sparse x and for a dense one.
  bool autotune = false;
  /// Where a plan looks for a saved choice, and where `autotune` saves its own.
  std::optional<Tuning> tuning = std::nullopt;
};

}  // namespace quintet
