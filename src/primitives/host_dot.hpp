// A sparse row times a contiguous vector, on a CPU. Loads limit it, so it takes values and columns
// two at a time.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "backends/common/double_pair.hpp"
#include "backends/common/prefetch.hpp"

namespace quintet::detail {

/// The types for which there is a host_dot.
template <class Scalar>
concept HasHostDot = std::is_same_v<Scalar, double>;

template <class Stored, class Ordinal>
inline DoublePair two_products(const Ordinal* columns, const Stored* values, const double* x) {
  const DoublePair factors = {static_cast<double>(values[0]), static_cast<double>(values[1])};
  if constexpr (sizeof(Ordinal) == sizeof(std::uint32_t) &&
                std::endian::native == std::endian::little) {
    std::uint64_t both = 0;
    std::memcpy(&both, columns, sizeof both);
    return factors * DoublePair{x[static_cast<std::uint32_t>(both)], x[both >> 32]};
  } else {
    return factors * DoublePair{x[columns[0]], x[columns[1]]};
  }
}

/// Of entries [k, end), in a matrix whose rows are taken in order.
template <class Stored, class Ordinal>
inline double host_dot(const Ordinal* columns, const Stored* values, Index k, Index end,
                       const double* x) {
  DoublePair even = {0, 0};
  DoublePair odd = {0, 0};
  const auto add_four = [&] {
    even += two_products(columns + k, values + k, x);
    odd += two_products(columns + k + 2, values + k + 2, x);
    k += 4;
  };
  prefetch_stream(values + k);
  prefetch_stream(columns + k);
  while (k + 8 <= end) {
    add_four();
    add_four();
    prefetch_stream(values + k);
  }
  if (k + 4 <= end) add_four();
  if (k + 2 <= end) {
    even += two_products(columns + k, values + k, x);
    k += 2;
  }
  even += odd;
  const double sum = even[0] + even[1];
  return k < end ? sum + values[k] * x[columns[k]] : sum;
}

}  // namespace quintet::detail
