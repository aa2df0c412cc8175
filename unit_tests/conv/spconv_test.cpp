// Against spconv's own results, in $QUINTET_DATA/clouds/spconv_oracle.npz. Its voxels count in each
// layer's own cells, and its geometries are rows of kernel, stride, padding, dilation and grid.
#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <sstream>
#include <utility>

#include "conv/targets.hpp"
#include "reference/inputs.hpp"

namespace quintet::test {
namespace {

using Oracle = std::map<std::string, Rows>;

/// A NumPy array of int16, int64 or float32, with all ranks but the last as rows.
Rows rows_of_npy(const std::string& bytes) {
  const std::size_t start = bytes.find('\n', 10) + 1;
  const std::string header = bytes.substr(0, start);
  std::vector<std::int64_t> shape;
  std::istringstream extents(header.substr(header.find('(', 10) + 1));
  for (std::int64_t extent = 0; extents >> extent; extents.ignore()) shape.push_back(extent);
  Rows rows = {1, shape.back()};
  const auto read = [&]<class T>(T value) {
    for (std::size_t at = start; at < bytes.size(); at += sizeof(T)) {
      std::memcpy(&value, &bytes[at], sizeof(T));
      rows.values.push_back(static_cast<double>(value));
    }
  };
  if (header.find("<i2") != std::string::npos) read(std::int16_t{});
  if (header.find("<i8") != std::string::npos) read(std::int64_t{});
  if (header.find("<f4") != std::string::npos) read(float{});
  rows.rows = std::ssize(rows.values) / rows.cols;
  if (header.find("True") == std::string::npos) return rows;
  Rows by_rows = rows;
  for (std::int64_t i = 0; i < std::ssize(rows.values); ++i) {
    std::int64_t position = 0;
    for (std::int64_t rest = i; const std::int64_t extent : shape) {
      position = position * extent + std::exchange(rest, rest / extent) % extent;
    }
    by_rows.values[position] = rows.values[i];
  }
  return by_rows;
}

Oracle read_oracle() {
  Oracle arrays;
  for (const std::filesystem::path& file : reference::data_files("clouds")) {
    if (file.filename() != "spconv_oracle.npz") continue;
    const std::shared_ptr<archive> zip(archive_read_new(), archive_read_free);
    archive_read_support_format_zip(zip.get());
    EXPECT_EQ(archive_read_open_filename(zip.get(), file.c_str(), 1 << 16), ARCHIVE_OK);
    for (archive_entry* entry = nullptr;
         archive_read_next_header(zip.get(), &entry) == ARCHIVE_OK;) {
      std::string bytes(archive_entry_size(entry), '\0');
      EXPECT_EQ(archive_read_data(zip.get(), bytes.data(), bytes.size()), std::ssize(bytes));
      arrays[std::filesystem::path(archive_entry_pathname(entry)).replace_extension()] =
          rows_of_npy(bytes);
    }
  }
  return arrays;
}

PerAxis row_as_axes(const Rows& rows, int row) {
  return {static_cast<int>(rows(row, 0)), static_cast<int>(rows(row, 1)),
          static_cast<int>(rows(row, 2))};
}

Voxels voxels_from(const Rows& cells, const PerAxis& stride, const PerAxis& grid) {
  Voxels voxels = {.stride = stride, .grid = grid};
  for (std::int64_t i = 0; i < cells.rows; ++i) {
    const auto at = [&](int axis) { return static_cast<int>(cells(i, cells.cols - 3 + axis)); };
    voxels.voxels.push_back(
        {cells.cols == 4 ? at(-1) : 0, at(0) * stride.x, at(1) * stride.y, at(2) * stride.z});
  }
  return voxels;
}

void expect_layer(const ConvTarget& target, const Oracle& oracle, const std::string& name) {
  SCOPED_TRACE(name + " on " + target.name);
  const bool is_inverse = name.starts_with("inverse_");
  const std::string forward = is_inverse ? name.substr(name.find('_') + 1) : name;
  const Rows& geometry = oracle.at(forward + "/geometry");
  MapProblem map = {
      voxels_from(oracle.at("input/voxels"), 1, row_as_axes(oracle.at("input/grid"), 0)),
      {row_as_axes(geometry, 0), row_as_axes(geometry, 1), row_as_axes(geometry, 3),
       name.starts_with("transpose")}};
  if (!name.starts_with("subm")) map.geometry.padding = row_as_axes(geometry, 2);
  const Voxels output = target.map_on(map, target.backend, is_inverse ? 1 : 0).back().output;
  const Voxels expected = voxels_from(oracle.at(name + "/voxels"), output.stride,
                                      row_as_axes(oracle.at(name + "/geometry"), 4));
  ASSERT_TRUE(output.voxels == expected.voxels && output.grid == expected.grid);

  const Rows& features = oracle.at((is_inverse ? forward : "input") + "/features");
  const Rows& wanted = oracle.at(name + "/features");
  if (name.starts_with("maxpool")) {
    Rows pooled =
        target.pool_on({map, features, {}}, wanted, Reduction::max, target.backend).output;
    for (double& value : pooled.values) value = std::max(value, 0.0);  // where spconv's CPU starts
    EXPECT_EQ(pooled, wanted);
  } else {
    EXPECT_TRUE(target.gives(
        wanted, {is_inverse ? map.transposed() : map, features, oracle.at(name + "/weights")}));
  }
}

TEST(ConvData, SpconvsLayers) {
  const Oracle oracle = read_oracle();
  if (oracle.empty()) GTEST_SKIP() << "$QUINTET_DATA/clouds has no spconv_oracle.npz";
  int layers = 0;
  for (const auto& [key, array] : oracle) {
    if (!key.ends_with("/geometry")) continue;
    ++layers;
    for (const ConvTarget& target : map_targets()) {
      expect_layer(target, oracle, key.substr(0, key.find('/')));
    }
  }
  EXPECT_EQ(layers, 17);
}

TEST(ConvData, SpconvsVoxeliser) {
  const Oracle oracle = read_oracle();
  if (oracle.empty()) GTEST_SKIP() << "$QUINTET_DATA/clouds has no spconv_oracle.npz";
  const Rows& scan = oracle.at("voxelize/points");
  const std::vector<double>& size = oracle.at("voxelize/size").values;
  const std::vector<double>& range = oracle.at("voxelize/range").values;
  PointProblem problem = {Rows::zeros(scan.rows, 3), scan, {size[0], size[1], size[2]}};
  for (std::int64_t i = 0; i < 3 * scan.rows; ++i)
    problem.points(i / 3, i % 3) = scan(i / 3, i % 3);
  problem.other_options.range =
      PointRange{{range[0], range[1], range[2]}, {range[3], range[4], range[5]}};
  for (const ConvTarget& target : map_targets()) {
    for (const auto& [cap, name] :
         {std::pair(0, "voxelize/mean"), {2, "voxelize/mean_of_first_2"}}) {
      problem.other_options.max_points = cap;
      const Voxelised found = target.voxelize(problem);
      EXPECT_EQ(found.voxels.voxels, voxels_from(oracle.at("voxelize/voxels"), 1, 1).voxels);
      EXPECT_EQ(found.voxels.grid, row_as_axes(oracle.at("input/grid"), 0));
      EXPECT_LE(reference::relative_error(found.means, oracle.at(name)), float_tolerance);
    }
  }
}

}  // namespace
}  // namespace quintet::test
