#include "spmspv/options.hpp"

#include <quintet/error.hpp>

#include "model/option_checks.hpp"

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
  to_string(options.semiring);  // refuses a value that is no Semiring
  require_common(options);
  require_among("tile_width", options.tile_width, std::array{16, 32, 64});
  if (is_complex && options.semiring == Semiring::min_plus) {
    throw ArgumentError("min_plus needs real scalars, since complex numbers have no order");
  }
}

}  // namespace quintet
