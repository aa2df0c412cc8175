// What a profiler sees of coordinates, maps and layers: their labels, allocations and fences.
#include "conv/transfer.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

QUINTET_SPACE_SUITE(ConvTools);

TYPED_TEST(ConvTools, AllWorkIsLabelledOnTheGivenInstanceAndFreed) {
  const OwnInstance<TypeParam> own;
  const TypeParam& exec = own.exec;
  const auto points = device_rows(exec, random_rows(700, 3, 1));
  const auto features = device_rows(exec, random_rows(700, 5, 2));
  const auto weights = device_weights(exec, random_rows(27 * 5, 5, 3), 27);
  const auto gradient = device_weights(exec, random_rows(27 * 5, 5, 3), 27);
  for (ConvOptions options : conv_configurations<TypeParam>()) {
    const ToolEvents events;
    {
      const auto cloud = voxelize(exec, points, features, 0.2, {.backend = options.backend});
      const KernelMap map(exec, cloud.coordinates, {.stride = 2, .backend = options.backend});
      const ConvLayer layer(exec, weights, options);
      layer.forward(exec, map.transposed(exec), layer.forward(exec, map, cloud));
      map.neighbours(exec);
      const auto pooled = pool(exec, map, cloud, Reduction::max);
      global_pool(exec, pooled, Reduction::mean);
      layer.backward(exec, map, cloud, pooled, std::nullopt, gradient);
      options.autotune = true;
      conv(exec, weights, cloud, {.backend = options.backend}, options);
    }
    exec.fence();
    events.expect_tidy("conv", Kokkos::Tools::Experimental::device_id(exec));
  }
}

TYPED_TEST(ConvTools, AWarmForwardNeitherAllocatesNorWaits) {
  const OwnInstance<TypeParam> own;
  const TypeParam& exec = own.exec;
  const std::array scenes = {Scene(exec, {random_voxels(300)}, 5, 3),
                             Scene(exec, {random_voxels(300), {.stride = 2}}, 16, 32)};
  std::vector<ConvOptions> configurations = conv_configurations<TypeParam>();
  configurations.push_back({.workspace = Workspace()});
  for (const ConvOptions& options : configurations) {
    for (const auto& scene : scenes) {
      const ConvLayer layer(exec, scene.weights, options);
      layer.forward(exec, scene.map, scene.input, scene.output);
      const ToolEvents events;
      layer.forward(exec, scene.map, scene.input, scene.output);
      layer.forward(exec, scene.map, scene.input, scene.output,
                    {.residual = scene.output, .relu = true});
      EXPECT_FALSE(events.kernels.empty());
      EXPECT_EQ(events.allocations, std::vector<std::string>{}) << name_of(options);
      EXPECT_EQ(events.fences, std::vector<std::string>{}) << name_of(options);
      exec.fence();
      EXPECT_TRUE(KOKKOS_VERSION < 40000 || !events.fences.empty()) << "fences go unheard";
    }
  }
}

TYPED_TEST(ConvTools, ALayerThatAlternatesBetweenTwoMapsStaysWarm) {
  const auto& exec = this->instance;
  const std::array scenes = {Scene(exec, {random_voxels(100)}),
                             Scene(exec, {random_voxels(600), {.stride = 2}})};
  for (const ConvOptions& options : conv_configurations<TypeParam>()) {
    const ConvLayer layer(exec, scenes[0].weights, options);
    for (const auto& scene : scenes) layer.forward(exec, scene.map, scene.input, scene.output);
    const ToolEvents events;
    for (const auto& scene : scenes) layer.forward(exec, scene.map, scene.input, scene.output);
    EXPECT_EQ(events.allocations, std::vector<std::string>{}) << name_of(options);
    EXPECT_EQ(events.fences, std::vector<std::string>{}) << name_of(options);
  }
}

TYPED_TEST(ConvTools, RebuildingWithAWarmWorkspaceAllocatesNothing) {
  const auto& exec = this->instance;
  Rows points = random_rows(2000, 3, 1);
  for (double& value : points.values) value *= 10;
  const auto cells = device_rows<int>(exec, points);
  for (const Backend backend : backends_of<TypeParam>()) {
    for (const int stride : {1, 2}) {
      const Workspace workspace;
      const auto build = [&] {
        const Coordinates input(exec, cells, {.backend = backend, .workspace = workspace});
        return KernelMap(exec, input,
                         {.stride = stride, .backend = backend, .workspace = workspace})
            .pairs();
      };
      const std::int64_t pairs = build();
      const std::size_t bytes = workspace.bytes();
      const ToolEvents events;
      EXPECT_EQ(build(), pairs);
      EXPECT_EQ(events.allocations, std::vector<std::string>{}) << to_string(backend) << stride;
      EXPECT_EQ(workspace.bytes(), bytes);
    }
  }
}

TYPED_TEST(ConvTools, SmallCoordinatesPinNoLargeBlockOfAWorkspace) {
  const auto& exec = this->instance;
  const auto large = device_map(exec, {random_voxels(2000)}).input();
  const auto cells = device_rows<int>(exec, random_rows(10, 3, 1));
  const Workspace workspace;
  std::vector<Coordinates<typename TypeParam::memory_space>> kept;
  std::vector<std::size_t> bytes;
  std::size_t map_bytes = 0;
  for (int round = 0; round < 8; ++round) {
    map_bytes = KernelMap(exec, large, {.workspace = workspace}).bytes_held();
    kept.emplace_back(exec, cells, VoxelOptions{.workspace = workspace});
    bytes.push_back(workspace.bytes());
  }
  EXPECT_LT(bytes.back() - bytes.front(), map_bytes / 4);
}

TYPED_TEST(ConvTools, ATransposedMapUsesOnlyTheWorkspaceThatItIsGiven) {
  const auto& exec = this->instance;
  Workspace workspace;
  const KernelMap down(exec, device_map(exec, {random_voxels(200)}).input(),
                       {.stride = 2, .workspace = workspace});
  workspace.release();
  EXPECT_EQ(down.transposed(exec).pairs(), down.pairs());
  EXPECT_EQ(workspace.bytes(), 0U);
  EXPECT_EQ(down.transposed(exec, workspace).pairs(), down.pairs());
  EXPECT_GT(workspace.bytes(), 0U);
}

TYPED_TEST(ConvTools, ALayerHoldsNoMoreMemoryForEachMapThatItHasServed) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(200)});
  for (const ConvOptions& options : conv_configurations<TypeParam>()) {
    const ToolEvents events;
    const ConvLayer layer(exec, scene.weights, options);
    std::vector<std::int64_t> held;
    for (int frame = 0; frame < 12; ++frame) {
      layer.forward(exec, KernelMap(exec, scene.map.input()), scene.input, scene.output);
      held.push_back(events.live_bytes);
    }
    EXPECT_EQ(held.back(), held[2]) << name_of(options);
  }
}

TYPED_TEST(ConvTools, AnErrorLeavesNoMemoryOrRegionBehind) {
  const auto& exec = this->instance;
  const auto points = device_rows(exec, {2, 3, {0, 0, 0, 1, not_a_number, 1}});
  const auto weights = device_weights(exec, {1, 2, {1, infinity}}, 1);
  const auto edge = device_coordinates(exec, {{{0, std::numeric_limits<int>::min(), 0, 0}}});
  const ToolEvents events;
  EXPECT_THROW(voxelize(exec, points, points, 1), ArgumentError);
  EXPECT_THROW(KernelMap(exec, edge, {.stride = 3}), OverflowError);
  EXPECT_THROW(ConvLayer(exec, weights), ArgumentError);
  EXPECT_EQ(events.open_regions, 0);
  EXPECT_EQ(events.live_bytes, 0);
}

}  // namespace
}  // namespace quintet::test
