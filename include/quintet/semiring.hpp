#pragma once

#include <array>
#include <string_view>

namespace quintet {

/// The addition and the multiplication of a product.
enum class Semiring {
  plus_times,  ///< ordinary arithmetic
  min_plus,    ///< for real scalars; a NaN wins over every number
  or_and,      ///< whatever is not zero is true; the results are 0 and 1
  min_second,  ///< as min_plus, but a product is its second factor, such as the entry of x
  max_times,   ///< for real scalars; a NaN wins over every number
  plus_pair,   ///< every product is 1, so that a sum counts them
};

/// Every semiring.
inline constexpr std::array semirings = {Semiring::plus_times, Semiring::min_plus,
                                         Semiring::or_and,     Semiring::min_second,
                                         Semiring::max_times,  Semiring::plus_pair};

/// The enumerator's name.
std::string_view to_string(Semiring semiring);

namespace detail {

/// Throws ArgumentError for a value that is no Semiring, or one that the scalars do not allow.
void require_semiring(Semiring semiring, bool is_complex);

}  // namespace detail

}  // namespace quintet
