// Kokkos' patterns on an instance, with 64-bit indices and a label.
//
// A template that more than one source file instantiates must pass a named functor, not a
// KOKKOS_LAMBDA. nvcc keeps a lambda's host code in a table for each file, and once the linker has
// merged the instantiations a call can reach a table that was never filled.
#pragma once

#include <Kokkos_Core.hpp>
#include <optional>

#include "backends/common/host_device.hpp"
#include "runtime/pinned_pool.hpp"

namespace quintet::detail {

/// Keeps a functor in the kernel's arguments. Kokkos may otherwise stage it in constant memory,
/// which waits for an event and so cannot be captured in a graph.
using InArguments = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;

template <class Exec>
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>, InArguments>;
template <class Exec>
using Teams = Kokkos::TeamPolicy<Exec, InArguments>;
template <class Exec>
using Team = typename Teams<Exec>::member_type;

/// The most of `lanes` that a GPU can give each of `rows` rows, in blocks of `block_threads`. HIP
/// counts a launch's teams times their lanes in 32 bits, and Kokkos drops one past that silently.
constexpr int lanes_that_launch(Index rows, int block_threads, int lanes) {
  constexpr Index most = (Index{1} << 32) - 1;
  while (lanes > 1 && ceil_div(rows, block_threads / lanes) * lanes > most) lanes /= 2;
  return lanes;
}

/// In about nanoseconds on one core: what a parallel region costs a host.
inline constexpr Index work_worth_a_region = 1 << 12;

/// Whether the calling thread of a host takes a loop itself. A profiling tool sees every loop.
inline bool runs_in_place(Index count, Index work) {
  return (count == 1 || work < work_worth_a_region) && !Kokkos::Tools::profileLibraryLoaded();
}

/// `work` is that of all the items, where it is known.
template <class Exec, class Body>
void for_each(const Exec& exec, const char* label, Index count, const Body& body,
              [[maybe_unused]] Index work = work_worth_a_region) {
  if constexpr (is_host<Exec>) {
    if (runs_in_place(count, work)) {
      for (Index i = 0; i < count; ++i) body(i);
      return;
    }
  }
  if (count > 0) Kokkos::parallel_for(label, Range<Exec>(exec, 0, count), body);
}

/// For a kernel that mostly waits for memory: leaves a GPU's thread few registers, so that many are
/// resident.
template <class Exec>
using LeanRange =
    Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>, InArguments, Kokkos::LaunchBounds<256, 4>>;

template <class Exec, class Body>
void for_each_waiting(const Exec& exec, const char* label, Index count, const Body& body) {
  if (count > 0) Kokkos::parallel_for(label, LeanRange<Exec>(exec, 0, count), body);
}

/// `Reducer` is Kokkos::Sum, Max, Min or the like. Waits for `exec`.
template <template <class...> class Reducer, class T = Index, class Exec, class Body>
T reduce(const Exec& exec, const char* label, Index count, const Body& body,
         [[maybe_unused]] Index work = work_worth_a_region) {
  T result{};
  if constexpr (is_host<Exec>) {
    if (runs_in_place(count, work)) {
      Reducer<T, Kokkos::HostSpace>(result).init(result);
      for (Index i = 0; i < count; ++i) body(i, result);
      return result;
    }
  }
  Kokkos::parallel_reduce(label, Range<Exec>(exec, 0, count), body,
                          Reducer<T, Kokkos::HostSpace>(result));
  fence(exec, label);
  return result;
}

/// Calls take(i, sum of size_of(j) for j < i) for i from 0 to `count` inclusive, and returns the
/// total. size_of must not read what take writes. Waits for `exec`.
template <class Exec, class SizeOf, class Take>
Index scan(const Exec& exec, const char* label, Index count, const SizeOf& size_of,
           const Take& take) {
  if constexpr (is_host<Exec>) {
    if (runs_in_place(count, 2 * count)) {
      Index total = 0;
      for (Index i = 0; i < count; total += size_of(i++)) take(i, total);
      take(count, total);
      return total;
    }
  }
  // Kokkos would bring the total by a copy, which doubles a GPU's wait.
  const auto slot = PinnedPool<Index, 512>::borrow();
  Index* total = slot.get();
  Kokkos::parallel_scan(
      label, Range<Exec>(exec, 0, count + 1), KOKKOS_LAMBDA(Index i, Index & sum, bool is_final) {
        if (is_final) take(i, sum);
        if (is_final && i == count) *total = sum;
        if (i < count) sum += size_of(i);
      });
  fence(exec, label);
  return *total;
}

struct StoreOffset {
  Index* offsets;

  KOKKOS_FUNCTION void operator()(Index i, Index offset) const { offsets[i] = offset; }
};

/// A scan into offsets[0..count].
template <class Exec, class SizeOf>
Index offsets_from_sizes(const Exec& exec, const char* label, Index count, Index* offsets,
                         const SizeOf& size_of) {
  return scan(exec, label, count, size_of, StoreOffset{offsets});
}

/// The same with no wait, so that the total is only in offsets[count].
template <class Exec, class SizeOf>
void enqueue_offsets(const Exec& exec, const char* label, Index count, Index* offsets,
                     const SizeOf& size_of) {
  if (is_host<Exec> && runs_in_place(count, 2 * count)) {
    offsets_from_sizes(exec, label, count, offsets, size_of);
    return;
  }
  Kokkos::parallel_scan(
      label, Range<Exec>(exec, 0, count + 1), KOKKOS_LAMBDA(Index i, Index & sum, bool is_final) {
        if (is_final) offsets[i] = sum;
        if (i < count) sum += size_of(i);
      });
}

/// Cuts [0, count) into segments, of which one starts at 0 and one wherever starts_at(i). Writes
/// their starts and an end, and returns their number. Waits for `exec`.
template <class Exec, class Integer, class StartsAt>
Index find_segments(const Exec& exec, const char* label, Index count, Integer* starts,
                    const StartsAt& starts_at) {
  return scan(
      exec, label, count, KOKKOS_LAMBDA(Index i) { return i == 0 || starts_at(i) ? 1 : 0; },
      KOKKOS_LAMBDA(Index i, Index segment) {
        if (i == 0 || i == count || starts_at(i)) starts[segment] = static_cast<Integer>(i);
      });
}

template <class T>
struct FillElement {
  T* to;
  T value;

  KOKKOS_FUNCTION void operator()(Index i) const { to[i] = value; }
};

template <class Exec, class T>
void fill(const Exec& exec, const char* label, Index count, T* to, const T& value) {
  for_each(exec, label, count, FillElement<T>{to, value}, count);
}

template <class T>
struct CopyElement {
  const T* from;
  T* to;

  KOKKOS_FUNCTION void operator()(Index i) const { to[i] = from[i]; }
};

template <class Exec, class T>
void copy(const Exec& exec, const char* label, Index count, const T* from, T* to) {
  for_each(exec, label, count, CopyElement<T>{from, to}, count);
}

template <class Holds>
struct LeastThatHolds {
  Holds holds;

  KOKKOS_FUNCTION void operator()(Index i, Index& least) const {
    if (holds(i)) least = min(least, i);
  }
};

/// The least i below `count` for which holds(i). Waits for `exec`.
template <class Exec, class Holds>
std::optional<Index> find_first(const Exec& exec, const char* label, Index count,
                                const Holds& holds) {
  const Index least = reduce<Kokkos::Min>(exec, label, count, LeastThatHolds<Holds>{holds});
  if (least >= count) return std::nullopt;
  return least;
}

}  // namespace quintet::detail
