#include "sptrsv/triangles.hpp"

#include <algorithm>
#include <random>

#include "reference/inputs.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;

HostMatrix dominant(const HostMatrix& A) { return reference::with_dominant_diagonal(A, true); }

/// Sorted, with an entry above the diagonal for each that `earlier` names below it.
HostMatrix symmetric(Size rows, const std::function<Columns(Size)>& earlier) {
  std::vector<Columns> all(rows);
  for (Size row = 0; row < rows; ++row) {
    for (const Size col : earlier(row)) {
      if (col < 0 || col >= row) continue;
      all[row].push_back(col);
      all[col].push_back(row);
    }
  }
  for (Columns& columns : all) std::sort(columns.begin(), columns.end());
  return dominant(matrix_by_rows(rows, rows, [&](Size row) { return all[row]; }));
}

Columns from_to(Size first, Size end) {
  Columns columns;
  for (Size col = first; col < end; ++col) columns.push_back(col);
  return columns;
}

/// Steps of `width` rows, each of which needs rows up to three steps back.
HostMatrix layers(Size width, Size count) {
  return symmetric(width * count, [=](Size row) {
    const Size start = row / width * width;
    return Columns{start - 1 - row % width, start - 1 - row * 7 % (3 * width)};
  });
}

}  // namespace

HostMatrix chain(Size rows) {
  return symmetric(rows, [](Size row) { return Columns{row - 1}; });
}

HostMatrix jumbled(const HostMatrix& A, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  HostMatrix result{.rows = A.rows, .cols = A.cols, .values = {A.values.is_complex, {}}};
  for (Size row = 0; row < A.rows; ++row) {
    std::vector<std::pair<Size, std::complex<double>>> entries;
    for (Size k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const int pieces = engine() % 4 == 0 ? 2 : 1;
      entries.insert(entries.end(), pieces, {A.columns[k], A.values[k] / double(pieces)});
    }
    std::shuffle(entries.begin(), entries.end(), engine);
    for (const auto& [col, value] : entries) {
      result.columns.push_back(col);
      result.values.push_back(value);
    }
    result.row_offsets.push_back(result.nnz());
  }
  return result;
}

const std::vector<NamedMatrix>& awkward_triangles() {
  const auto none = [](Size /*row*/) { return Columns{}; };
  const auto dense = [](Size row) { return from_to(0, row); };
  static const std::vector<NamedMatrix> matrices = {
      {"0 x 0", symmetric(0, none)},
      {"1 x 1", symmetric(1, none)},
      {"2 x 2", chain(2)},
      {"diagonal", symmetric(70, none)},
      {"a warp and one row", chain(33)},
      {"a chain through many phases of the barriers", chain(700)},
      {"chains that cross within a warp",
       symmetric(200,
                 [](Size row) {
                   return Columns{row - 2 - row % 5, row % 7 == 0 ? row - 1 : -1};
                 })},
      {"dense, so that rows have every length", symmetric(290, dense)},
      {"dense, unsorted and repeated", jumbled(symmetric(150, dense), 1)},
      {"rows of many batches among short ones",
       symmetric(1800,
                 [](Size row) {
                   return row % 599 == 0 ? from_to(0, row) : Columns{row - 1 - row % 40};
                 })},
      {"steps of more slices than a block has warps", layers(800, 5)},
      {"steps wider than the ring", layers(2100, 4)},
      {"dependencies at every distance round the ring",
       symmetric(4500,
                 [](Size row) {
                   return Columns{row - 30, row - 1950 - row % 160};
                 })},
      {"5-point stencil", generate_matrix("grid2d5:37")},
      {"5-point stencil, unsorted and repeated", jumbled(generate_matrix("grid2d5:20"), 2)},
      {"27-point stencil", generate_matrix("grid3d27:7")},
      {"stencil of blocks", generate_matrix("fem3dof:4")},
      {"power law", dominant(generate_matrix("rmat:10:8"))},
      {"power law, unsorted and repeated", jumbled(dominant(generate_matrix("rmat:9:16")), 3)},
  };
  return matrices;
}

HostMatrix random_triangles(std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto below = [&](Size limit) { return static_cast<Size>(engine() % limit); };
  const auto any_size = [&](int bits) { return 1 + below(Size{2} << below(bits)); };
  const Size rows = any_size(12);
  const Size reach = any_size(12);
  const Size typical = any_size(4);
  const HostMatrix A = dominant(matrix_by_rows(rows, rows, [&](Size row) {
    Columns columns(below(40) == 0 ? any_size(10) : below(typical + 1));
    for (Size& col : columns)
      col = std::clamp(row + below(2 * reach + 1) - reach, Size{0}, rows - 1);
    std::sort(columns.begin(), columns.end());
    return columns;
  }));
  return below(2) == 0 ? A : jumbled(A, seed);
}

}  // namespace quintet::test
