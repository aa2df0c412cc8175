#include "csr_file.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <quintet/error.hpp>

namespace quintet::perf {
namespace {

/// Reads `count` numbers of type Stored, through a buffer that stays in the cache.
template <class Stored, class T>
std::vector<T> read_numbers(std::istream& in, std::int64_t count) {
  std::vector<T> numbers;
  numbers.reserve(count);
  std::vector<Stored> buffer(1 << 15);
  while (std::ssize(numbers) < count) {
    const std::int64_t size = std::min(count - std::ssize(numbers), std::ssize(buffer));
    const auto bytes = static_cast<std::streamsize>(size * sizeof(Stored));
    if (!in.read(reinterpret_cast<char*>(buffer.data()), bytes)) throw Error("it ends early");
    numbers.insert(numbers.end(), buffer.begin(), buffer.begin() + size);
  }
  return numbers;
}

HostMatrix read_csr(std::istream& in, std::uintmax_t file_bytes) {
  const auto sizes = read_numbers<std::int64_t, std::int64_t>(in, 3);
  for (const std::int64_t size : sizes) {
    if (size < 0 || size >= std::numeric_limits<std::int32_t>::max())
      throw Error("its header has a size of ", size);
  }
  HostMatrix A = {sizes[0], sizes[1]};
  const std::int64_t entries = sizes[2];
  const std::uintmax_t bytes = 3 * sizeof(std::int64_t) + entries * sizeof(double) +
                               (A.rows + 1 + entries) * sizeof(std::int32_t);
  if (file_bytes != bytes) {
    throw Error("it has ", file_bytes, " bytes, but ", A.rows, " rows and ", entries,
                " entries take ", bytes);
  }
  A.row_offsets = read_numbers<std::int32_t, std::int64_t>(in, A.rows + 1);
  A.columns = read_numbers<std::int32_t, std::int64_t>(in, entries);
  A.values.parts = read_numbers<double, double>(in, entries);
  detail::require_consistent(A);
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      if (k > A.row_offsets[row] && A.columns[k] <= A.columns[k - 1])
        throw Error("row ", row, ", counted from 0, is unsorted or repeats a column");
      if (!std::isfinite(A.values.parts[k]))
        throw Error("row ", row, ", counted from 0, has a value that is not finite");
    }
  }
  return A;
}

}  // namespace

HostMatrix load_csr_file(const std::filesystem::path& path) {
  std::error_code failure;
  const std::uintmax_t bytes = std::filesystem::file_size(path, failure);
  std::ifstream in(path, std::ios::binary);
  if (failure || !in) throw FileError("cannot read ", path.string());
  try {
    return read_csr(in, bytes);
  } catch (const Error& error) {
    throw FileError("", path.string(), " is not a valid .csr file: ", error.what());
  }
}

}  // namespace quintet::perf
