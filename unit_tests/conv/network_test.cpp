// What a trained network needs: other libraries' weights, chains of maps, and frames in a row.
#include "conv/transfer.hpp"
#include "support/errors.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

using reference::relative_error;

/// The number that a library gives Quintet's offset k.
int offset_in(WeightLayout layout, const PerAxis& kernel, int k) {
  const bool is_even = kernel.x * kernel.y * kernel.z % 2 == 0;
  if (layout == WeightLayout::torchsparse && is_even) return k;
  const int x = k / (kernel.y * kernel.z);
  const int y = k / kernel.z % kernel.y;
  return x + kernel.x * (y + kernel.y * (k % kernel.z));
}

/// The elements of a library's array, in the order of its memory.
std::vector<double> as_stored(WeightLayout layout, const PerAxis& kernel, const Rows& weights) {
  const int volume = kernel.x * kernel.y * kernel.z;
  const std::int64_t inputs = weights.rows / volume;
  std::vector<double> stored(weights.values.size());
  for (std::int64_t row = 0; row < weights.rows; ++row) {
    const std::int64_t own = offset_in(layout, kernel, row / inputs) * inputs + row % inputs;
    for (std::int64_t out = 0; out < weights.cols; ++out) {
      const bool leads_with_outputs = layout == WeightLayout::spconv && volume > 1;
      stored[leads_with_outputs ? out * weights.rows + own : own * weights.cols + out] =
          weights(row, out);
    }
  }
  return stored;
}

template <class Exec, class View>
void expect_layout_agrees(const Exec& exec, const Scene<Exec>& scene, const View& weights,
                          const ConvOptions& options) {
  const ConvProblem& problem = scene.problem;
  const MapProblem& map = problem.map;
  const std::vector<double> stored =
      as_stored(options.layout, map.geometry.kernel_size, problem.weights);
  detail::upload(exec, weights, [&](std::size_t i) { return stored[i]; });
  const ConvLayer layer(exec, weights, options);
  EXPECT_LE(scene.error_of(exec, layer), float_tolerance);

  const Rows dy = random_rows(map.output().size(), problem.weights.cols, 5);
  const auto expected = reference::conv_gradients(map.input, map.output(), map.geometry,
                                                  problem.features, problem.weights, dy);
  const typename Scene<Exec>::Tensor dx(exec, scene.map.input(), problem.features.cols);
  layer.backward(exec, scene.map, scene.input,
                 SparseTensor(scene.map.output(), device_rows(exec, dy)), dx, weights);
  EXPECT_LE(relative_error(host_rows(exec, dx.features), expected.input), float_tolerance);
  const std::vector<float> dw = detail::download(exec, weights);
  const auto size = std::ssize(dw);
  EXPECT_LE(relative_error(
                {1, size, {dw.begin(), dw.end()}},
                {1, size, as_stored(options.layout, map.geometry.kernel_size, expected.weights)}),
            float_tolerance);
}

QUINTET_SPACE_SUITE(ConvNetworks);

TYPED_TEST(ConvNetworks, EachLibrarysWeightsAndTheirGradients) {
  using enum WeightLayout;
  const auto& exec = this->instance;
  for (const PerAxis kernel : {PerAxis(3), PerAxis(1, 3, 5), PerAxis(2, 3, 4), PerAxis(1)}) {
    const int volume = kernel.x * kernel.y * kernel.z;
    const MapProblem down = {
        random_voxels(80),
        {.kernel_size = kernel, .stride = volume == 1 ? 1 : 2, .even_from_zero = true}};
    for (const MapProblem& map : {down, volume == 1 ? down : down.transposed()}) {
      const Scene scene(exec, map, 3, 5);
      for (ConvOptions options : conv_configurations<TypeParam>()) {
        SCOPED_TRACE(name_of(map) + ", " + name_of(options));
        for (const WeightLayout layout : {torchsparse, minkowski}) {
          options.layout = layout;
          expect_layout_agrees(exec, scene, RowView<TypeParam, float***>("w", volume, 3, 5),
                               options);
        }
        options.layout = spconv;
        expect_layout_agrees(
            exec, scene, RowView<TypeParam, float*****>("w", 5, kernel.z, kernel.y, kernel.x, 3),
            options);
      }
    }
  }
}

TYPED_TEST(ConvNetworks, WeightsThatDoNotSuitTheirLayoutOrMapAreRefused) {
  const auto& exec = this->instance;
  using Five = RowView<TypeParam, float*****>;
  using Three = RowView<TypeParam, float***>;
  const auto forward = [&](const auto& weights, WeightLayout layout, const MapOptions& geometry) {
    return [=] {
      const Scene scene(exec, {random_voxels(9), geometry}, 2, 2);
      scene.error_of(exec, ConvLayer(exec, weights, {.layout = layout}));
    };
  };
  using enum WeightLayout;
  const Five along_z("w", 2, 3, 1, 1, 2);
  EXPECT_TRUE(
      throws<ShapeError>(forward(along_z, WeightLayout::quintet, {}), {"rank 5", "spconv"}));
  EXPECT_TRUE(throws<ShapeError>(forward(along_z, spconv, {{3, 1, 1}}), {"1x1x3", "z, y, x"}));
  EXPECT_TRUE(throws<ArgumentError>(forward(Five("w", 2, 1, 1, 1, 2), spconv, {1, 2}), {"stride"}));
  EXPECT_TRUE(
      throws<ArgumentError>(forward(Three("w", 64, 2, 2), minkowski, {4}), {"even_from_zero"}));
  ConvLayer layer(exec, Three("w", 27, 2, 2));
  EXPECT_TRUE(
      throws<ShapeError>([&] { layer.update_weights(exec, Three("w", 27, 2, 3)); }, {"2 x 3"}));
}

TYPED_TEST(ConvNetworks, GradientsThatOverlapOrHaveAnotherShapeAreRefused) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(30)});
  const ConvLayer layer(exec, scene.weights);
  const auto backward = [&](const auto&... gradients) {
    return
        [=, &layer] { layer.backward(exec, scene.map, scene.input, scene.output, gradients...); };
  };
  using Strided = Kokkos::View<float***, Kokkos::LayoutStride, typename TypeParam::memory_space>;
  const Strided folded(scene.weights.data(), Kokkos::LayoutStride(27, 8, 8, 8, 8, 1));
  EXPECT_TRUE(throws<AliasError>(backward(scene.output, std::nullopt), {"output's gradient"}));
  EXPECT_TRUE(throws<AliasError>(backward(std::nullopt, folded), {"strides"}));
  EXPECT_TRUE(throws<ShapeError>(
      backward(std::nullopt, RowView<TypeParam, float***>("w", 26, 8, 8)), {"26"}));
  EXPECT_TRUE(throws<ShapeError>(
      backward(std::nullopt, std::nullopt, this->view_of(std::vector<float>(7))), {"7"}));
}

TYPED_TEST(ConvNetworks, ABatchNormIsFoldedAndABadOneRefused) {
  const auto& exec = this->instance;
  const auto of = [&](float a, float b) { return this->view_of(std::vector{a, b}); };
  const auto folded = fold_batch_norm(exec, of(6, 1), of(1, 0), of(2, -4), of(3, 15), 1, of(0, 4));
  EXPECT_EQ(this->elements(folded.scale), (Doubles{3, 0.25}));
  EXPECT_EQ(this->elements(folded.bias), (Doubles{-5, 2}));
  EXPECT_TRUE(throws<ArgumentError>(
      [&] { fold_batch_norm(exec, of(1, 1), of(0, 0), of(3, 15), of(2, -4)); },
      {"channel 1", "order"}));
  EXPECT_THROW(
      fold_batch_norm(exec, of(1, 1), of(0, 0), of(0, 0), this->view_of(std::vector{1.0F})),
      ShapeError);
}

TYPED_TEST(ConvNetworks, ATensorIsSortedWithItsFeaturesAndMadeDense) {
  const auto& exec = this->instance;
  const auto voxels = device_rows<int>(exec, {3, 3, {2, 0, 2, 0, 0, 2, 2, 0, 0}});
  const auto features = device_rows(exec, {3, 2, {1, 2, 3, 4, 5, 6}});
  const auto x = make_tensor(exec, voxels, this->template view_of<int>({1, 0, 1}), features,
                             {.stride = 2, .grid = PerAxis(2, 1, 2)});
  EXPECT_EQ(host_rows(exec, x.features), (Rows{3, 2, {3, 4, 5, 6, 1, 2}}));
  EXPECT_EQ(detail::download(exec, to_dense(exec, x)),
            (std::vector<float>{0, 3, 0, 0, 0, 4, 0, 0, 0, 0, 5, 1, 0, 0, 6, 2}));

  using Left = Kokkos::View<float*****, Kokkos::LayoutLeft, typename TypeParam::memory_space>;
  const Left wider("dense", 3, 2, 2, 1, 2);
  Kokkos::deep_copy(wider, 9.0F);
  to_dense(
      exec, x,
      Kokkos::subview(wider, std::pair(0, 2), Kokkos::ALL, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL));
  EXPECT_EQ(
      detail::download(exec, wider),
      (std::vector<float>{0, 0, 9, 0, 0, 9, 0, 5, 9, 0, 6, 9, 3, 0, 9, 4, 0, 9, 0, 1, 9, 0, 2, 9}));
  EXPECT_TRUE(
      throws<ShapeError>([&] { to_dense(exec, x, Left("dense", 1, 2, 2, 1, 2)); }, {"needs 2"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { to_dense(exec, make_tensor(exec, voxels, features)); },
                                    {"grid"}));
}

TYPED_TEST(ConvNetworks, ATransposedMapMayBeFinerThanItsInputsUnit) {
  const auto& exec = this->instance;
  const Voxels input = random_voxels(40);
  Voxels spread = {input.voxels, {2, 1, 3}};
  for (Voxel& voxel : spread.voxels) voxel = Voxel{0, 2 * voxel[1], voxel[2], 3 * voxel[3]};
  const MapOptions geometry = {.stride = spread.stride, .transposed = true, .padding = 1};
  const MapProblem expected = {spread, geometry};
  const auto map = device_map(exec, {input, geometry});
  EXPECT_EQ(host_voxels(exec, map.output()), expected.output());
  EXPECT_EQ(host_neighbours(exec, map), reference::neighbours(spread, expected.output(), geometry));
  EXPECT_EQ(host_neighbours(exec, map.transposed(exec)),
            reference::neighbours(expected.output(), spread, expected.transposed().geometry));
}

TYPED_TEST(ConvNetworks, AChainGivesTheMapsThatAreBuiltOneByOne) {
  const auto& exec = this->instance;
  const Voxels finest = reference::find_voxels(joined(
      {random_cells(600, {9000, 12, 40}, {0, -4000, -5, 0}), random_cells(300, 9, {2, 0, 0, 0})}));
  for (const Backend backend : backends_of<TypeParam>()) {
    // More levels than one sort takes, and more maps than one launch.
    std::vector<MapOptions> chain = {{.kernel_size = 1}};
    for (int level = 0; level < 12; ++level) {
      chain.push_back({.with_transposed = level == 1});
      chain.push_back({.kernel_size = 2, .stride = {2, 1, 1 + level % 2}, .with_transposed = true});
      if (level == 9) chain.back().padding = 1;
    }
    for (MapOptions& options : chain) options.backend = backend;
    const auto maps = build_maps(exec, device_coordinates(exec, finest), chain);
    ASSERT_EQ(maps.size(), chain.size());
    MapProblem problem = {finest};
    for (std::size_t i = 0; i < chain.size(); ++i) {
      problem = MapProblem(problem.output(), chain[i]);
      const Voxels output = problem.output();
      SCOPED_TRACE(name_of(problem));
      EXPECT_TRUE(i == 0 || maps[i].input() == maps[i - 1].output());
      EXPECT_TRUE(chain[i].stride == 1 || host_voxels(exec, maps[i].output()) == output);
      EXPECT_EQ(host_neighbours(exec, maps[i]),
                reference::neighbours(problem.input, output, chain[i]));
      EXPECT_EQ(host_neighbours(exec, maps[i].transposed(exec)),
                reference::neighbours(output, problem.input, problem.transposed().geometry));
    }
  }
}

TYPED_TEST(ConvNetworks, AKeptTransposeOutlivesItsMapAndGivesItBack) {
  const auto& exec = this->instance;
  const MapProblem down = {random_voxels(200), {.stride = 2, .with_transposed = true}};
  const auto up = device_map(exec, down).transposed(exec);
  const ToolEvents events;
  const auto again = up.transposed(exec);
  EXPECT_TRUE(events.kernels.empty() && events.fences.empty());
  EXPECT_EQ(host_neighbours(exec, again),
            reference::neighbours(down.input, down.output(), down.geometry));
}

TYPED_TEST(ConvNetworks, APointwiseLayerNeedsNoMap) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(150), {.kernel_size = 1}}, 5, 7);
  EXPECT_EQ(scene.map.bytes_held(), 0U);
  for (const ConvOptions& options : conv_configurations<TypeParam>()) {
    const ConvLayer layer(exec, device_rows(exec, scene.problem.weights), options);
    EXPECT_LE(relative_error(host_rows(exec, layer.forward(exec, scene.input).features),
                             scene.problem.expected()),
              float_tolerance);
  }
  const ConvLayer cube(exec, RowView<TypeParam, float***>("w", 27, 5, 7));
  EXPECT_THROW(cube.forward(exec, scene.input, scene.output), ShapeError);
}

TYPED_TEST(ConvNetworks, LaterFramesAllocateNothingAndLeaveKeptOutputsAlone) {
  const auto& exec = this->instance;
  const Workspace workspace;
  const auto weights = device_weights(exec, random_rows(27 * 4, 4, 1), 27);
  const ConvLayer layer(exec, weights, {.workspace = workspace});
  const auto features = device_rows(exec, random_rows(3000, 4, 2));
  const auto frame = [&](const auto& points) {
    const auto x = voxelize(exec, points, features, 0.1, {.workspace = workspace});
    const auto maps = build_maps(exec, x.coordinates, {{}, {.stride = 2}}, workspace);
    return layer.forward(exec, maps[1], layer.forward(exec, maps[0], x)).features;
  };
  const std::array clouds = {device_rows(exec, random_rows(3000, 3, 3)),
                             device_rows(exec, random_rows(3000, 3, 4))};
  const auto kept = frame(clouds[0]);
  const Rows first = host_rows(exec, kept);
  EXPECT_NE(host_rows(exec, frame(clouds[1])), first);
  const ToolEvents events;
  EXPECT_EQ(host_rows(exec, frame(clouds[0])), first);
  frame(clouds[1]);
  EXPECT_EQ(events.allocations, std::vector<std::string>{});
  EXPECT_EQ(host_rows(exec, kept), first);
}

TYPED_TEST(ConvNetworks, AWarmTrainingStepNeitherAllocatesNorWaits) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(400), {.stride = 2}}, 5, 16);
  const typename Scene<TypeParam>::Tensor dx(exec, scene.map.input(), 5);
  const auto dw = device_weights(exec, scene.problem.weights, 27);
  const auto db = this->view_of(std::vector<float>(16));
  for (const Backend backend : backends_of<TypeParam>()) {
    ConvLayer layer(exec, scene.weights, {.backend = backend});
    const auto step = [&] {
      layer.update_weights(exec, scene.weights);
      layer.forward(exec, scene.map, scene.input, scene.output);
      layer.backward(exec, scene.map, scene.input, scene.output, dx, dw, db);
    };
    step();
    const ToolEvents events;
    step();
    EXPECT_EQ(events.allocations, std::vector<std::string>{});
    EXPECT_EQ(events.fences, std::vector<std::string>{});
  }
}

}  // namespace
}  // namespace quintet::test
