#include "spgemm/factors.hpp"

#include <random>
#include <set>

namespace quintet::test {

using Size = std::int64_t;

HostMatrix strictly_sorted(const HostMatrix& A) {
  return matrix_by_rows(A.rows, A.cols, [&](Size row) {
    const std::set<Size> columns(A.columns.begin() + A.row_offsets[row],
                                 A.columns.begin() + A.row_offsets[row + 1]);
    return Columns(columns.begin(), columns.end());
  });
}

namespace {

HostMatrix sorted_matrix(Size rows, Size cols, const std::function<Size(Size)>& length_of) {
  std::mt19937_64 engine(cols);
  return matrix_by_rows(rows, cols, [&](Size row) {
    // One column from each of equal stretches.
    Columns columns(length_of(row));
    const Size stretch = cols / std::max(std::ssize(columns), Size{1});
    for (Size k = 0; k < std::ssize(columns); ++k) {
      columns[k] = k * stretch + static_cast<Size>(engine() % stretch);
    }
    return columns;
  });
}

}  // namespace

Factors even_factors(Size rows, Size b_rows, Size length, Size cols) {
  const Size inner = 2 * b_rows + 5;
  return {scattered_matrix(rows, inner, [&](Size /*row*/) { return b_rows; }),
          sorted_matrix(inner, cols, [&](Size /*row*/) { return length; })};
}

Factors ladder_factors() {
  // B has 8 rows of each of these lengths.
  constexpr Size alike = 8;
  const Columns lengths = {0, 1, 8, 128};
  std::vector<Columns> rows;
  for (Size bound = 1; bound <= 1024; bound *= 2) {
    for (Size kind = 0; kind < std::ssize(lengths); ++kind) {
      Columns columns(bound);
      for (Size k = 0; k < bound; ++k) columns[k] = kind * alike + k * 5 % alike;
      rows.push_back(columns);
      columns.push_back(alike);  // one product more
      rows.push_back(columns);
    }
  }
  const Size inner = alike * std::ssize(lengths);
  return {matrix_by_rows(std::ssize(rows), inner, [&](Size row) { return rows[row]; }),
          sorted_matrix(inner, 3000, [&](Size row) { return lengths[row / alike]; })};
}

Factors random_factors(std::uint64_t seed) {
  std::mt19937_64 engine(~seed);
  const auto any_size = [&](int bits) {
    const std::uint64_t limit = std::uint64_t{2} << engine() % bits;
    return static_cast<Size>(engine() % limit);
  };
  const HostMatrix given = random_matrix(seed);
  const Size other = any_size(14);
  const Size typical = 1 + any_size(given.cols > 1 << 12 ? 1 : 4);
  const auto length = [&](Size /*row*/) { return static_cast<Size>(engine() % (typical + 1)); };
  Factors factors = seed % 2 == 0
                        ? Factors{given, scattered_matrix(given.cols, other, length)}
                        : Factors{scattered_matrix(other % 300, given.rows, length), given};
  if (seed % 3 != 0) factors.B = strictly_sorted(factors.B);
  return factors;
}

}  // namespace quintet::test
