// The ceiling for every memory-bound kernel.
#include "harness.hpp"

namespace quintet::perf {

void add_copy_benchmark() {
  add_benchmark("copy/1GiB/device", [] {
    constexpr std::size_t bytes = std::size_t{1} << 30;
    const Exec exec;
    const Kokkos::View<double*> from("from", bytes / sizeof(double));
    const Kokkos::View<double*> to("to", from.size());
    Kokkos::deep_copy(exec, from, 0.3);
    facts().floor_bytes = 2 * bytes;
    return time_calls([=] { Kokkos::deep_copy(exec, to, from); });
  });
}

}  // namespace quintet::perf
