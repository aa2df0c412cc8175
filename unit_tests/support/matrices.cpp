#include "support/matrices.hpp"

#include <algorithm>
#include <random>

#include "reference/inputs.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;

auto always(Size length) {
  return [length](Size /*row*/) { return length; };
}

/// The given diagonals, of which `keeps` can drop entries.
HostMatrix diagonals(Size rows, Size cols, const Columns& offsets,
                     const std::function<bool()>& keeps) {
  return matrix_by_rows(rows, cols, [&](Size row) {
    Columns columns;
    for (const Size offset : offsets) {
      if (row + offset >= 0 && row + offset < cols && keeps()) columns.push_back(row + offset);
    }
    return columns;
  });
}

HostMatrix with_stored_zeros(HostMatrix A) {
  for (std::size_t k = 0; k < A.values.parts.size(); k += 2) A.values.parts[k] = 0;
  return A;
}

/// One entry a row, at the last offsets that 16 bits reach and the first that they do not.
HostMatrix at_the_edge_of_16_bits() {
  constexpr Size middle = 40'000;
  const Columns reaches = {32'767, -32'767, 32'768, -32'768};
  return matrix_by_rows(128, 2 * middle, [&](Size row) {
    return Columns{row % 32 == 5 ? middle + reaches[row / 32] : middle};
  });
}

}  // namespace

HostMatrix matrix_by_rows(Size rows, Size cols, const std::function<Columns(Size)>& columns_of) {
  HostMatrix A{rows, cols};
  for (Size row = 0; row < rows; ++row) {
    for (const Size col : columns_of(row)) A.columns.push_back(col);
    A.row_offsets.push_back(A.nnz());
  }
  return with_new_values(std::move(A), false, 1);
}

HostMatrix scattered_matrix(Size rows, Size cols, const std::function<Size(Size)>& length_of) {
  std::mt19937_64 engine(rows + cols);
  return matrix_by_rows(rows, cols, [&](Size row) {
    Columns columns(cols == 0 ? 0 : length_of(row));
    for (Size& col : columns) col = static_cast<Size>(engine() % cols);
    return columns;
  });
}

HostMatrix with_blocks(const HostMatrix& A, int block) {
  return matrix_by_rows(A.rows * block, A.cols * block, [&](Size row) {
    Columns columns;
    for (Size k = A.row_offsets[row / block]; k < A.row_offsets[row / block + 1]; ++k) {
      for (int j = 0; j < block; ++j) columns.push_back(A.columns[k] * block + j);
    }
    return columns;
  });
}

HostMatrix with_new_values(HostMatrix A, bool is_complex, std::uint64_t seed) {
  A.values = reference::random_values(A.nnz(), is_complex, seed);
  return A;
}

HostMatrix made_complex(HostMatrix A, std::uint64_t seed) {
  if (A.values.is_complex) return A;
  const HostValues imaginary = reference::random_values(A.nnz(), false, seed);
  HostValues values{true, {}};
  for (std::size_t k = 0; k < A.values.size(); ++k) {
    values.push_back(A.values[k] * std::complex(1.0, imaginary.parts[k]));
  }
  A.values = values;
  return A;
}

const std::vector<NamedMatrix>& awkward_matrices() {
  const auto all = [] { return true; };
  const auto up_to = [](Size most) { return [most](Size row) { return row * 7 % (most + 1); }; };
  static const std::vector<NamedMatrix> matrices = {
      {"0 x 0", scattered_matrix(0, 0, always(0))},
      {"0 x n", scattered_matrix(0, 5, always(0))},
      {"n x 0", scattered_matrix(5, 0, always(0))},
      {"no entries", scattered_matrix(40, 30, always(0))},
      {"1 x 1", scattered_matrix(1, 1, always(1))},
      {"more entries than places", scattered_matrix(2, 2, always(90))},
      {"one row across many tiles", scattered_matrix(1, 700, always(40'000))},
      {"one column", scattered_matrix(1100, 1, always(1))},
      {"tall and thin", scattered_matrix(900, 11, always(9))},
      {"stored zeros", with_stored_zeros(scattered_matrix(70, 70, up_to(9)))},
      {"empty rows at both ends",
       scattered_matrix(4500, 60, [](Size row) { return row > 2100 && row < 2200 ? 30 : 0; })},
      {"rows that end with their tiles", scattered_matrix(9, 300, always(256))},
      {"rows as long as merge path snaps", scattered_matrix(70, 300, always(64))},
      {"rows just longer", scattered_matrix(70, 300, always(65))},
      {"every length", scattered_matrix(150, 200, up_to(149))},
      {"long rows among short ones",
       scattered_matrix(700, 900, [](Size row) { return row % 233 == 0 ? 2100 : row % 3; })},
      {"columns past 16 bits", scattered_matrix(100, 150'000, up_to(12))},
      {"columns at the edge of 16 bits", at_the_edge_of_16_bits()},
      {"unsorted and repeated diagonals", diagonals(200, 190, {3, -40, 3, 0, 70}, all)},
      {"5-point stencil", generate_matrix("grid2d5:23")},
      {"27-point stencil", generate_matrix("grid3d27:6")},
      {"stencil of blocks", generate_matrix("fem3dof:4")},
      {"scattered 2 x 2 blocks", with_blocks(scattered_matrix(51, 40, up_to(5)), 2)},
      {"scattered 3 x 3 blocks", with_blocks(scattered_matrix(211, 50, up_to(4)), 3)},
      {"scattered 7 x 7 blocks", with_blocks(scattered_matrix(23, 9, up_to(3)), 7)},
      {"power law", generate_matrix("rmat:9:8")},
      {"mixed", generate_matrix("mixed:7")},
  };
  return matrices;
}

HostMatrix random_matrix(std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto below = [&](Size limit) { return static_cast<Size>(engine() % limit); };
  const auto any_size = [&](int bits) { return below(Size{2} << below(bits)); };
  const Size rows = any_size(10);
  const Size cols = any_size(17);
  const Size typical = 1 + any_size(5);
  switch (below(4)) {
    case 0:
      return scattered_matrix(rows, cols, [&](Size /*row*/) { return below(typical + 1); });
    case 1:
      return scattered_matrix(rows, cols,
                              [&](Size /*row*/) { return any_size(below(20) == 0 ? 12 : 3); });
    case 2: {
      const auto length = [&](Size /*row*/) { return below(5); };
      return with_blocks(scattered_matrix(rows / 4, cols / 8, length),
                         2 + static_cast<int>(below(8)));
    }
    default: {
      Columns offsets(std::min(typical, Size{9}));
      for (Size& offset : offsets) offset = below(41) - 20;
      return diagonals(rows, rows + below(9), offsets, [&] { return below(30) != 0; });
    }
  }
}

}  // namespace quintet::test
