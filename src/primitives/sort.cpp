#include "primitives/sort.hpp"

#include <utility>

#include "instances.hpp"
#include "runtime/launch.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/common/sort.hpp"
#endif

namespace quintet::detail {
namespace {

/// A radix sort, lowest digit first, in which each thread counts and then moves one chunk.
template <class Exec>
struct GenericSort {
  static const std::uint64_t* sort(Context<Exec>& context, const SortKeys& format,
                                   std::uint64_t* keys, std::uint64_t* spare, Index count) {
    const Exec& exec = context.exec;
    // A GPU needs many short chunks, and has little fast memory for each one's counters.
    constexpr int digit_bits = is_host<Exec> ? 8 : 4;
    constexpr int digits = 1 << digit_bits;
    // Chunks of several keys a digit keep the counters smaller than the keys.
    const Index chunks = min(Index{exec.concurrency()}, ceil_div(count, 4 * digits));
    const Index chunk_keys = ceil_div(count, chunks);
    auto* counts = context.template temporary<Index>(digits * chunks);  // a digit's lie together
    auto* starts = context.template temporary<Index>(digits * chunks + 1);

    for (int shift = format.index_bits(); shift < format.key_bits(); shift += digit_bits) {
      for_each(
          exec, "quintet::core::sort_count", chunks, KOKKOS_LAMBDA(Index chunk) {
            Index own[digits] = {};
            for (Index i = chunk * chunk_keys; i < min(count, (chunk + 1) * chunk_keys); ++i) {
              ++own[keys[i] >> shift & (digits - 1)];
            }
            for (int digit = 0; digit < digits; ++digit)
              counts[digit * chunks + chunk] = own[digit];
          });
      offsets_from_sizes(
          exec, "quintet::core::sort_scan", digits * chunks, starts,
          KOKKOS_LAMBDA(Index i) { return counts[i]; });
      for_each(
          exec, "quintet::core::sort_move", chunks, KOKKOS_LAMBDA(Index chunk) {
            Index next[digits];
            for (int digit = 0; digit < digits; ++digit)
              next[digit] = starts[digit * chunks + chunk];
            for (Index i = chunk * chunk_keys; i < min(count, (chunk + 1) * chunk_keys); ++i) {
              spare[next[keys[i] >> shift & (digits - 1)]++] = keys[i];
            }
          });
      std::swap(keys, spare);
    }
    return keys;
  }
};

template <class Exec>
struct TunedSort;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedSort<Kokkos::Cuda> {
  static const std::uint64_t* sort(Context<Kokkos::Cuda>& context, const SortKeys& format,
                                   std::uint64_t* keys, std::uint64_t* spare, Index count) {
    run_cuda(context.exec, "quintet::core::sort", [&](cudaStream_t stream) {
      std::size_t bytes = 0;
      const auto enqueue = [&](void* scratch) {
        return cuda_backend::sort_keys(stream, scratch, bytes, keys, spare, count,
                                       format.index_bits(), format.key_bits());
      };
      check_cuda(enqueue(nullptr), "the sizing of a sort");
      return enqueue(context.temporary<std::byte>(static_cast<Index>(bytes)));
    });
    return keys;
  }
};
#endif

}  // namespace

template <class Exec>
const std::uint64_t* radix_sort(Context<Exec>& context, const SortKeys& format, std::uint64_t* keys,
                                Index count) {
  if (count == 0) return keys;
  auto* spare = context.template temporary<std::uint64_t>(count);
  return with_backend<Exec, TunedSort, GenericSort>(context.backend, [&](auto kernels) {
    return kernels.sort(context, format, keys, spare, count);
  });
}

#define QUINTET_INSTANTIATE(Exec) \
  template const std::uint64_t* radix_sort(Context<Exec>&, const SortKeys&, std::uint64_t*, Index);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
