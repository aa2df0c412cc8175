// Numbers as binary files store them.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace quintet::detail::io {

enum class NumberKind { signed_integer, unsigned_integer, real };

struct NumberType {
  NumberKind kind;
  int bytes;
  std::endian order = std::endian::little;

  /// Whether decode knows it.
  bool is_known() const {
    return bytes == 8 || bytes == 4 || bytes == 2 || (bytes == 1 && kind != NumberKind::real);
  }

  /// The number that starts at `data`.
  double decode(const char* data) const {
    std::uint64_t bits = 0;
    for (int b = 0; b < bytes; ++b) {
      const int at = order == std::endian::big ? b : bytes - 1 - b;
      bits = bits << 8 | static_cast<unsigned char>(data[at]);
    }
    if (kind == NumberKind::unsigned_integer) return static_cast<double>(bits);
    if (kind == NumberKind::signed_integer) {
      const int unused = 64 - 8 * bytes;
      return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    }
    if (bytes == 8) return std::bit_cast<double>(bits);
    return bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : float16(bits);
  }

 private:
  static double float16(std::uint64_t bits) {
    const auto exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<double>(bits & 1023);
    const double sign = bits >> 15 == 0 ? 1 : -1;
    if (exponent == 0) return sign * std::ldexp(fraction, -24);
    if (exponent < 31) return sign * std::ldexp(1024 + fraction, exponent - 25);
    return fraction == 0 ? sign * HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  }
};

inline constexpr NumberType little_float32 = {NumberKind::real, 4};
inline constexpr NumberType little_float64 = {NumberKind::real, 8};
inline constexpr NumberType little_uint32 = {NumberKind::unsigned_integer, 4};

}  // namespace quintet::detail::io
