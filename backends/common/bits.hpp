// <bit>, for code that also runs on a GPU.
#pragma once

#include <cstdint>

#include "backends/common/host_device.hpp"

namespace quintet::detail {

QUINTET_FUNCTION int popcount(std::uint32_t word) {
#if defined(__CUDA_ARCH__)
  return static_cast<int>(__popc(word));
#elif defined(QUINTET_DEVICE_PASS) || defined(__POPCNT__) || !defined(__x86_64__)
  return __builtin_popcount(word);
#else
  // Baseline x86-64 has no such instruction, and the builtin would be a call.
  word -= word >> 1 & 0x55555555U;
  word = (word & 0x33333333U) + (word >> 2 & 0x33333333U);
  return static_cast<int>(((word + (word >> 4)) & 0x0f0f0f0fU) * 0x01010101U >> 24);
#endif
}

/// The position of the lowest bit that is set, in a word that has one.
QUINTET_FUNCTION int countr_zero(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return static_cast<int>(__ffs(static_cast<int>(word))) - 1;
#else
  return __builtin_ctz(word);
#endif
}

QUINTET_FUNCTION int countr_zero_64(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return static_cast<int>(__ffsll(static_cast<long long>(word))) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

/// A bitmap has a bit for each index, in words of this many.
inline constexpr int word_bits = 32;

QUINTET_FUNCTION Index words_for(Index bits) { return ceil_div(bits, word_bits); }
QUINTET_FUNCTION Index word_of(Index i) { return i >> 5; }
QUINTET_FUNCTION std::uint32_t bit_of(Index i) { return 1U << (i & (word_bits - 1)); }

/// The least b for which 2^b is at least `count`.
QUINTET_FUNCTION int bits_for(Index count) {
  if (count <= 1) return 0;
#ifdef __CUDA_ARCH__
  return 64 - static_cast<int>(__clzll(count - 1));
#else
  return 64 - __builtin_clzll(static_cast<std::uint64_t>(count - 1));
#endif
}

QUINTET_FUNCTION Index power_of_two_from(Index count) { return Index{1} << bits_for(count); }

}  // namespace quintet::detail
