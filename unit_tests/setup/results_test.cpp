// Results against a plain map of entries. Values are small integers, so every sum is exact.
#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "reference/spgemm.hpp"
#include "setup/targets.hpp"
#include "support/matrices.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;
using Number = std::complex<double>;

struct Entries {
  Size rows;
  Size cols;
  std::map<std::pair<Size, Size>, Number> at = {};

  explicit Entries(const HostMatrix& A, double factor = 1) : rows(A.rows), cols(A.cols) {
    add(A, factor);
  }

  void add(const HostMatrix& A, double factor) {
    for (Size row = 0; row < A.rows; ++row) {
      for (Size k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k)
        at[{row, A.columns[k]}] += factor * A.values[k];
    }
  }

  Number diagonal(Size i) const { return at.contains({i, i}) ? at.at({i, i}) : 0; }

  HostMatrix matrix(bool is_complex) const {
    HostMatrix A = {rows, cols, std::vector<Size>(rows + 1), {}, {is_complex, {}}};
    for (const auto& [place, value] : at) {
      ++A.row_offsets[place.first + 1];
      A.columns.push_back(place.second);
      A.values.push_back(value);
    }
    std::partial_sum(A.row_offsets.begin(), A.row_offsets.end(), A.row_offsets.begin());
    return A;
  }
};

HostValues whole_numbers(Size count, bool is_complex, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  HostValues values = {is_complex, std::vector<double>(is_complex ? 2 * count : count)};
  for (double& part : values.parts) part = static_cast<double>(random() % 7) - 3;
  return values;
}

HostMatrix with_whole_numbers(HostMatrix A, bool is_complex, std::uint64_t seed) {
  A.values = whole_numbers(A.nnz(), is_complex, seed);
  return A;
}

HostMatrix random_rows(Size rows, Size cols, Size longest, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  return matrix_by_rows(rows, cols, [&](Size /*row*/) {
    Columns columns(cols == 0 ? 0 : random() % (longest + 1));
    for (Size& column : columns) column = static_cast<Size>(random() % cols);
    return columns;
  });
}

QUINTET_SUITE_ON(SetupResults, setup_targets());

/// Calls test(A, seed) on the awkward shapes of moderate size, and on random ones.
template <class Test>
void for_each_shape(const SetupTarget& target, const Test& test) {
  constexpr Size most_entries = 30'000;
  std::uint64_t seed = 0;
  const auto run = [&](const std::string& name, const HostMatrix& A) {
    if (A.nnz() > most_entries) return;
    SCOPED_TRACE(name);
    ++seed;
    test(with_whole_numbers(A, target.is_complex, seed), seed);
  };
  for (const auto& [name, A] : awkward_matrices()) run(name, A);
  for (std::uint64_t i = 0; i < 6; ++i) run("random " + std::to_string(i), random_matrix(i));
}

Triplets shuffled_triplets(const HostMatrix& A, std::uint64_t seed) {
  std::vector<std::array<Size, 3>> all;
  for (Size row = 0; row < A.rows; ++row) {
    for (Size k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      all.push_back({row, A.columns[k], k});
      if (k % 5 == 0) all.push_back({k % 2 == 0 ? -1 : row, k % 2 == 0 ? A.cols : -3, k});
    }
  }
  std::ranges::shuffle(all, std::mt19937_64(seed));
  Triplets triplets = {A.rows, A.cols, {}, {}, {A.values.is_complex, {}}};
  for (const auto& [i, j, k] : all) {
    triplets.i.push_back(i);
    triplets.j.push_back(j);
    triplets.values.push_back(A.values[k]);
  }
  return triplets;
}

TEST_P(SetupResults, TripletsInAnyOrderAddUpAndNegativeOnesAreSkipped) {
  const SetupTarget& target = GetParam();
  const auto test = [&](const HostMatrix& A, std::uint64_t seed) {
    const Route route = seed % 2 == 0 ? Route::plan : Route::updated_plan;
    for (const Backend backend : target.backends) {
      EXPECT_TRUE(target.assemble(shuffled_triplets(A, seed), backend, route) ==
                  Entries(A).matrix(target.is_complex));
    }
  };
  for_each_shape(target, test);
  // Enough for several threads, in short rows and in long ones.
  test(with_whole_numbers(random_rows(3000, 50, 40, 1), target.is_complex, 1), 1);
  test(with_whole_numbers(random_rows(8, 900, 12'000, 2), target.is_complex, 2), 2);
}

TEST_P(SetupResults, SumsOfSortedAndUnsortedTermsByEveryRoute) {
  const SetupTarget& target = GetParam();
  for_each_shape(target, [&](const HostMatrix& A, std::uint64_t seed) {
    const HostMatrix other =
        with_whole_numbers(random_rows(A.rows, A.cols, 4, seed), target.is_complex, seed);
    for (const HostMatrix& B : {other, Entries(other).matrix(target.is_complex), A}) {
      Entries expected(A, 2);
      expected.add(B, -3);
      const Backend backend = target.backends[seed % target.backends.size()];
      for (const Route route : all_routes) {
        EXPECT_TRUE(target.add(2, A, -3, B, backend, route) == expected.matrix(target.is_complex));
      }
    }
  });
}

TEST_P(SetupResults, TheDiagonalAndScaling) {
  const SetupTarget& target = GetParam();
  for_each_shape(target, [&](const HostMatrix& A, std::uint64_t seed) {
    const Entries entries(A);
    HostValues diagonal = {target.is_complex, {}};
    for (Size i = 0; i < std::min(A.rows, A.cols); ++i) diagonal.push_back(entries.diagonal(i));
    EXPECT_TRUE(target.diagonal(A).values == diagonal);

    const HostArray left = {A.rows, seed % 3 == 0 ? 0 : 1,
                            whole_numbers(A.rows, target.is_complex, 1)};
    const HostArray right = {A.cols, seed % 3 == 1 ? 0 : 1,
                             whole_numbers(A.cols, target.is_complex, 2)};
    HostMatrix scaled = A;
    scaled.values.parts.clear();
    for (Size row = 0; row < A.rows; ++row) {
      for (Size k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
        scaled.values.push_back((left.cols == 0 ? 1 : left.values[row]) * A.values[k] *
                                (right.cols == 0 ? 1 : right.values[A.columns[k]]));
      }
    }
    EXPECT_TRUE(target.scale(left, A, right) == scaled);
  });
}

TEST_P(SetupResults, FiltersByPartAndBySize) {
  const SetupTarget& target = GetParam();
  for_each_shape(target, [&](const HostMatrix& A, std::uint64_t seed) {
    const Entries all(A);
    for (const Part part :
         {Part::all, Part::lower, Part::strictly_lower, Part::upper, Part::strictly_upper}) {
      // No magnitude is within rounding of a threshold but 0.
      const std::array<std::optional<double>, 4> thresholds = {std::nullopt, 0, 1.7, 0.777};
      const std::size_t kind = (seed + static_cast<std::size_t>(part)) % thresholds.size();
      const FilterOptions options = {part, thresholds[kind], kind == 3 && A.rows == A.cols};
      Entries kept = all;
      std::erase_if(kept.at, [&](const auto& entry) {
        const auto [row, col] = entry.first;
        const std::array is_in_part = {true, col <= row, col<row, col >= row, col> row};
        const double unit =
            options.relative ? std::sqrt(std::abs(all.diagonal(row) * all.diagonal(col))) : 1;
        return !is_in_part[static_cast<std::size_t>(part)] ||
               (row != col && options.threshold &&
                std::abs(entry.second) <= *options.threshold * unit);
      });
      EXPECT_TRUE(target.filter(A, options) == kept.matrix(target.is_complex));
    }
  });
}

TEST_P(SetupResults, BlocksOfAnySizeBecomeSortedRows) {
  const SetupTarget& target = GetParam();
  for_each_shape(target, [&](const HostMatrix& A, std::uint64_t seed) {
    const int size = A.nnz() > 2000 ? 1 : 1 + static_cast<int>(seed % 5);
    const reference::HostBlocks blocks = {
        A, size, whole_numbers(A.nnz() * size * size, target.is_complex, seed)};
    Entries expected(HostMatrix{0, A.cols * size});
    expected.rows = A.rows * size;
    for (Size row = 0; row < A.rows; ++row) {
      for (Size k = A.row_offsets[row] * size * size; k < A.row_offsets[row + 1] * size * size;
           ++k) {
        expected.at[{row * size + k / size % size, A.columns[k / size / size] * size + k % size}] +=
            blocks.values[k];
      }
    }
    EXPECT_TRUE(target.to_csr(blocks) == expected.matrix(target.is_complex));
  });
}

TEST_P(SetupResults, TripleProductsWithTheAdjointOrAGivenRestriction) {
  const SetupTarget& target = GetParam();
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    const auto draw = [&](Size rows, Size cols, Size longest) {
      const HostMatrix A = with_whole_numbers(random_rows(rows, cols, longest, seed + rows),
                                              target.is_complex, seed);
      return seed % 3 == 0 ? A : Entries(A).matrix(target.is_complex);
    };
    const auto fine = static_cast<Size>(seed * seed * 2);
    const Size coarse = seed == 5 ? 0 : 1 + fine / 4;
    const HostMatrix A = draw(fine, fine, 9);
    const HostMatrix P = draw(fine, coarse, 4);
    const HostMatrix R = draw(coarse + 2, fine, 12);
    const HostMatrix AP = reference::spgemm(A, P).C;
    for (const Backend backend : target.backends) {
      SpgemmOptions options = {.backend = backend};
      if (seed % 4 == 3) options.recording_limit = 0;
      const Route route = seed % 2 == 0 ? Route::plan : Route::updated_plan;
      EXPECT_EQ(reference::spgemm(reference::transposed(P, true), AP)
                    .first_difference(target.galerkin(nullptr, A, P, options, route), 0),
                "");
      EXPECT_EQ(
          reference::spgemm(R, AP).first_difference(target.galerkin(&R, A, P, options, route), 0),
          "");
    }
  }
}

}  // namespace
}  // namespace quintet::test
