// The ceiling for every memory-bound kernel.
#include "harness.hpp"

namespace quintet::perf {

void add_copy_benchmark() {
  add_benchmark("copy/1GiB/device", [](benchmark::State& state) {
    constexpr std::size_t bytes = std::size_t{1} << 30;
    const Exec exec;
    const Kokkos::View<double*> from("from", bytes / sizeof(double));
    const Kokkos::View<double*> to("to", from.size());
    Kokkos::deep_copy(exec, from, 0.3);
    const double seconds = time_calls(state, [&] { Kokkos::deep_copy(exec, to, from); });
    state.counters["read_and_written_GB/s"] = 2e-9 * bytes / seconds;
    return seconds;
  });
}

}  // namespace quintet::perf
