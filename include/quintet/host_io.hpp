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
  bool is_complex = false;
  std::vector<double> parts;  ///< when complex, real and imaginary parts alternate

  std::size_t size() const { return is_complex ? parts.size() / 2 : parts.size(); }

  std::complex<double> operator[](std::size_t i) const {
    return is_complex ? std::complex(parts[2 * i], parts[2 * i + 1]) : std::complex(parts[i]);
  }

  void reserve(std::size_t count) { parts.reserve(is_complex ? 2 * count : count); }

  /// Drops the imaginary part unless `is_complex`.
  void push_back(std::complex<double> value) {
    parts.push_back(value.real());
    if (is_complex) parts.push_back(value.imag());
  }

  bool operator==(const HostValues&) const = default;
};

/// Compressed sparse rows, counted from zero.
struct HostMatrix {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<std::int64_t> row_offsets = {0};
  std::vector<std::int64_t> columns = {};
  HostValues values = {};

  std::int64_t nnz() const { return static_cast<std::int64_t>(columns.size()); }
  bool operator==(const HostMatrix&) const = default;
};

/// Dense vectors, one column after another.
struct HostArray {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  HostValues values = {};

  bool operator==(const HostArray&) const = default;
};

enum class MarketFormat { coordinate, array };
enum class MarketField { real, integer, complex, pattern };
enum class MarketSymmetry { general, symmetric, skew_symmetric, hermitian };

struct ReadOptions {
  /// How far the rows or the columns may outnumber the file's entries. Empty rows take memory that
  /// nothing in the file vouches for, so without a limit a header alone could exhaust it.
  /// Errors call it by the program's flag, --max-empty-rows.
  std::int64_t max_empty_rows = std::int64_t{1} << 24;
};

struct WriteOptions {
  /// By default coordinate for a sparse matrix and array for a dense one.
  std::optional<MarketFormat> format = std::nullopt;
  /// By default real or complex, as the values are.
  std::optional<MarketField> field = std::nullopt;
  /// Anything but general stores one triangle, and is an error if the matrix lacks that symmetry.
  /// The format has hermitian only for complex values, so others are written as symmetric.
  MarketSymmetry symmetry = MarketSymmetry::general;
};

/// Reads a Matrix Market file of any kind, which may be compressed or in an archive. Rows come
/// sorted, with symmetry expanded. A coordinate file's zeros and repeated entries are kept, but an
/// array file's zeros are no entries. `name` stands for the stream in error messages.
HostMatrix load_matrix(std::istream& in, const std::string& name, const ReadOptions& options = {});
HostMatrix load_matrix(const std::filesystem::path& path, const ReadOptions& options = {});

/// As load_matrix, but dense: absent entries are zero and repeated ones add up. It also reads a
/// plain column of numbers, with no banner.
HostArray load_array(std::istream& in, const std::string& name, const ReadOptions& options = {});
HostArray load_array(const std::filesystem::path& path, const ReadOptions& options = {});

/// Writes numbers so that they read back exactly. A file is replaced whole or not at all. It is
/// not compressed, and a name such as A.mtx.gz is an error.
void save(std::ostream& out, const HostMatrix& A, const WriteOptions& options = {});
void save(std::ostream& out, const HostArray& x, const WriteOptions& options = {});
void save(const std::filesystem::path& path, const HostMatrix& A, const WriteOptions& options = {});
void save(const std::filesystem::path& path, const HostArray& x, const WriteOptions& options = {});

/// A test matrix with sorted rows, seeded random values and a dominant diagonal. `recipe` is one of
/// grid2d5:N, grid3d7:N, grid3d27:N, fem3dof:N, mixed:N, rmat:S:E and uniform:S:E.
HostMatrix generate_matrix(std::string_view recipe, std::uint64_t seed = 0);

namespace detail {

/// Throws StructureError unless the arrays describe a matrix of the stated size.
void require_consistent(const HostMatrix& A);
void require_consistent(const HostArray& x);

}  // namespace detail
}  // namespace quintet
