#pragma once

#include <string_view>

namespace quintet {

/// The addition and the multiplication of a product.
enum class Semiring {
  plus_times,  ///< ordinary arithmetic
  min_plus,    ///< for real scalars; a NaN wins over every number
  or_and,      ///< whatever is not zero is true; the results are 0 and 1
};

/// The enumerator's name.
std::string_view to_string(Semiring semiring);

}  // namespace quintet
