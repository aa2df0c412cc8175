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

enum class SpmspvAlgorithm {
  automatic,     ///< the performance model chooses, on each call
  push,          ///< scatters the columns that x names, with their entries shared out evenly
  pull,          ///< reads every row, and looks up which of its columns x has
  tile_rows,     ///< reads the rows of tiles, and passes over tiles that meet nothing of x
  tile_columns,  ///< scatters the columns of tiles that meet something of x
};

/// Every algorithm that can be forced.
inline constexpr std::array spmspv_algorithms = {SpmspvAlgorithm::push, SpmspvAlgorithm::pull,
                                                 SpmspvAlgorithm::tile_rows,
                                                 SpmspvAlgorithm::tile_columns};

std::string_view to_string(SpmspvAlgorithm algorithm);

struct SpmspvOptions {
  Semiring semiring = Semiring::plus_times;
  SpmspvAlgorithm algorithm = SpmspvAlgorithm::automatic;
  Backend backend = Backend::automatic;
  /// Gives the same bits on every run and with every algorithm, at the price of a second pass.
  bool deterministic = false;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// How many products a plan's conversions have in which to repay themselves.
  std::int64_t expected_calls = 1000;
  /// 16, 32 or 64. With 0 the model chooses.
  int tile_width = 0;
  /// Whether a plan keeps checksums of the matrix, and throws if it changes with no update.
  bool check_matrix = true;
  /// A plan times the model's best few candidates, and takes the fastest.
  bool autotune = false;
  /// Where a plan looks for a saved choice, and where `autotune` saves its own.
  std::optional<Tuning> tuning = std::nullopt;
};

}  // namespace quintet
