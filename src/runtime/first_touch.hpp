// Where the pages of a plan go on a host. The system puts a page in the NUMA domain of the thread
// that first writes it, so the threads that will read an array touch it before it is filled.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

#include "backends/common/host_device.hpp"

namespace quintet::detail {

enum class PagePlacement {
  in_shares,    // an equal, consecutive share to each thread, as in a balanced loop
  interleaved,  // in turns, where all threads move through an array together, as in a solve
};

/// Of an array that is read in neither way, and that its readers fill themselves.
enum class UnplacedByte : unsigned char {};

/// For an array that holds nothing yet.
template <class Exec>
void touch_pages(const Exec& exec, PagePlacement placement, void* array, Index bytes) {
  constexpr Index page = 4096;  // or a part of a larger one
  constexpr Index turn = 16 * page;
  const Index threads = exec.concurrency();
  if (threads == 1 || bytes < threads * turn) return;
  auto* const start = static_cast<std::byte*>(array);
  const Index run =
      placement == PagePlacement::interleaved ? turn : round_up(ceil_div(bytes, threads), page);
  Kokkos::parallel_for("quintet::core::first_touch", Kokkos::RangePolicy<Exec>(exec, 0, threads),
                       [=](Index thread) {
                         for (Index first = thread * run; first < bytes; first += threads * run) {
                           const Index end = min(first + run, bytes);
                           for (Index i = first; i < end; i += page) start[i] = std::byte{0};
                         }
                       });
}

}  // namespace quintet::detail
