#include "cusparse.hpp"

#include <limits>
#include <optional>

#include "context.hpp"

namespace quintet::perf {
namespace {

constexpr auto int32 = CUSPARSE_INDEX_32I;

/// Of the rows from `first` up to `end`.
KOKKOS_INLINE_FUNCTION std::int64_t longest_row(const int* offsets, std::int64_t first,
                                                std::int64_t end) {
  std::int64_t longest = first;
  for (std::int64_t row = first; row < end; ++row) {
    if (offsets[row + 1] - offsets[row] > offsets[longest + 1] - offsets[longest]) longest = row;
  }
  return longest;
}

/// A block row has the blocks that its longest row touches. None if another row leaves them.
template <class Scalar>
std::optional<Converted<Scalar>> in_blocks(const Matrix<Scalar>& A, int size, bool is_row_major) {
  constexpr double most_fill = 1.2;
  const int* offsets = A.row_offsets().data();
  const int* columns = A.columns().data();
  const Scalar* values = A.values().data();
  const std::int64_t block_rows = A.rows() / size;
  const auto starts = allocate<int>(block_rows + 1);
  const auto block_columns = allocate<int>(A.nnz());
  std::int64_t blocks = 0;
  Kokkos::parallel_scan(
      "find_blocks", Range(0, block_rows + 1),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & next, bool is_final) {
        if (is_final) starts(i) = static_cast<int>(next);
        if (i == block_rows) return;
        const std::int64_t row = longest_row(offsets, i * size, (i + 1) * size);
        for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
          if (k > offsets[row] && columns[k] / size == columns[k - 1] / size) continue;
          if (is_final) block_columns(next) = columns[k] / size;
          ++next;
        }
      },
      blocks);
  const std::int64_t slots = blocks * size * size;
  if (static_cast<double>(slots) > most_fill * static_cast<double>(A.nnz())) return std::nullopt;

  const Kokkos::View<Scalar*> block_values("values", slots);
  int outside = 0;
  Kokkos::parallel_reduce(
      "fill_blocks", Range(0, A.rows()),
      KOKKOS_LAMBDA(std::int64_t row, int& count) {
        std::int64_t block = starts(row / size);
        const int end = starts(row / size + 1);
        for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
          while (block < end && block_columns(block) != columns[k] / size) ++block;
          if (block == end) {
            ++count;
            return;
          }
          const std::int64_t i = row % size;
          const std::int64_t j = columns[k] % size;
          block_values(block * size * size + (is_row_major ? i * size + j : j * size + i)) +=
              values[k];
        }
      },
      outside);
  if (outside > 0) return std::nullopt;
  return Converted<Scalar>{
      size, starts, Kokkos::subview(block_columns, Kokkos::make_pair(std::int64_t{0}, blocks)),
      block_values};
}

}  // namespace

int loaded_cusparse_version() {
  int version = 0;
  for (const libraryPropertyType property : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int part = 0;
    check(cusparseGetProperty(property, &part));
    version = 100 * version + part;
  }
  return version;
}

template <class Scalar>
Converted<Scalar> to_sell(const Matrix<Scalar>& A) {
  constexpr int height = 32;
  const int* offsets = A.row_offsets().data();
  const int* columns = A.columns().data();
  const Scalar* values = A.values().data();
  const std::int64_t rows = A.rows();
  const std::int64_t slices = (rows + height - 1) / height;
  const auto starts = allocate<int>(slices + 1);
  std::int64_t slots = 0;
  Kokkos::parallel_scan(
      "find_slices", Range(0, slices + 1),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & next, bool is_final) {
        if (is_final) starts(i) = static_cast<int>(next);
        if (i == slices) return;
        const std::int64_t end = i + 1 == slices ? rows : (i + 1) * height;
        const std::int64_t row = longest_row(offsets, i * height, end);
        next += std::int64_t{height} * (offsets[row + 1] - offsets[row]);
      },
      slots);
  if (slots > 3 * A.nnz() || slots > std::numeric_limits<int>::max())
    throw NotApplicable("its padding would triple the matrix, or overflow its offsets");

  const auto slot_columns = allocate<int>(slots);
  const Kokkos::View<Scalar*> slot_values("values", slots);
  Kokkos::deep_copy(slot_columns, -1);
  Kokkos::parallel_for(
      "fill_slices", Range(0, rows), KOKKOS_LAMBDA(std::int64_t row) {
        std::int64_t slot = starts(row / height) + row % height;
        for (int k = offsets[row]; k < offsets[row + 1]; ++k, slot += height) {
          slot_columns(slot) = columns[k];
          slot_values(slot) = values[k];
        }
      });
  return {height, starts, slot_columns, slot_values, [=, cols = A.cols(), nnz = A.nnz()] {
            cusparseSpMatDescr_t matrix = nullptr;
            check(cusparseCreateSlicedEll(&matrix, rows, cols, nnz, slots, height, starts.data(),
                                          slot_columns.data(), slot_values.data(), int32, int32,
                                          CUSPARSE_INDEX_BASE_ZERO, data_type<Scalar>));
            return matrix;
          }};
}

template <class Scalar>
Converted<Scalar> to_bsr(const Matrix<Scalar>& A, cusparseOrder_t order) {
  for (int size = 6; size >= 2; --size) {
    if (A.rows() % size != 0 || A.cols() % size != 0) continue;
    auto blocked = in_blocks(A, size, order == CUSPARSE_ORDER_ROW);
    if (!blocked) continue;
    blocked->describe = [size, order, arrays = *blocked, rows = A.rows(), cols = A.cols()] {
      cusparseSpMatDescr_t matrix = nullptr;
      check(cusparseCreateBsr(&matrix, rows / size, cols / size, arrays.columns.extent_int(0), size,
                              size, arrays.offsets.data(), arrays.columns.data(),
                              arrays.values.data(), int32, int32, CUSPARSE_INDEX_BASE_ZERO,
                              data_type<Scalar>, order));
      return matrix;
    };
    return *blocked;
  }
  throw NotApplicable("the matrix does not consist of dense blocks");
}

#define QUINTET_INSTANTIATE(Scalar)                          \
  template Converted<Scalar> to_sell(const Matrix<Scalar>&); \
  template Converted<Scalar> to_bsr(const Matrix<Scalar>&, cusparseOrder_t);
QUINTET_INSTANTIATE(double)
QUINTET_INSTANTIATE(Kokkos::complex<double>)

}  // namespace quintet::perf
