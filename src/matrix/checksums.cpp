#include "matrix/checksums.hpp"

#include <array>
#include <cstring>

#include "instances.hpp"
#include "runtime/launch.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/common/checksums.hpp"
#endif

namespace quintet::detail {
namespace {

constexpr const char* checksums_label = "quintet::core::checksums";

/// The weights of elements of `Words` words, in the order in which the words lie in memory.
template <int Words, int FirstPlane>
constexpr auto weight_table = [] {
  std::array<std::uint32_t, std::size_t{Words}* checksum_chunk> weights = {};
  for (int i = 0; i < Words * checksum_chunk; ++i) {
    weights[i] = checksum_weight(FirstPlane + i % Words, i / Words);
  }
  return weights;
}();

template <int FirstPlane>
const std::uint32_t* weights_for(int words) {
  if (words == 1) return weight_table<1, FirstPlane>.data();
  return words == 2 ? weight_table<2, FirstPlane>.data() : weight_table<4, FirstPlane>.data();
}

/// The compiler vectorises this loop.
std::uint64_t weighted_sum(const std::uint32_t* words, const std::uint32_t* weights, int count) {
  std::uint64_t sum = 0;
  for (int i = 0; i < count; ++i) {
    std::uint32_t word = 0;
    std::memcpy(&word, words + i, sizeof(word));  // as the memory has another type
    sum += std::uint64_t{word} * weights[i];
  }
  return sum;
}

template <int FirstPlane>
std::uint64_t hash_chunk(const std::uint32_t* array, Index length, int words, Index chunk) {
  const int count = chunk_length(length, chunk) * words;
  if (count == 0) return 0;
  return weighted_sum(array + chunk * checksum_chunk * words, weights_for<FirstPlane>(words),
                      count);
}

std::uint64_t hash_used_values(const MatrixWords& A, Index chunk) {
  if (A.used == UsedEntries::all)
    return hash_chunk<0>(A.values, A.value_count, A.value_words, chunk);
  const int words = A.value_words;
  const int length = chunk_length(A.entries, chunk);
  std::array<std::uint32_t, std::size_t{checksum_planes} * checksum_chunk> masked;
  if (length == 0) return 0;
  std::memcpy(masked.data(), weights_for<0>(words), sizeof(masked[0]) * length * words);
  for (int i = 0; i < length; ++i) {
    if (A.uses(chunk * checksum_chunk + i)) continue;
    for (int word = 0; word < words; ++word) masked[i * words + word] = 0;
  }
  return weighted_sum(A.values + chunk * checksum_chunk * words, masked.data(), length * words);
}

void checksum_on_host(const ChecksumJobs& jobs, Index i) {
  const ChecksumJob& job = jobs.locate(i);
  const MatrixWords& A = job.matrix;
  const Index chunk = job.chunk(static_cast<int>(i));
  const std::uint64_t pattern =
      hash_chunk<0>(A.columns, A.entries, A.column_words, chunk) +
      hash_chunk<offset_planes>(A.offsets, A.offset_count(), A.offset_words, chunk);
  job.finish(chunk, join_hashes(pattern, hash_used_values(A, chunk)));
}

/// A team's thread to each chunk, with its vector lanes.
struct ChecksumsByLanes {
  ChecksumJobs jobs;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    Index i = Index{team.league_rank()} * team.team_size() + team.team_rank();
    const ChecksumJob& job = jobs.locate(i);
    if (i >= job.count) return;
    const Index chunk = job.chunk(static_cast<int>(i));
    std::uint64_t sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, checksum_lanes),
        [&](int lane, std::uint64_t& own) { own += lane_checksum<true>(job.matrix, chunk, lane); },
        sum);
    Kokkos::single(Kokkos::PerThread(team), [&] { job.finish(chunk, sum); });
  }
};

template <class Exec>
struct GenericChecksums {
  static void run(const Exec& exec, const ChecksumJobs& jobs) {
    const Index count = jobs.count();
    if constexpr (is_host<Exec>) {
      constexpr Index worth_threads = 64;
      const auto take = [&](Index i) { checksum_on_host(jobs, i); };
      if (count > worth_threads) {
        for_each(exec, checksums_label, count, take);
        return fence(exec, checksums_label);
      }
      for (Index i = 0; i < count; ++i) take(i);
    } else {
      constexpr int team_chunks = 4;
      Kokkos::parallel_for(checksums_label,
                           Teams<Exec>(exec, static_cast<int>(ceil_div(count, team_chunks)),
                                       team_chunks, checksum_lanes),
                           ChecksumsByLanes{jobs});
    }
  }
};

template <class Exec>
struct TunedChecksums;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedChecksums<Kokkos::Cuda> {
  static void run(const Kokkos::Cuda& exec, const ChecksumJobs& jobs) {
    run_cuda(exec, checksums_label,
             [&](cudaStream_t stream) { return cuda_backend::run_checksums(stream, jobs); });
  }
};
#endif

}  // namespace

template <class Exec>
std::shared_ptr<std::uint64_t[]> allocate_checksums([[maybe_unused]] const Exec& exec,
                                                    Index count) {
  if constexpr (is_host<Exec>) {
    return std::make_unique_for_overwrite<std::uint64_t[]>(static_cast<std::size_t>(count));
  } else {
    using View = Kokkos::View<std::uint64_t*, typename Exec::memory_space>;
    const auto view = std::make_shared<View>(allocate_view<View>(exec, checksums_label, count));
    return {view, view->data()};
  }
}

template <class Exec>
void run_checksums(const Exec& exec, Backend backend, const ChecksumJobs& jobs) {
  if (jobs.count() == 0) return;
  with_backend<Exec, TunedChecksums, GenericChecksums>(
      backend, [&](auto kernels) { kernels.run(exec, jobs); });
}

#define QUINTET_INSTANTIATE(Exec)                                                   \
  template std::shared_ptr<std::uint64_t[]> allocate_checksums(const Exec&, Index); \
  template void run_checksums(const Exec&, Backend, const ChecksumJobs&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
