#include "sptrsv/options.hpp"

#include <quintet/error.hpp>

#include "model/option_checks.hpp"

namespace quintet {

std::string_view to_string(Triangle triangle) {
  if (triangle == Triangle::automatic) return "automatic";
  if (triangle == Triangle::lower) return "lower";
  if (triangle == Triangle::upper) return "upper";
  throw ArgumentError("there is no Triangle with the value ", static_cast<int>(triangle));
}

std::string_view to_string(Diagonal diagonal) {
  if (diagonal == Diagonal::stored) return "stored";
  if (diagonal == Diagonal::unit) return "unit";
  throw ArgumentError("there is no Diagonal with the value ", static_cast<int>(diagonal));
}

std::string_view to_string(SptrsvAlgorithm algorithm) {
  switch (algorithm) {
    case SptrsvAlgorithm::automatic:
      return "automatic";
    case SptrsvAlgorithm::sequential:
      return "sequential";
    case SptrsvAlgorithm::two_phase:
      return "two_phase";
    case SptrsvAlgorithm::writing_first:
      return "writing_first";
    case SptrsvAlgorithm::hybrid:
      return "hybrid";
    case SptrsvAlgorithm::level_schedule:
      return "level_schedule";
    case SptrsvAlgorithm::level_slices:
      return "level_slices";
    case SptrsvAlgorithm::level_bands:
      return "level_bands";
  }
  throw ArgumentError("there is no SptrsvAlgorithm with the value ", static_cast<int>(algorithm));
}

void detail::sptrsv::require_valid(const SptrsvOptions& options, Index rows, Index cols) {
  constexpr int most_bands = 1 << 16;
  // These refuse a value outside their enumerations.
  to_string(options.triangle);
  to_string(options.diagonal);
  require_common(options);
  require_within("bands", options.bands, most_bands);
  if (rows != cols) {
    throw ShapeError("a triangular solve needs a square matrix, but this one is ", rows, " x ",
                     cols);
  }
}

}  // namespace quintet
