// More entries than 32 bits count, which only a GPU reaches in a test's time.
#include "spmv/targets.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;
using Exec = Kokkos::Cuda;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>>;
using Vector = Kokkos::View<float*, Exec>;

/// Rows of `length` entries, and one more in every third. Small integers keep all sums exact.
struct Band {
  Size rows;
  Size length;

  KOKKOS_FUNCTION Size start(Size row) const { return row * length + row / 3; }
  KOKKOS_FUNCTION int column(Size row, Size j) const {
    return static_cast<int>((row + 2 * j) % rows);
  }
  static KOKKOS_FUNCTION float value(Size k) { return static_cast<float>(k % 7 - 3); }
  static KOKKOS_FUNCTION float element(Size i) { return static_cast<float>(i % 11 - 5); }
};

CsrMatrix<float, Exec::memory_space, int, Size> matrix_of(const Band& band) {
  const Kokkos::View<Size*, Exec> offsets("offsets", band.rows + 1);
  const Kokkos::View<int*, Exec> columns("columns", band.start(band.rows));
  const Vector values("values", columns.size());
  Kokkos::parallel_for(
      Range(0, band.rows), KOKKOS_LAMBDA(Size row) {
        offsets(row + 1) = band.start(row + 1);
        for (Size k = band.start(row); k < band.start(row + 1); ++k) {
          columns(k) = band.column(row, k - band.start(row));
          values(k) = Band::value(k);
        }
      });
  return CsrMatrix(band.rows, offsets, columns, values);
}

Vector input_of(const Band& band) {
  const Vector x("x", band.rows);
  Kokkos::parallel_for(
      Range(0, band.rows), KOKKOS_LAMBDA(Size i) { x(i) = Band::element(i); });
  return x;
}

/// Spoils y for the next product.
Size wrong_rows(const Band& band, const Vector& y) {
  Size wrong = 0;
  Kokkos::parallel_reduce(
      Range(0, band.rows),
      KOKKOS_LAMBDA(Size row, Size & count) {
        float sum = 0;
        for (Size k = band.start(row); k < band.start(row + 1); ++k) {
          sum += Band::value(k) * Band::element(band.column(row, k - band.start(row)));
        }
        count += y(row) != sum ? 1 : 0;
        y(row) = 0.5F;
      },
      wrong);
  return wrong;
}

TEST(SpmvHuge, AMatrixPast2To31Entries) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  ASSERT_EQ(cudaMemGetInfo(&free_bytes, &total_bytes), cudaSuccess);
  if (free_bytes < std::size_t{60} << 30) GTEST_SKIP() << "it needs 60 GiB of GPU memory";

  const Band band = {70'000'000, 31};
  const Exec exec;
  const auto A = matrix_of(band);
  ASSERT_GT(A.nnz(), Size{1} << 31);
  const Vector x = input_of(band);
  const Vector y("y", band.rows);
  for (const SpmvOptions& options : configurations_for(backends_of<Exec>())) {
    if (options.algorithm == SpmvAlgorithm::column_panels) continue;  // its sort needs over 80 GB
    SCOPED_TRACE(detail::concat(to_string(options.algorithm), ' ', to_string(options.backend)));
    SpmvPlan(exec, A, options).apply(exec, 1, x, 0, y);
    EXPECT_EQ(wrong_rows(band, y), 0);
  }
  for (const Backend backend : backends_of<Exec>()) {
    spmv(exec, 1, A, x, 0, y, {.backend = backend});
    EXPECT_EQ(wrong_rows(band, y), 0) << "in one shot, " << to_string(backend);
  }
}

}  // namespace
}  // namespace quintet::test
