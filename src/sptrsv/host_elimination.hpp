// ILU(0) on a CPU, where a thread sums a whole row in `work` and then writes it.
#pragma once

#include <algorithm>
#include <array>

#include "backends/common/sptrsv/elimination.hpp"
#include "sptrsv/host_kernels.hpp"

namespace quintet::detail::sptrsv {

/// Calls meet(own, above) for each column that two sorted ranges share.
template <class Ordinal, class Meet>
void for_each_shared(const Ordinal* own, const Ordinal* own_end, const Ordinal* above,
                     const Ordinal* above_end, const Meet& meet) {
  // Where one range is far longer than the other, a search passes over its columns.
  const auto advance = [](const Ordinal* from, const Ordinal* end, Ordinal column) {
    constexpr Index far = 32;
    return end - from > far && from[far] < column ? std::lower_bound(from, end, column) : from + 1;
  };
  while (own < own_end && above < above_end) {
    if (*own < *above) {
      own = advance(own, own_end, *above);
    } else if (*above < *own) {
      above = advance(above, above_end, *own);
    } else {
      meet(own++, above++);
    }
  }
}

/// Eliminates the row in `work`. factor(k) is an earlier row's entry. subtract(l, first, end) may
/// subtract l times such entries faster than a merge does, and returns whether it has.
template <class Scalar, class Ordinal, class Offset, class Factor, class Subtract>
void eliminate_in(Scalar* work, const Elimination<Scalar, Ordinal, Offset>& job, Index row,
                  const Factor& factor, const Subtract& subtract) {
  const auto& A = job.pattern;
  const Index first = A.offsets[row];
  const Index length = A.offsets[row + 1] - first;
  const Ordinal* columns = A.columns + first;
  if (job.initial.sources == nullptr && job.initial.mirror == Mirror::none) {
    for (Index j = 0; j < length; ++j) work[j] = job.initial.values[first + j];
    work[job.pivots[row] - first] = job.initial.at(job.pivots[row], row, row);
  } else {
    for (Index j = 0; j < length; ++j) work[j] = job.initial.at(first + j, row, columns[j]);
  }
  for (Index j = 0; columns[j] < row; ++j) {
    const Index pivot = job.pivots[columns[j]];
    const Index end = A.offsets[columns[j] + 1];
    const Scalar l = work[j] = Pivot<Scalar>(factor(pivot)).divide(work[j]);
    if (subtract(l, pivot + 1, end)) continue;
    for_each_shared(columns + j + 1, columns + length, A.columns + pivot + 1, A.columns + end,
                    [&](const Ordinal* own, const Ordinal* above) {
                      subtract_product(work[own - columns], l, factor(above - A.columns));
                    });
  }
}

/// The first elements of `work`, which take the terms that a row has no entry for. That spares a
/// branch that cannot be predicted, and with several no term waits for the one before.
inline constexpr int spare_places = 16;
/// An earlier row that is longer still is merged, with searches.
inline constexpr Index most_times_longer = 16;

/// One of several threads, which wait for each other's entries. A place for every column would be
/// too much for each, so it finds a row's entries by their columns' low bits.
template <class Scalar, class Ordinal, class Offset>
class RowEliminator {
 public:
  RowEliminator(const Elimination<Scalar, Ordinal, Offset>& job, Scalar* work)
      : job_(job), work_(work + spare_places) {
    std::fill_n(work, spare_places, Scalar(0));
  }

  [[gnu::flatten]] void eliminate(Index row) {
    const auto& A = job_.pattern;
    const Index first = A.offsets[row];
    const Index length = A.offsets[row + 1] - first;
    const Ordinal* columns = A.columns + first;
    bool has_places = length <= longest_placed;
    for (Index j = 0; j < length && has_places; ++j) {
      place_of(columns[j]) = static_cast<std::uint8_t>(j);
      if (columns[j] >= row) continue;
      const Index pivot = job_.pivots[columns[j]];
      __builtin_prefetch(A.columns + pivot);
      __builtin_prefetch(reinterpret_cast<const Scalar*>(job_.factors.words) + pivot);
    }
    for (Index j = 0; j < length && has_places; ++j) has_places = place_of(columns[j]) == j;
    const auto factor = [factors = job_.factors](Index k) {
      return await([factors, k] { return factors.read(k); }).value();
    };
    eliminate_in(work_, job_, row, factor, [&](const Scalar& l, Index k, Index end) {
      if (!has_places || end - k > most_times_longer * length) return false;
      for (; k < end; ++k) {
        // An earlier row's place may be left there, which the comparison tells.
        const Index place = min<Index>(place_of(A.columns[k]), length - 1);
        const Index spare = ~(k & (spare_places - 1));
        const Index is_own = -Index{columns[place] == A.columns[k]};
        subtract_product(work_[(place & is_own) | (spare & ~is_own)], l, factor(k));
      }
      return true;
    });
    for (Index j = 0; j < length; ++j) job_.factors.publish(first + j, work_[j]);
  }

 private:
  static constexpr Index longest_placed = 256;
  static constexpr std::size_t slots = std::size_t{1} << 15;

  std::uint8_t& place_of(Ordinal column) {
    return places_[static_cast<std::size_t>(column) % slots];
  }

  const Elimination<Scalar, Ordinal, Offset> job_;
  Scalar* work_;
  std::array<std::uint8_t, slots> places_ = {};
};

/// All the rows in turn. `places` has an element for each column, to find it in the current row.
template <class Scalar, class Ordinal, class Offset>
[[gnu::flatten]] void eliminate_alone(const Elimination<Scalar, Ordinal, Offset> job,
                                      Scalar* factors, Scalar* work, Ordinal* places) {
  const auto& A = job.pattern;
  const auto spare_for = [](Index column) {
    return static_cast<Ordinal>(column % spare_places - spare_places);
  };
  for (Index column = 0; column < A.rows; ++column) places[column] = spare_for(column);
  std::fill_n(work, spare_places, Scalar(0));
  work += spare_places;
  for (Index row = 0; row < job.task_count; ++row) {
    const Index first = A.offsets[row];
    const Index length = A.offsets[row + 1] - first;
    const Ordinal* columns = A.columns + first;
    prefetch_stream(columns);
    for (Index j = 0; j < length; ++j) places[columns[j]] = static_cast<Ordinal>(j);
    const auto subtract = [&](const Scalar& l, Index k, Index end) {
      if (end - k > most_times_longer * length) return false;
      // Several places before any store, since a processor may hold loads until it knows those.
      constexpr int together = 4;
      for (; k < end; k += together) {
        Index found[together];
        for (int i = 0; i < together; ++i) {
          const Index place = places[A.columns[min(k + i, end - 1)]];
          found[i] = k + i < end ? place : -i;
        }
        for (int i = 0; i < together; ++i)
          subtract_product(work[found[i]], l, factors[min(k + i, end - 1)]);
      }
      return true;
    };
    eliminate_in(
        work, job, row, [&](Index k) { return factors[k]; }, subtract);
    for (Index j = 0; j < length; ++j) {
      factors[first + j] = work[j];
      places[columns[j]] = spare_for(columns[j]);
    }
  }
}

}  // namespace quintet::detail::sptrsv
