#include "conv/clouds.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
#include <utility>

#include "reference/inputs.hpp"

namespace quintet::test {
namespace {

constexpr int grid_side = 20;
constexpr int grid_start = -10;
constexpr int grid_cells = grid_side * grid_side * grid_side;

/// -1 outside the grid.
int grid_row(int x, int y, int z) {
  if (std::min({x, y, z}) < grid_start || std::max({x, y, z}) >= grid_start + grid_side) return -1;
  return ((x - grid_start) * grid_side + y - grid_start) * grid_side + z - grid_start;
}

std::vector<std::int64_t> grid_rows(const Voxels& cloud) {
  std::vector<std::int64_t> rows;
  for (const auto& [batch, x, y, z] : cloud.voxels) {
    rows.push_back(grid_row(x, y, z));
    if (batch != 0 || rows.back() < 0) throw std::out_of_range("a voxel is outside the grid");
  }
  return rows;
}

}  // namespace

Rows random_rows(std::int64_t rows, std::int64_t cols, std::uint64_t seed) {
  return {rows, cols, reference::random_values(rows * cols, false, seed).parts};
}

Cells random_cells(int count, PerAxis sides, Voxel corner, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto below = [&](int end) { return static_cast<int>(engine() % end); };
  Cells cells(count, corner);
  for (Voxel& cell : cells) {
    cell[1] += below(sides.x);
    cell[2] += below(sides.y);
    cell[3] += below(sides.z);
  }
  return cells;
}

Cells all_cells(PerAxis sides, Voxel corner) {
  Cells cells;
  for (int x = 0; x < sides.x; ++x) {
    for (int y = 0; y < sides.y; ++y) {
      for (int z = 0; z < sides.z; ++z) {
        cells.push_back({corner[0], corner[1] + x, corner[2] + y, corner[3] + z});
      }
    }
  }
  return cells;
}

Cells joined(const std::vector<Cells>& parts) {
  Cells all;
  for (const Cells& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Voxels random_voxels(int count, PerAxis stride, std::uint64_t seed) {
  const int side = 1 + static_cast<int>(std::cbrt(2.5 * count));
  const PerAxis sides = {side * stride.x, side * stride.y, side * stride.z};
  const Voxel corner = {0, -sides.x / 2, -sides.y / 2, -sides.z / 2};
  return reference::find_voxels(random_cells(count, sides, corner, seed), stride);
}

MapProblem::MapProblem(Voxels from, MapOptions options, std::optional<Voxels> to)
    : input(std::move(from)), geometry(std::move(options)), given_output(std::move(to)) {}

Voxels MapProblem::output() const {
  return given_output ? *given_output : reference::outputs_of(input, geometry);
}

int MapProblem::volume() const {
  return geometry.kernel_size.x * geometry.kernel_size.y * geometry.kernel_size.z;
}

MapProblem MapProblem::transposed() const {
  MapProblem back = {output(), geometry, input};
  back.geometry.stride = 1;
  back.geometry.output_padding = 0;
  back.geometry.transposed = !geometry.transposed;
  return back;
}

Rows dense_conv(const MapProblem& map, const Rows& features, const Rows& weights) {
  const Voxels output = map.output();
  Rows from = Rows::zeros(grid_cells, features.cols);
  const std::vector<std::int64_t> dense_rows = grid_rows(map.input);
  for (std::int64_t i = 0; i < features.rows; ++i) {
    for (std::int64_t in = 0; in < features.cols; ++in) from(dense_rows[i], in) = features(i, in);
  }

  // A convolution gathers from a cell's window, and a transposed one scatters to it.
  const bool scatters = map.geometry.transposed;
  const PerAxis size = map.geometry.kernel_size;
  const PerAxis dilation = map.geometry.dilation;
  const PerAxis unit = scatters ? output.stride : map.input.stride;
  const PerAxis padding = map.geometry.padding.value_or(PerAxis(
      (size.x - 1) / 2 * dilation.x, (size.y - 1) / 2 * dilation.y, (size.z - 1) / 2 * dilation.z));
  const Cells window = all_cells(size);
  Rows to = Rows::zeros(grid_cells, weights.cols);
  for (const Voxel& cell : all_cells(grid_side, {0, grid_start, grid_start, grid_start})) {
    const int centre = grid_row(cell[1], cell[2], cell[3]);
    for (std::int64_t k = 0; k < std::ssize(window); ++k) {
      const int other = grid_row(cell[1] + (window[k][1] * dilation.x - padding.x) * unit.x,
                                 cell[2] + (window[k][2] * dilation.y - padding.y) * unit.y,
                                 cell[3] + (window[k][3] * dilation.z - padding.z) * unit.z);
      if (other < 0) continue;
      for (std::int64_t in = 0; in < from.cols; ++in) {
        for (std::int64_t out = 0; out < to.cols; ++out) {
          to(scatters ? other : centre, out) +=
              from(scatters ? centre : other, in) * weights(k * from.cols + in, out);
        }
      }
    }
  }
  return to.select(grid_rows(output));
}

std::vector<MapProblem> maps_on_a_small_grid() {
  const Cells cells = random_cells(200, 9, {0, -4, -4, -4});
  const Voxels fine = reference::find_voxels(cells);
  const Voxels coarse = reference::find_voxels(cells, 2);
  const Voxels positive = reference::find_voxels(random_cells(30, 4));
  const Voxels around = reference::find_voxels(all_cells(8, {0, -2, -2, -2}));
  return {{fine},
          {fine, {.kernel_size = {2, 3, 4}, .dilation = {3, 1, 2}}},
          {fine, {.stride = 2}},
          {fine, {.kernel_size = 2, .stride = {2, 1, 3}}},
          {coarse, {.stride = 2}},
          {coarse, {.transposed = true}, fine},
          {coarse, {.kernel_size = 2, .transposed = true}, fine},
          {coarse, {}, around},
          {fine, {.kernel_size = 1}},
          {fine, {.stride = 2, .padding = PerAxis(1, 0, 2)}},
          {coarse, {.stride = 2, .transposed = true, .padding = 1}},
          // An even kernel reaches outputs at negative coordinates, which no input has.
          {positive, {.kernel_size = 2}, around},
          {positive, {.kernel_size = {4, 2, 2}, .transposed = true}, around}};
}

}  // namespace quintet::test
