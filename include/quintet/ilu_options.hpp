// The options of the incomplete factorisations.
#pragma once

#include <quintet/sptrsv_options.hpp>

namespace quintet {

/// Which incomplete factorisation with no fill is computed.
enum class Factorization {
  ilu0,  ///< A ~ L U, in A's pattern
  /// A ~ L D L^H for a Hermitian A, of which one triangle is read: the lower, unless A has entries
  /// only in the upper. Every pivot must be positive.
  ic0,
};

/// The enumerator's name. Throws ArgumentError for a value outside the enumeration.
std::string_view to_string(Factorization factorization);

/// The options of `IluPlan`.
struct IluOptions {
  /// ILU(0) or IC(0).
  Factorization factorization = Factorization::ilu0;
  /// Added to each diagonal entry: the factors are those of A + shift * I.
  double shift = 0;
  /// With `float32`, `apply` reads factors that are rounded to single precision.
  Storage storage = Storage::exact;
  /// Forces the algorithm of both triangular solves.
  SptrsvAlgorithm algorithm = SptrsvAlgorithm::automatic;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where the temporaries of analysis come from. Without one, they are allocated and freed.
  std::optional<Workspace> workspace = std::nullopt;
  /// The number of calls of `apply` over which the analysis must pay for itself.
  std::int64_t expected_calls = 1000;
  /// level_bands' number of bands, from 1 to 65536. With 0 the model chooses.
  int bands = 0;
  /// Whether `update_values` compares the pattern with checksums of the first.
  bool check_matrix = true;
  /// Whether the model's best few candidates for each solve are timed.
  bool autotune = false;
  /// Where the plan looks for saved choices, and where `autotune` saves its own.
  std::optional<Tuning> tuning = std::nullopt;
};

}  // namespace quintet
