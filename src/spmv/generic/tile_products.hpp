// The products of one tile of entries, and sums over ranges of them, in a host and a GPU form.
#pragma once

#include "backends/common/spmv/vectors.hpp"
#include "core/parallel.hpp"

namespace quintet::detail::spmv::generic {

template <class Scalar, class Ordinal>
struct TileEntries {
  const Ordinal* columns;
  const Scalar* values;
  DenseArray<const Scalar> x;

  KOKKOS_INLINE_FUNCTION Scalar product(int i) const {
    return values[i] * gather<1>(x, columns[i]).of[0];
  }

  /// The host form: one thread walks the entries.
  KOKKOS_INLINE_FUNCTION Scalar sum(int begin, int end) const {
    Scalar total(0);
    for (int i = begin; i < end; ++i) total += product(i);
    return total;
  }
};

/// The GPU form. A team loads the products side by side and sums them in fixed chunks. Any range is
/// then a few chunks and two short ends, so no thread is kept long, whatever the width of a warp.
template <class Scalar, int Capacity>
class StagedProducts {
 public:
  template <class Exec>
  static Teams<Exec> policy(const Exec& exec, Index tiles) {
    return Teams<Exec>(exec, static_cast<int>(tiles), team_size)
        .set_scratch_size(0, Kokkos::PerTeam(bytes + alignof(Scalar)));
  }

  /// Every thread of the team takes part.
  template <class Member, class Ordinal>
  KOKKOS_INLINE_FUNCTION StagedProducts(const Member& team,
                                        const TileEntries<Scalar, Ordinal>& entries, int count)
      : products_(
            static_cast<Scalar*>(team.team_scratch(0).get_shmem_aligned(+bytes, alignof(Scalar)))),
        chunk_sums_(products_ + Capacity) {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count),
                         [&](int i) { products_[i] = entries.product(i); });
    team.team_barrier();
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count / chunk), [&](int c) {
      // Each thread starts elsewhere in its chunk, to spread them over the memory banks.
      Scalar total(0);
      for (int i = 0; i < chunk; ++i) total += products_[c * chunk + (c + i) % chunk];
      chunk_sums_[c] = total;
    });
    team.team_barrier();
  }

  KOKKOS_INLINE_FUNCTION Scalar sum(int begin, int end) const {
    Scalar total(0);
    while (begin < end) {
      const bool whole_chunk = begin % chunk == 0 && begin + chunk <= end;
      total += whole_chunk ? chunk_sums_[begin / chunk] : products_[begin];
      begin += whole_chunk ? chunk : 1;
    }
    return total;
  }

 private:
  static constexpr int team_size = 128;
  static constexpr int chunk = 16;
  static constexpr std::size_t bytes = (Capacity + Capacity / chunk) * sizeof(Scalar);

  Scalar* products_;
  Scalar* chunk_sums_;
};

}  // namespace quintet::detail::spmv::generic
