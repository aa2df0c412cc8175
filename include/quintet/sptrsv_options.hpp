#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <quintet/tuning.hpp>
#include <quintet/workspace.hpp>
#include <string_view>

namespace quintet {

/// The part of the matrix, as it is stored, that a solve uses. Entries in the other are ignored.
enum class Triangle {
  automatic =
      -1,  ///< upper if the matrix has entries above its diagonal and none below, else lower
  lower,
  upper,
};

enum class Diagonal {
  stored,  ///< every row has a diagonal entry that is not zero
  unit,    ///< taken as ones; stored diagonal entries are ignored
};

enum class SptrsvAlgorithm {
  automatic,       ///< the performance model chooses
  sequential,      ///< plain substitution on one thread, straight from CSR
  two_phase,       ///< Capellini: a thread to a row, which first waits for other warps
  writing_first,   ///< Capellini: a thread to a row, which publishes as soon as it can
  hybrid,          ///< writing_first, with a warp to a row where rows are long
  level_schedule,  ///< a launch for each level, in which no thread waits for another
  level_slices,    ///< rows stored by level, in slices that wait for their dependencies
  level_bands,     ///< bands of consecutive rows, each solved by level on one processor
};

/// Every algorithm that can be forced.
inline constexpr std::array sptrsv_algorithms = {
    SptrsvAlgorithm::sequential, SptrsvAlgorithm::two_phase,      SptrsvAlgorithm::writing_first,
    SptrsvAlgorithm::hybrid,     SptrsvAlgorithm::level_schedule, SptrsvAlgorithm::level_slices,
    SptrsvAlgorithm::level_bands};

std::string_view to_string(Triangle triangle);
std::string_view to_string(Diagonal diagonal);
std::string_view to_string(SptrsvAlgorithm algorithm);

struct SptrsvOptions {
  Triangle triangle = Triangle::automatic;
  Diagonal diagonal = Diagonal::stored;
  SptrsvAlgorithm algorithm = SptrsvAlgorithm::automatic;
  Backend backend = Backend::automatic;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// How many solves a plan's analysis has in which to repay itself.
  std::int64_t expected_calls = 1000;
  /// level_bands' number of bands, from 1 to 65536. With 0 the model chooses.
  int bands = 0;
  /// Whether a plan keeps checksums of the matrix, and throws if it changes with no update.
  bool check_matrix = true;
  /// A plan times the model's best few candidates, and takes the fastest.
  bool autotune = false;
  /// Where a plan looks for a saved choice, and where `autotune` saves its own.
  std::optional<Tuning> tuning = std::nullopt;
};

}  // namespace quintet
