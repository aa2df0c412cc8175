// Matrix Market files and generated matrices, in plain host memory and free of Kokkos.
// <quintet/io.hpp> takes them to and from a device.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quintet {

/// Real or complex numbers, as a file may hold either.
struct HostValues {
  /// Whether each number has two parts. Set it before adding any.
  bool is_complex = false;
  /// The numbers. When complex, real and imaginary parts alternate.
  std::vector<double> parts;

  /// The count of numbers, in which a complex one counts once.
  std::size_t size() const { return is_complex ? parts.size() / 2 : parts.size(); }

  /// One number, with an imaginary part of 0 if it is real.
  ///
  /// \param i its position, which must be less than `size()`
  std::complex<double> operator[](std::size_t i) const {
    return is_complex ? std::complex(parts[2 * i], parts[2 * i + 1]) : std::complex(parts[i]);
  }

  /// Allocates room, as std::vector::reserve does.
  ///
  /// \param count how many numbers there will be in all
  void reserve(std::size_t count) { parts.reserve(is_complex ? 2 * count : count); }

  /// Appends a number.
  ///
  /// \param value the number, whose imaginary part is dropped unless `is_complex`
  void push_back(std::complex<double> value) {
    parts.push_back(value.real());
    if (is_complex) parts.push_back(value.imag());
  }

  /// Compares the kind and every number exactly.
  bool operator==(const HostValues&) const = default;
};

/// A matrix in host memory, in compressed sparse row (CSR) format with indices from 0.
struct HostMatrix {
  /// The number of rows.
  std::int64_t rows = 0;
  /// The number of columns.
  std::int64_t cols = 0;
  /// Where each row starts, and where the last one ends: `rows + 1` offsets, from 0 to `nnz()`.
  std::vector<std::int64_t> row_offsets = {0};
  /// The column index of each entry.
  std::vector<std::int64_t> columns = {};
  /// The value of each entry.
  HostValues values = {};

  /// The number of stored entries.
  std::int64_t nnz() const { return static_cast<std::int64_t>(columns.size()); }
  /// Compares the shape and the arrays exactly, so the order within a row matters.
  bool operator==(const HostMatrix&) const = default;
};

/// Dense vectors in host memory, as the columns of a column-major array.
struct HostArray {
  /// The length of each vector.
  std::int64_t rows = 0;
  /// The number of vectors.
  std::int64_t cols = 0;
  /// The `rows * cols` elements. Element (i, j) is at position `j * rows + i`.
  HostValues values = {};

  /// Compares the shape and every element exactly.
  bool operator==(const HostArray&) const = default;
};

/// How a Matrix Market file lists its entries.
enum class MarketFormat {
  coordinate,  ///< sparse: a row, a column and a value for each entry
  array        ///< dense: the values in column-major order
};

/// The type of a Matrix Market file's values.
enum class MarketField {
  real,     ///< floating-point numbers
  integer,  ///< whole numbers
  complex,  ///< a real and an imaginary part
  pattern   ///< no values: each entry is read as 1
};

/// The symmetry that a Matrix Market file declares. All but `general` store one triangle.
enum class MarketSymmetry {
  general,         ///< none
  symmetric,       ///< A(j, i) = A(i, j)
  skew_symmetric,  ///< A(j, i) = -A(i, j)
  hermitian        ///< A(j, i) = conj(A(i, j))
};

/// The options for reading a Matrix Market file.
struct ReadOptions {
  /// How far the rows, the columns or a dense result's elements may outnumber the file's entries.
  /// Without a limit, a tiny file that declares a huge size could exhaust memory. Error messages
  /// call it by the program's flag, --max-empty-rows.
  std::int64_t max_empty_rows = std::int64_t{1} << 24;
};

/// The options for writing a Matrix Market file.
struct WriteOptions {
  /// How entries are listed. By default coordinate for a sparse matrix and array for a dense one.
  std::optional<MarketFormat> format = std::nullopt;
  /// The type of the values. By default real or complex, as they are. A field that cannot represent
  /// a value is an error, except `pattern`, which drops the values.
  std::optional<MarketField> field = std::nullopt;
  /// Anything but general stores one triangle, and is an error if the matrix lacks that symmetry.
  /// The format has hermitian only for complex values, so others are written as symmetric.
  MarketSymmetry symmetry = MarketSymmetry::general;
};

/// Reads a sparse matrix from Matrix Market data of any kind, as the overload for a path does.
///
/// \param[in,out] in the stream, which may hold compressed data or an archive
/// \param name what error messages call the stream
/// \param options the limit on empty rows
/// \return the matrix, with sorted rows and its symmetry expanded
HostMatrix load_matrix(std::istream& in, const std::string& name, const ReadOptions& options = {});

/// Reads a sparse matrix from a Matrix Market file of any kind. A coordinate file's zeros and
/// repeated entries are kept, but an array file's zeros are dropped.
///
/// \param path the file, which may be compressed or an archive
/// \param options the limit on empty rows
/// \return the matrix, with sorted rows and its symmetry expanded
/// \throws FileError if the file cannot be read or unpacked
/// \throws ParseError if it is malformed
HostMatrix load_matrix(const std::filesystem::path& path, const ReadOptions& options = {});

/// Reads dense vectors from a stream, as the overload for a path does.
///
/// \param[in,out] in the stream, which may hold compressed data or an archive
/// \param name what error messages call the stream
/// \param options the limit on elements that the data does not store
/// \return a vector for each column
HostArray load_array(std::istream& in, const std::string& name, const ReadOptions& options = {});

/// Reads dense vectors from a Matrix Market file of any kind, or from a plain column of numbers
/// with no banner. Absent entries are zero, and repeated ones add up.
///
/// \param path the file, which may be compressed or an archive
/// \param options the limit on elements that the file does not store
/// \return a vector for each of the file's columns
/// \throws FileError if the file cannot be read or unpacked
/// \throws ParseError if it is malformed
HostArray load_array(const std::filesystem::path& path, const ReadOptions& options = {});

/// Writes a sparse matrix as Matrix Market text, whose numbers read back exactly.
///
/// \param[in,out] out the stream
/// \param[in] A the matrix
/// \param options the format, field and symmetry
/// \throws ArgumentError if the options do not suit the matrix
/// \throws FileError if the stream fails
void save(std::ostream& out, const HostMatrix& A, const WriteOptions& options = {});

/// Writes dense vectors as Matrix Market text, whose numbers read back exactly.
///
/// \param[in,out] out the stream
/// \param[in] x the vectors
/// \param options the format, field and symmetry
/// \throws ArgumentError if the options do not suit the vectors
/// \throws FileError if the stream fails
void save(std::ostream& out, const HostArray& x, const WriteOptions& options = {});

/// Writes a sparse matrix to an uncompressed Matrix Market file, whose numbers read back exactly.
///
/// \param path the file, which is replaced atomically
/// \param[in] A the matrix
/// \param options the format, field and symmetry
/// \throws ArgumentError if the options do not suit the matrix, or for a name such as A.mtx.gz
/// \throws FileError if the file cannot be written
void save(const std::filesystem::path& path, const HostMatrix& A, const WriteOptions& options = {});

/// Writes dense vectors to an uncompressed Matrix Market file, whose numbers read back exactly.
///
/// \param path the file, which is replaced atomically
/// \param[in] x the vectors
/// \param options the format, field and symmetry
/// \throws ArgumentError if the options do not suit the vectors, or for a name such as x.mtx.gz
/// \throws FileError if the file cannot be written
void save(const std::filesystem::path& path, const HostArray& x, const WriteOptions& options = {});

/// Generates a test matrix, which is the same on every platform.
///
/// \param recipe a stencil on a grid of side N (grid2d5:N, grid3d7:N, grid3d27:N or fem3dof:N), a
///   random graph of 2^S rows with E draws a row (rmat:S:E or uniform:S:E), or both (mixed:N)
/// \param seed the seed of the random numbers
/// \return a square matrix with sorted rows, random values and a dominant diagonal
/// \throws ArgumentError if the recipe is unknown, or would make more than 2^30 entries
HostMatrix generate_matrix(std::string_view recipe, std::uint64_t seed = 0);

namespace detail {

/// Throws StructureError unless the arrays describe a matrix of the stated size.
void require_consistent(const HostMatrix& A);
void require_consistent(const HostArray& x);

}  // namespace detail
}  // namespace quintet
