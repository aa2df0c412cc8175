// Aggregation by a maximal independent set at distance two, after Bell, Dalton and Olson (2012).
#pragma once

#include "vectors.hpp"

namespace amg {

struct Aggregates {
  int count = 0;
  Indices of_row;  // negative for a row with no strong neighbour, which the smoother solves alone
};

using Keys = Kokkos::View<std::int64_t*, Exec::memory_space>;

/// Each row takes the largest key among its own and its neighbours'.
inline void spread(const Matrix& graph, const Keys& from, const Keys& to, bool only_to_negative) {
  const auto offsets = graph.row_offsets();
  const auto columns = graph.columns();
  Kokkos::parallel_for(
      "spread", Range(0, graph.rows()), KOKKOS_LAMBDA(int row) {
        std::int64_t most = from(row);
        const int end = only_to_negative && most >= 0 ? 0 : offsets(row + 1);
        for (int k = offsets(row); k < end; ++k)
          most = from(columns(k)) > most ? from(columns(k)) : most;
        to(row) = most;
      });
}

inline Aggregates aggregate(const Matrix& A) {
  constexpr std::int64_t root = INT64_MAX;
  constexpr std::int64_t covered = -1;
  const Matrix strong = quintet::filter(Exec(), A, {.threshold = 0.02, .relative = true});
  const auto offsets = strong.row_offsets();
  const Range rows(0, A.rows());
  const Keys keys("keys", A.rows());
  const Keys near("near", A.rows());
  const Keys far("far", A.rows());
  Kokkos::parallel_for(
      "draw", rows, KOKKOS_LAMBDA(int row) {
        const bool is_alone = offsets(row + 1) - offsets(row) <= 1;
        keys(row) = is_alone ? covered : std::int64_t{scrambled(row)};
      });
  for (int undecided = 1; undecided > 0;) {
    spread(strong, keys, near, false);
    spread(strong, near, far, false);
    Kokkos::parallel_reduce(
        "decide", rows,
        KOKKOS_LAMBDA(int row, int& count) {
          if (keys(row) == root || keys(row) == covered) return;
          if (far(row) == keys(row)) {
            keys(row) = root;
          } else if (far(row) == root) {
            keys(row) = covered;
          } else {
            ++count;
          }
        },
        undecided);
  }

  Aggregates found = {0, Indices("aggregates", A.rows())};
  Kokkos::parallel_scan(
      "number", rows,
      KOKKOS_LAMBDA(int row, int& count, bool is_final) {
        if (is_final) far(row) = keys(row) == root ? count : covered;
        count += keys(row) == root ? 1 : 0;
      },
      found.count);
  spread(strong, far, near, true);
  spread(strong, near, far, true);
  Kokkos::parallel_for(
      "join", rows, KOKKOS_LAMBDA(int row) { found.of_row(row) = static_cast<int>(far(row)); });
  return found;
}

inline Indices row_numbers(std::int64_t rows) {
  Indices numbers("rows", rows);
  Kokkos::parallel_for(
      "row_numbers", Range(0, rows), KOKKOS_LAMBDA(int row) { numbers(row) = row; });
  return numbers;
}

}  // namespace amg
