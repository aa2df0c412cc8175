#include "reference/inputs.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <random>
#include <utility>

namespace quintet::reference {

namespace fs = std::filesystem;

std::vector<fs::path> data_files(const std::string& subfolder) {
  const char* root = std::getenv("QUINTET_DATA");
  if (root == nullptr || !fs::is_directory(fs::path(root) / subfolder)) return {};
  std::vector<fs::path> files(fs::directory_iterator(fs::path(root) / subfolder), {});
  std::sort(files.begin(), files.end());
  return files;
}

HostValues random_values(std::int64_t count, bool is_complex, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  HostValues values{is_complex, std::vector<double>(count * (is_complex ? 2 : 1))};
  for (double& part : values.parts) part = uniform(engine);
  return values;
}

HostArray random_array(std::int64_t rows, std::int64_t cols, bool is_complex, std::uint64_t seed) {
  return {rows, cols, random_values(rows * cols, is_complex, seed)};
}

HostSparseVector random_sparse_vector(std::int64_t length, std::int64_t size, bool is_complex,
                                      std::uint64_t seed) {
  HostSparseVector x = {length, {}, random_values(size, is_complex, seed)};
  std::mt19937_64 engine(~seed);
  for (std::int64_t i = 0; i < length && x.size() < size; ++i) {
    const auto left = static_cast<std::uint64_t>(length - i);
    if (static_cast<std::int64_t>(engine() % left) < size - x.size()) x.indices.push_back(i);
  }
  return x;
}

HostMatrix symmetrised(const HostMatrix& A) {
  std::vector<std::int64_t> ends(A.rows + 1);
  for (const std::int64_t column : A.columns) ++ends[column + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::int64_t> entering(A.columns.size());
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      entering[ends[A.columns[k]]++] = row;
    }
  }
  HostMatrix result = {A.rows, A.cols};
  result.columns.reserve(2 * A.columns.size());
  std::vector<std::int64_t> both;
  for (std::int64_t row = 0; row < A.rows; ++row) {
    both.clear();
    std::merge(A.columns.begin() + A.row_offsets[row], A.columns.begin() + A.row_offsets[row + 1],
               entering.begin() + (row == 0 ? 0 : ends[row - 1]), entering.begin() + ends[row],
               std::back_inserter(both));
    std::unique_copy(both.begin(), both.end(), std::back_inserter(result.columns));
    result.row_offsets.push_back(result.nnz());
  }
  result.values.parts.assign(result.columns.size(), 1);
  return result;
}

HostMatrix with_dominant_diagonal(const HostMatrix& A, bool keeps_upper) {
  std::vector<double> weights(A.rows, 1);
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const std::int64_t col = A.columns[k];
      if (col == row || (col > row && !keeps_upper)) continue;
      const double size = std::abs(A.values[k]);
      weights[row] += size;
      if (keeps_upper) weights[col] += size;
    }
  }
  HostMatrix result{.rows = A.rows, .cols = A.cols, .values = {A.values.is_complex, {}}};
  result.columns.reserve(A.nnz() + A.rows);
  result.values.reserve(A.nnz() + A.rows);
  const auto add = [&](std::int64_t col, std::complex<double> value) {
    result.columns.push_back(col);
    result.values.push_back(value);
  };
  for (std::int64_t row = 0; row < A.rows; ++row) {
    bool has_diagonal = false;
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const std::int64_t col = A.columns[k];
      if (col == row || (col > row && !keeps_upper)) continue;
      if (col > row && !std::exchange(has_diagonal, true)) add(row, weights[row]);
      add(col, A.values[k]);
    }
    if (!has_diagonal) add(row, weights[row]);
    result.row_offsets.push_back(result.nnz());
  }
  return result;
}

std::optional<HostBlocks> as_blocks(const HostMatrix& A, int size) {
  if (A.rows % size != 0 || A.cols % size != 0) return std::nullopt;
  HostBlocks blocks = {
      {A.rows / size, A.cols / size, {0}, {}, {}}, size, {A.values.is_complex, {}}};
  for (std::int64_t top = 0; top < A.rows; top += size) {
    const std::int64_t first = A.row_offsets[top];
    const std::int64_t length = A.row_offsets[top + 1] - first;
    if (length % size != 0) return std::nullopt;
    for (int i = 2; i <= size; ++i) {
      if (A.row_offsets[top + i] != first + i * length) return std::nullopt;
    }
    for (std::int64_t k = first; k < first + length; k += size) {
      const std::int64_t column = A.columns[k] / size;
      blocks.pattern.columns.push_back(column);
      for (int i = 0; i < size * size; ++i) {
        const std::int64_t entry = k + i / size * length + i % size;
        if (A.columns[entry] != column * size + i % size) return std::nullopt;
        blocks.values.push_back(A.values[entry]);
      }
    }
    blocks.pattern.row_offsets.push_back(std::ssize(blocks.pattern.columns));
  }
  return blocks;
}

std::string shell_quoted(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace quintet::reference
