#include "spmspv/options.hpp"

#include <quintet/error.hpp>

#include "model/rank.hpp"

namespace quintet {

std::string_view to_string(Semiring semiring) {
  if (semiring == Semiring::plus_times) return "plus_times";
  if (semiring == Semiring::min_plus) return "min_plus";
  if (semiring == Semiring::or_and) return "or_and";
  throw ArgumentError("there is no Semiring with the value ", static_cast<int>(semiring));
}

std::string_view to_string(SpmspvAlgorithm algorithm) {
  switch (algorithm) {
    case SpmspvAlgorithm::automatic:
      return "automatic";
    case SpmspvAlgorithm::push:
      return "push";
    case SpmspvAlgorithm::pull:
      return "pull";
    case SpmspvAlgorithm::tile_rows:
      return "tile_rows";
    case SpmspvAlgorithm::tile_columns:
      return "tile_columns";
  }
  throw ArgumentError("there is no SpmspvAlgorithm with the value ", static_cast<int>(algorithm));
}

void detail::spmspv::require_valid(const SpmspvOptions& options, bool is_complex) {
  // These refuse a value outside their enumerations.
  to_string(options.semiring);
  to_string(options.algorithm);
  to_string(options.backend);
  model::require_usable(options.profile, options.expected_calls);
  const int width = options.tile_width;
  if (width != 0 && width != 16 && width != 32 && width != 64) {
    throw ArgumentError("tile_width is ", width, ", but must be 16, 32, 64, or 0 for any");
  }
  if (is_complex && options.semiring == Semiring::min_plus) {
    throw ArgumentError("min_plus needs real scalars, since complex numbers have no order");
  }
}

}  // namespace quintet
