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

/// Dense diagonal blocks of the given sizes, each of whose rows needs the same few earlier rows.
/// Within a block, the entries for which `lacks` holds are missing.
HostMatrix supernodes(const std::vector<Size>& sizes,
                      const std::function<bool(Size, Size)>& lacks = nullptr) {
  std::vector<Size> starts;  // of each row's block
  for (const Size size : sizes) starts.insert(starts.end(), size, std::ssize(starts));
  return symmetric(std::ssize(starts), [&](Size row) {
    const Size start = starts[row];
    Columns columns = from_to(start, row);
    if (lacks) std::erase_if(columns, [&](Size col) { return lacks(row, col); });
    if (start > 1) columns.insert(columns.end(), {start / 3, start - 1 - start % 2});
    return columns;
  });
}

}  // namespace

HostMatrix arrow(Size rows, Size hub) {
  return symmetric(rows, [=](Size row) { return row == hub ? from_to(0, row) : Columns{hub}; });
}

HostMatrix uneven_matrix() { return dominant(generate_matrix("rmat:7:8")); }

void change_values(HostMatrix& A, const std::function<void(Size, Size, double&)>& change) {
  const Size parts = A.values.is_complex ? 2 : 1;
  for (Size row = 0; row < A.rows; ++row) {
    for (Size k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      for (Size part = 0; part < parts; ++part)
        change(row, A.columns[k], A.values.parts[k * parts + part]);
    }
  }
}

HostMatrix with_identity_values(HostMatrix A) {
  A.values = {false, std::vector<double>(A.values.size())};
  change_values(A, [](Size row, Size col, double& value) { value = row == col ? 1 : 0; });
  return A;
}

const std::vector<NamedMatrix>& blocked_triangles() {
  const auto unknowns = [](const HostMatrix& mesh, int count) {
    return dominant(with_blocks(mesh, count));
  };
  const std::vector<Size> mixed = {1, 2, 3, 1, 1, 4, 7, 8, 9, 2, 15, 16, 17, 5, 3, 3, 6};
  static const std::vector<NamedMatrix> matrices = {
      {"one block of 2", supernodes({2})},
      {"small supernodes", supernodes(mixed)},
      {"supernodes about as large as a warp", supernodes({31, 32, 1, 33, 2})},
      {"large supernodes", supernodes({3, 64, 100, 65})},
      {"supernodes, unsorted and repeated", jumbled(supernodes(mixed), 1)},
      {"blocks that lack an entry beside the diagonal",
       supernodes(mixed, [](Size row, Size col) { return row % 5 == 0 && col == row - 1; })},
      {"blocks that lack an entry far from it",
       supernodes({40, 12, 6, 33},
                  [](Size row, Size col) { return row % 11 == 0 && col == row - 5; })},
      {"blocks that overlap", symmetric(150, [](Size row) { return from_to(row - 4, row); })},
      {"blocks whose rows need different earlier rows",
       symmetric(300,
                 [](Size row) {
                   Columns columns = from_to(row / 4 * 4, row);
                   columns.push_back(row - 4 - row % 13);
                   return columns;
                 })},
      {"2 unknowns a vertex", unknowns(generate_matrix("grid2d5:12"), 2)},
      {"3 unknowns a vertex, in wide steps", unknowns(layers(150, 3), 3)},
      {"3 unknowns a vertex of a power law", unknowns(generate_matrix("rmat:6:6"), 3)},
      {"6 unknowns a vertex, unsorted and repeated", jumbled(unknowns(chain(20), 6), 2)},
  };
  return matrices;
}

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
