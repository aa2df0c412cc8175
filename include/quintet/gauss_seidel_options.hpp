// The options of Gauss-Seidel sweeps.
#pragma once

#include <quintet/sptrsv_options.hpp>

namespace quintet {

/// The order in which a sweep visits the rows.
enum class Sweep {
  forward,    ///< from the first row to the last
  backward,   ///< from the last row to the first
  symmetric,  ///< forward, and then backward
};

/// The enumerator's name. Throws ArgumentError for a value outside the enumeration.
std::string_view to_string(Sweep sweep);

/// The options of `GaussSeidelPlan`.
struct GaussSeidelOptions {
  /// Forces the algorithm of both triangular solves.
  SptrsvAlgorithm algorithm = SptrsvAlgorithm::automatic;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where the temporaries of analysis come from. Without one, they are allocated and freed.
  std::optional<Workspace> workspace = std::nullopt;
  /// The number of sweeps over which the analysis must pay for itself.
  std::int64_t expected_calls = 1000;
  /// level_bands' number of bands, from 1 to 65536. With 0 the model chooses.
  int bands = 0;
  /// Whether the plan keeps checksums of the matrix, and throws if it changes with no update.
  bool check_matrix = true;
  /// Whether the model's best few candidates for each solve are timed.
  bool autotune = false;
  /// Where the plan looks for saved choices, and where `autotune` saves its own.
  std::optional<Tuning> tuning = std::nullopt;
};

}  // namespace quintet
