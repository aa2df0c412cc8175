// The masked product, against a product with a sparse vector for each column of B.
#include <numeric>
#include <set>

#include "reference/spmspv.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;

/// Rows of very different lengths, with whole values. They are unsorted and repeat columns, unless
/// `is_sorted`.
HostMatrix uneven(Size rows, Size cols, Size seed, bool is_sorted) {
  const HostMatrix any = scattered_matrix(
      rows, cols, [&](Size row) { return (row + seed) % 17 == 0 ? cols : (row * seed) % 9; });
  HostMatrix A = matrix_by_rows(rows, cols, [&](Size row) {
    Columns columns(any.columns.begin() + any.row_offsets[row],
                    any.columns.begin() + any.row_offsets[row + 1]);
    if (is_sorted) {
      std::ranges::sort(columns);
      columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    }
    return columns;
  });
  for (double& value : A.values.parts) value = std::round(3 * value);
  return A;
}

/// Each entry is the product of a row of terms, one for each pair of entries that meet.
HostMatrix expected_product(Semiring semiring, const HostMatrix& A, const HostMatrix& B,
                            const HostMatrix& M) {
  HostMatrix C = {M.rows, M.cols, {0}, {}, {}};
  for (Size i = 0; i < M.rows; ++i) {
    for (const Size j :
         std::set(M.columns.begin() + M.row_offsets[i], M.columns.begin() + M.row_offsets[i + 1])) {
      HostMatrix left = {1, 0, {0, 0}, {}, {}};
      HostSparseVector right;
      for (Size a = A.row_offsets[i]; a < A.row_offsets[i + 1]; ++a) {
        for (Size b = B.row_offsets[A.columns[a]]; b < B.row_offsets[A.columns[a] + 1]; ++b) {
          if (B.columns[b] != j) continue;
          left.columns.push_back(right.length);
          left.values.parts.push_back(A.values.parts[a]);
          right.indices.push_back(right.length++);
          right.values.parts.push_back(B.values.parts[b]);
        }
      }
      if (right.length == 0) continue;
      left.row_offsets[1] = left.cols = right.length;
      C.columns.push_back(j);
      C.values.parts.push_back(
          reference::spmspv(Op::none, semiring, left, right).y.values.parts[0]);
    }
    C.row_offsets.push_back(std::ssize(C.columns));
  }
  return C;
}

QUINTET_SPACE_SUITE(SpgemmMasked);

TYPED_TEST(SpgemmMasked, RandomFactorsAndMasksAgreeWithTheReference) {
  const auto& exec = this->instance;
  for (Size seed = 0; seed < 24; ++seed) {
    const Size rows = seed * 5 % 61;
    const HostMatrix A = uneven(rows, 40, seed, seed % 5 == 0);
    const HostMatrix B = uneven(40, 20 + 7 * seed, seed + 1, seed / 6 % 2 == 0);
    const HostMatrix M = uneven(rows, B.cols, seed + 2, seed / 12 == 0);
    const Semiring semiring = semirings.at(seed % semirings.size());
    const HostMatrix expected = expected_product(semiring, A, B, M);
    for (const Backend backend : backends_of<TypeParam>()) {
      for (const bool deterministic : {false, true}) {
        const auto C =
            masked_spgemm(exec, to_device<double>(exec, A), to_device<double>(exec, B),
                          to_device<double>(exec, M), {semiring, backend, deterministic});
        EXPECT_TRUE(to_host(exec, C) == expected) << "seed " << seed;
      }
    }
  }
}

// The whole product would have 9e10 entries. The first row is in the last bin, and its first entry
// walks all of two rows.
TYPED_TEST(SpgemmMasked, TheSquareOfAnArrowUnderItsOwnPattern) {
  const auto& exec = this->instance;
  constexpr Size n = 300'000;
  const HostMatrix host = matrix_by_rows(n, n, [](Size row) {
    Columns columns = row == 0 ? Columns(n) : Columns{0, row};
    if (row == 0) std::iota(columns.begin(), columns.end(), 0);
    return columns;
  });
  const auto A = to_device<double>(exec, host);
  Doubles expected(host.columns.size(), 2);
  expected[0] = n;
  for (const Backend backend : backends_of<TypeParam>()) {
    const HostMatrix C =
        to_host(exec, masked_spgemm(exec, A, A, A, {Semiring::plus_pair, backend}));
    EXPECT_TRUE(C.columns == host.columns && C.values.parts == expected);
  }
}

TYPED_TEST(SpgemmMasked, CountsTheTrianglesOfACompleteGraph) {
  const auto& exec = this->instance;
  constexpr Size n = 150;
  const auto lower = to_device<double>(exec, matrix_by_rows(n, n, [](Size row) {
                                         Columns columns(row);
                                         std::iota(columns.begin(), columns.end(), 0);
                                         return columns;
                                       }));
  const CsrGraph L(n, lower.row_offsets(), lower.columns());
  const Doubles counts = to_host(exec, masked_spgemm(exec, L, L, L)).values.parts;
  EXPECT_EQ(std::reduce(counts.begin(), counts.end()), n * (n - 1) * (n - 2) / 6);
}

TYPED_TEST(SpgemmMasked, WalksThatManyThreadsShareCountEachTermOnce) {
  const auto& exec = this->instance;
  constexpr Size cols = 20'000;
  const auto multiples = [](Size row) {
    Columns columns;
    for (Size col = 0; col < cols; col += row + 1) columns.push_back(col);
    return columns;
  };
  const auto A = to_device<double>(exec, matrix_by_rows(3, 4, [](Size) {
                                     return Columns{0, 1, 2, 3};
                                   }));
  const auto B = to_device<double>(exec, matrix_by_rows(4, cols, multiples));
  const HostMatrix M = matrix_by_rows(3, cols, multiples);
  const HostMatrix C = to_host(exec, masked_spgemm(exec, A, B, to_device<double>(exec, M),
                                                   {.semiring = Semiring::plus_pair}));
  ASSERT_EQ(C.columns, M.columns);
  std::vector<double> divisors;
  divisors.reserve(M.columns.size());
  for (const Size col : M.columns)
    divisors.push_back(std::ranges::count(std::array{col % 2, col % 3, col % 4}, 0) + 1.0);
  EXPECT_EQ(C.values.parts, divisors);
}

TYPED_TEST(SpgemmMasked, BadOperandsAreNamed) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  auto B = transpose(exec, A);
  EXPECT_TRUE(throws<ShapeError>([&] { masked_spgemm(exec, A, B, A); }, {"mask is 2 x 3"}));
  const CsrGraph outside(2, A.row_offsets(), A.columns());
  EXPECT_TRUE(throws<StructureError>([&] { masked_spgemm(exec, A, B, outside); }, {"in the mask"}));
  EXPECT_TRUE(
      throws<StructureError>([&] { masked_spgemm(exec, outside, outside, outside); }, {"in A"}));
  auto C = spgemm(exec, A, B);
  EXPECT_TRUE(throws<AliasError>([&] { masked_spgemm(exec, A, B, C, [&](Size) { return C; }); },
                                 {"share memory"}));
  EXPECT_TRUE(throws<ShapeError>([&] { masked_spgemm(exec, A, B, C, [&](Size) { return B; }); },
                                 {"the result is 2 x 2"}));
}

}  // namespace
}  // namespace quintet::test
