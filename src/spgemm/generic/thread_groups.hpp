// The generic thread groups: one thread, or a Kokkos team.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>

#include "backends/common/spgemm/bitonic.hpp"
#include "backends/common/spgemm/job.hpp"
#include "primitives/atomics.hpp"

namespace quintet::detail::spgemm::generic {

struct SingleThread {
  using Loads = PlainLoads;
  static constexpr bool is_single_thread = true;
  static constexpr int size = 1;
  static constexpr int rank = 0;

  static QUINTET_FUNCTION SingleThread subwarp() { return {}; }
  static QUINTET_FUNCTION void sync() {}
  static QUINTET_FUNCTION bool any(bool flag) { return flag; }

  template <class T, class Sum>
  static QUINTET_FUNCTION Sum scan(T value, Sum& total) {
    total = value;
    return 0;
  }

  template <class T>
  static QUINTET_FUNCTION T least(T value) {
    return value;
  }

  template <class T>
  static QUINTET_FUNCTION T sum(T value) {
    return value;
  }

  /// Only a host thread sorts alone.
  template <class Key>
  static QUINTET_FUNCTION void sort([[maybe_unused]] Key* keys, [[maybe_unused]] int count) {
#ifndef QUINTET_DEVICE_PASS
    std::sort(keys, keys + count);
#endif
  }

  template <class Ordinal>
  static QUINTET_FUNCTION Ordinal claim(Ordinal& slot, Ordinal vacant, Ordinal key) {
    const Ordinal held = slot;
    slot = held == vacant ? key : held;
    return held;
  }

  static QUINTET_FUNCTION void set_bits(std::uint32_t& word, std::uint32_t bits) { word |= bits; }

  template <class Scalar>
  static QUINTET_FUNCTION void add(Scalar& total, Scalar value) {
    total += value;
  }
};

/// Its size is a power of two.
template <class Member>
struct TeamGroup {
  using Loads = PlainLoads;
  static constexpr bool is_single_thread = false;

  const Member& team;
  int size = team.team_size();
  int rank = team.team_rank();

  static QUINTET_FUNCTION SingleThread subwarp() { return {}; }
  QUINTET_FUNCTION void sync() const { team.team_barrier(); }
  static QUINTET_FUNCTION bool any(bool flag) { return flag; }

  template <class T, class Sum>
  QUINTET_FUNCTION Sum scan(T value, Sum& total) const {
    const Sum before = team.team_scan(static_cast<Sum>(value));
    total = before + value;
    team.team_broadcast(total, size - 1);
    return before;
  }

  template <class T>
  QUINTET_FUNCTION T least(T value) const {
    team.team_reduce(Kokkos::Min<T>(value));
    return value;
  }

  template <class T>
  QUINTET_FUNCTION T sum(T value) const {
    team.team_reduce(Kokkos::Sum<T>(value));
    return value;
  }

  template <class Key>
  QUINTET_FUNCTION void sort(Key* keys, int count) const {
    for (std::uint32_t half = 1; half < static_cast<std::uint32_t>(count); half *= 2) {
      merge_halves(*this, keys, count, 2 * half, 1);
    }
  }

  template <class Ordinal>
  static QUINTET_FUNCTION Ordinal claim(Ordinal& slot, Ordinal vacant, Ordinal key) {
    return Kokkos::atomic_compare_exchange(&slot, vacant, key);
  }

  static QUINTET_FUNCTION void set_bits(std::uint32_t& word, std::uint32_t bits) {
    if ((*static_cast<volatile std::uint32_t*>(&word) & bits) == 0) Kokkos::atomic_or(&word, bits);
  }

  template <class Scalar>
  static QUINTET_FUNCTION void add(Scalar& total, Scalar value) {
    add_atomically(total, value);
  }
};

}  // namespace quintet::detail::spgemm::generic
