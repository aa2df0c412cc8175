// Matrices and vectors between files and an execution space. Every call here waits for `exec`.
#pragma once

#include <Kokkos_Core.hpp>
#include <filesystem>
#include <quintet/detail/transfer.hpp>
#include <quintet/host_io.hpp>
#include <quintet/host_vector.hpp>
#include <quintet/matrix.hpp>
#include <quintet/sparse_vector.hpp>

namespace quintet {

/// Copies a host matrix into an execution space's memory.
///
/// \tparam Scalar, Ordinal, Offset the types of the result's values, columns and row offsets
/// \param exec the instance that does the copy, for which it waits
/// \param[in] A the matrix
/// \return a new matrix
/// \throws StructureError if A's arrays do not describe a matrix of its size
/// \throws OverflowError if a size or a value is too large for its type
/// \throws ArgumentError if the values are complex and `Scalar` is real
template <class Scalar, class Ordinal = int, class Offset = int, ExecutionSpace Exec>
CsrMatrix<Scalar, typename Exec::memory_space, Ordinal, Offset> to_device(const Exec& exec,
                                                                          const HostMatrix& A) {
  using Matrix = CsrMatrix<Scalar, typename Exec::memory_space, Ordinal, Offset>;
  using detail::allocate_view;
  detail::require_consistent(A);
  detail::require_indexable<Ordinal, Offset>(A.rows, A.cols, A.nnz());
  Matrix result(
      A.cols,
      allocate_view<typename Matrix::offset_view>(exec, "quintet::io::row_offsets", A.rows + 1),
      allocate_view<typename Matrix::column_view>(exec, "quintet::io::columns", A.nnz()),
      allocate_view<typename Matrix::value_view>(exec, "quintet::io::values", A.nnz()));
  detail::upload(exec, result.values(),
                 [&](std::size_t i) { return detail::scalar_at<Scalar>(A.values, i); });
  detail::upload(exec, result.row_offsets(), [&](std::size_t i) { return A.row_offsets[i]; });
  detail::upload(exec, result.columns(), [&](std::size_t i) { return A.columns[i]; });
  return result;
}

/// Copies dense host vectors into an execution space's memory.
///
/// \tparam Scalar the type of the result's elements
/// \param exec the instance that does the copy, for which it waits
/// \param[in] x the vectors
/// \return a new View of rank 2, with a vector in each column
/// \throws StructureError if x does not have `rows * cols` values
/// \throws OverflowError if a value is too large for `Scalar`
/// \throws ArgumentError if the values are complex and `Scalar` is real
template <class Scalar, ExecutionSpace Exec>
Kokkos::View<Scalar**, Kokkos::LayoutLeft, typename Exec::memory_space> to_device(
    const Exec& exec, const HostArray& x) {
  using View = Kokkos::View<Scalar**, Kokkos::LayoutLeft, typename Exec::memory_space>;
  detail::require_consistent(x);
  auto result = detail::allocate_view<View>(exec, "quintet::io::array", x.rows, x.cols);
  detail::upload(exec, result,
                 [&](std::size_t i) { return detail::scalar_at<Scalar>(x.values, i); });
  return result;
}

/// Copies a sparse host vector into an execution space's memory.
///
/// \tparam Scalar, Ordinal the types of the result's values and indices
/// \param exec the instance that does the copy, for which it waits
/// \param[in] x the vector
/// \return a new vector, with room for exactly x's entries
/// \throws ShapeError if x has different numbers of indices and values
/// \throws StructureError if an index is out of range
/// \throws OverflowError if the length or a value is too large for its type
/// \throws ArgumentError if the values are complex and `Scalar` is real
template <class Scalar, class Ordinal = int, ExecutionSpace Exec>
SparseVector<Scalar, typename Exec::memory_space, Ordinal> to_device(const Exec& exec,
                                                                     const HostSparseVector& x) {
  if (x.indices.size() != x.values.size()) {
    throw ShapeError("the sparse vector has ", x.size(), " indices but ", x.values.size(),
                     " values");
  }
  SparseVector<Scalar, typename Exec::memory_space, Ordinal> result(exec, x.length, x.size());
  detail::upload(exec, result.indices(), [&](std::size_t i) {
    if (x.indices[i] >= 0 && x.indices[i] < x.length) return x.indices[i];
    throw detail::index_outside(static_cast<std::int64_t>(i), x.indices[i], x.length);
  });
  detail::upload(exec, result.values(),
                 [&](std::size_t i) { return detail::scalar_at<Scalar>(x.values, i); });
  result.resize(x.size());
  return result;
}

/// Copies a sparse vector to the host.
///
/// \param exec the instance that does the copy, for which it waits
/// \param[in] x the vector
/// \return its entries in the same order, in double precision
template <ExecutionSpace Exec, detail::SparseView Vector>
HostSparseVector to_host(const Exec& exec, const Vector& x) {
  const std::pair<std::int64_t, std::int64_t> entries(0, x.size());
  const auto indices = detail::download(exec, Kokkos::subview(x.indices(), entries));
  HostSparseVector result = {x.length(), {indices.begin(), indices.end()}};
  result.values.is_complex = detail::is_complex<std::remove_const_t<typename Vector::scalar_type>>;
  result.values.reserve(indices.size());
  for (const auto& value : detail::download(exec, Kokkos::subview(x.values(), entries))) {
    result.values.push_back(detail::widen(value));
  }
  return result;
}

/// Copies a sparse matrix to the host. Its structure is not validated.
///
/// \param exec the instance that does the copy, for which it waits
/// \param[in] A the matrix
/// \return its entries up to the last row offset, in the same order and in double precision
template <ExecutionSpace Exec, SparseMatrix Matrix>
HostMatrix to_host(const Exec& exec, const Matrix& A) {
  const auto parts = detail::parts_of(A);
  detail::require_csr_shape(parts);
  const auto offsets = detail::download(exec, parts.offsets);
  // The arrays may go on past the last offset.
  const std::pair<std::size_t, std::size_t> entries(
      0, offsets.empty() ? 0 : std::min<std::size_t>(offsets.back(), parts.columns.extent(0)));
  const auto columns = detail::download(exec, Kokkos::subview(parts.columns, entries));

  HostMatrix result;
  if (!offsets.empty()) result.row_offsets.assign(offsets.begin(), offsets.end());
  result.rows = static_cast<std::int64_t>(result.row_offsets.size()) - 1;
  result.cols = parts.cols;
  result.columns.assign(columns.begin(), columns.end());
  result.values.is_complex = detail::is_complex<detail::ScalarOf<Matrix>>;
  result.values.reserve(columns.size());
  for (const auto& value : detail::download(exec, Kokkos::subview(parts.values, entries))) {
    result.values.push_back(detail::widen(value));
  }
  return result;
}

/// Copies dense vectors to the host.
///
/// \param exec the instance that does the copy, for which it waits
/// \param[in] x a View of rank 1 or 2, in any layout
/// \return its elements in column-major order, in double precision
template <ExecutionSpace Exec, DenseView View>
HostArray to_host(const Exec& exec, const View& x) {
  using Scalar = typename View::non_const_value_type;
  const auto shape = detail::canonical_dense<typename View::execution_space, const Scalar>(x);
  const auto memory = detail::download(exec, x);

  HostArray result{shape.rows, shape.cols};
  result.values.is_complex = detail::is_complex<Scalar>;
  result.values.reserve(x.size());
  for (std::int64_t col = 0; col < shape.cols; ++col) {
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      const auto position = row * shape.row_stride + col * shape.col_stride;
      result.values.push_back(detail::widen(memory[static_cast<std::size_t>(position)]));
    }
  }
  return result;
}

/// Reads a sparse matrix from a Matrix Market file: `load_matrix`, then `to_device`. It throws what
/// they throw.
///
/// \tparam Scalar, Ordinal, Offset the types of the result's values, columns and row offsets
/// \param exec the instance that does the copy, for which it waits
/// \param path the file, which may be compressed or an archive
/// \param options the limit on empty rows
/// \return a CsrMatrix in `exec`'s memory space, with sorted rows
template <class Scalar, class Ordinal = int, class Offset = int, ExecutionSpace Exec>
auto read_matrix_market(const Exec& exec, const std::filesystem::path& path,
                        const ReadOptions& options = {}) {
  return to_device<Scalar, Ordinal, Offset>(exec, load_matrix(path, options));
}

/// Reads dense vectors from a Matrix Market file or a plain column of numbers: `load_array`, then
/// `to_device`. It throws what they throw.
///
/// \tparam Scalar the type of the result's elements
/// \param exec the instance that does the copy, for which it waits
/// \param path the file, which may be compressed or an archive
/// \param options the limit on elements that the file does not store
/// \return a View of rank 2 in `exec`'s memory space, with a vector in each column
template <class Scalar, ExecutionSpace Exec>
auto read_matrix_market_array(const Exec& exec, const std::filesystem::path& path,
                              const ReadOptions& options = {}) {
  return to_device<Scalar>(exec, load_array(path, options));
}

/// Writes a Matrix Market file: `to_host`, then `save`. It throws what they throw.
///
/// \param exec the instance that does the copy, for which it waits
/// \param path the file, which is replaced atomically
/// \param[in] data a sparse matrix, or a View of rank 1 or 2
/// \param options the file's format, field and symmetry
template <ExecutionSpace Exec, class Data>
void write_matrix_market(const Exec& exec, const std::filesystem::path& path, const Data& data,
                         const WriteOptions& options = {}) {
  save(path, to_host(exec, data), options);
}

}  // namespace quintet
