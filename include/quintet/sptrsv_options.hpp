// The options of the sparse triangular solve.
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
  /// upper if the matrix has entries above its diagonal and none below, and otherwise lower
  automatic = -1,
  lower,  ///< the entries on and below the diagonal
  upper,  ///< the entries on and above the diagonal
};

/// What a solve takes as the triangle's diagonal.
enum class Diagonal {
  stored,  ///< every row has a diagonal entry that is not zero
  unit,    ///< taken as ones; stored diagonal entries are ignored
};

/// How a triangle is solved. Those named level_* find its level sets and hold a copy of it.
enum class SptrsvAlgorithm {
  automatic,       ///< the performance model chooses
  sequential,      ///< substitution on one thread, from CSR or on a CPU from a packed copy
  two_phase,       ///< Capellini: a thread to a row, which first waits for other warps
  writing_first,   ///< Capellini: a thread to a row, which publishes as soon as it can
  hybrid,          ///< writing_first, with a warp to a row where rows are long
  level_schedule,  ///< a launch for each level set, in which no thread waits for another
  level_slices,    ///< sync-free, on slices of rows that are sorted by level
  level_bands,     ///< bands of consecutive rows, each solved by level on one processor
};

/// Every algorithm that can be forced.
inline constexpr std::array sptrsv_algorithms = {
    SptrsvAlgorithm::sequential, SptrsvAlgorithm::two_phase,      SptrsvAlgorithm::writing_first,
    SptrsvAlgorithm::hybrid,     SptrsvAlgorithm::level_schedule, SptrsvAlgorithm::level_slices,
    SptrsvAlgorithm::level_bands};

/// The enumerator's name. Throws ArgumentError for a value outside the enumeration.
std::string_view to_string(Triangle triangle);
/// The enumerator's name. Throws ArgumentError for a value outside the enumeration.
std::string_view to_string(Diagonal diagonal);
/// The enumerator's name. Throws ArgumentError for a value outside the enumeration.
std::string_view to_string(SptrsvAlgorithm algorithm);

/// The options of `sptrsv` and `SptrsvPlan`.
struct SptrsvOptions {
  /// The triangle of A as it is stored, before any transposition.
  Triangle triangle = Triangle::automatic;
  /// Whether the diagonal is stored, or taken as ones.
  Diagonal diagonal = Diagonal::stored;
  /// Forces an algorithm.
  SptrsvAlgorithm algorithm = SptrsvAlgorithm::automatic;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// The number of solves over which a plan's analysis must pay for itself.
  std::int64_t expected_calls = 1000;
  /// level_bands' number of bands, from 1 to 65536. With 0 the model chooses.
  int bands = 0;
  /// Whether a plan keeps checksums of the matrix, and throws if it changes with no update.
  bool check_matrix = true;
  /// Whether a plan times the model's best few candidates. A one-shot call times nothing.
  bool autotune = false;
  /// Where a plan looks for a saved choice, and where `autotune` saves its own.
  std::optional<Tuning> tuning = std::nullopt;
  /// With `float32` the solve reads a copy of the values that is rounded to single precision.
  Storage storage = Storage::exact;
};

}  // namespace quintet
