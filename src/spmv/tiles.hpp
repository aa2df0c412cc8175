// What the generic kernels of merge path and COO share: a tile's products in a team's scratch
// memory, and the kernel that adds the tiles' carry-outs to y.
#pragma once

#include "backends/common/spmv/gpu_loops.hpp"
#include "primitives/parallel.hpp"
#include "spmv/format.hpp"

namespace quintet::detail::spmv {

/// A team loads the products side by side and sums them in fixed chunks. Any range is then a few
/// chunks and two short ends, so no thread has a long loop, whatever the width of a warp.
template <class Scalar>
class StagedProducts {
 public:
  /// For tiles of up to entries_in_flight entries a thread.
  template <class Exec>
  static Blocks<Exec> policy(const Exec& exec, Index tiles, int team_size) {
    return Blocks<Exec>(exec, static_cast<int>(tiles), team_size)
        .set_scratch_size(0, Kokkos::PerTeam(bytes(team_size) + alignof(Scalar)));
  }

  /// Every thread of the team takes part.
  template <class Member, class Ordinal>
  KOKKOS_INLINE_FUNCTION StagedProducts(const Member& team, const Ordinal* columns,
                                        const StoredValues& values, Index start, int count,
                                        const Operands<Scalar>& io)
      : products_(static_cast<Scalar*>(
            team.team_scratch(0).get_shmem_aligned(bytes(team.team_size()), alignof(Scalar)))),
        chunk_sums_(products_ + team.team_size() * entries_in_flight) {
    const int thread = team.team_rank();
    Scalar loaded[entries_in_flight];
    load_products<PlainLoads>(loaded, columns, values, start, thread, team.team_size(), count, io);
    QUINTET_UNROLL
    for (int u = 0; u < entries_in_flight; ++u)
      products_[thread + u * team.team_size()] = loaded[u];
    team.team_barrier();
    if (thread < count / chunk) {
      // Each thread starts elsewhere in its chunk, to spread them over the memory banks.
      Scalar total(0);
      for (int i = 0; i < chunk; ++i) total += products_[thread * chunk + (thread + i) % chunk];
      chunk_sums_[thread] = total;
    }
    team.team_barrier();
  }

  KOKKOS_INLINE_FUNCTION Scalar sum(int begin, int end) const {
    const int first_chunk = (begin + chunk - 1) / chunk;
    const int end_chunk = end / chunk;
    Scalar total(0);
    if (first_chunk < end_chunk) {
      for (; begin < first_chunk * chunk; ++begin) total += products_[begin];
      for (int c = first_chunk; c < end_chunk; ++c) total += chunk_sums_[c];
      begin = end_chunk * chunk;
    }
    for (; begin < end; ++begin) total += products_[begin];
    return total;
  }

 private:
  static constexpr int chunk = 16;

  static KOKKOS_INLINE_FUNCTION std::size_t bytes(int team_size) {
    const auto capacity = static_cast<std::size_t>(team_size) * entries_in_flight;
    return (capacity + capacity / chunk) * sizeof(Scalar);
  }

  Scalar* products_;
  Scalar* chunk_sums_;
};

template <class Scalar, class Ordinal>
struct AddCarries {
  Carries<Scalar, Ordinal> carries;
  Operands<Scalar> io;

  KOKKOS_FUNCTION void operator()(Index first) const {
    if (!carries.starts_run(first)) return;
    const Ordinal row = carries.tile_rows[first + 1];
    const auto in_run = [&](Index tile) { return carries.tile_rows[tile + 1] == row; };
    // With the end known, a GPU can overlap the loads of a long run.
    const Index last =
        in_run(first + 1) ? partition_point(first + 2, carries.tiles, in_run) : first + 1;
    Scalar sum(0);
    for (Index tile = first; tile < last; ++tile) sum += carries.sums[tile];
    if (!(sum == Scalar(0))) accumulate(io, row, sum);
  }
};

template <class Exec, class Scalar, class Ordinal>
void multiply_generic(const Exec& exec, const Carries<Scalar, Ordinal>& carries,
                      const Operands<Scalar>& io) {
  for_each(exec, carries.label, carries.tiles, AddCarries<Scalar, Ordinal>{carries, io});
}

}  // namespace quintet::detail::spmv
