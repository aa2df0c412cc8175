// The lives of coordinates, maps and layers, and their errors.
#include "conv/transfer.hpp"
#include "model/tuning_table.hpp"
#include "support/errors.hpp"
#include "support/scratch_folder.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

using reference::find_voxels;
using reference::relative_error;

template <class Exec, class Data>
using Strided = Kokkos::View<Data, Kokkos::LayoutStride, typename Exec::memory_space>;

/// A tensor on any of the elements of `memory`.
template <class Exec, class Memory>
auto tensor_over(const Coordinates<Memory>& where, float* memory, std::size_t channels,
                 std::size_t row_stride) {
  return SparseTensor(
      where,
      Strided<Exec, float**>(memory, Kokkos::LayoutStride(where.size(), row_stride, channels, 1)));
}

/// Fails the test unless `map` and its coordinates are those of `problem`.
template <class Exec>
void expect_intact(const Exec& exec, const KernelMap<Exec>& map, const MapProblem& problem) {
  const Voxels output = problem.output();
  EXPECT_TRUE(host_voxels(exec, map.input()).voxels == problem.input.voxels) << name_of(problem);
  EXPECT_TRUE(host_voxels(exec, map.output()).voxels == output.voxels) << name_of(problem);
  EXPECT_TRUE(host_neighbours(exec, map) ==
              reference::neighbours(problem.input, output, problem.geometry))
      << name_of(problem);
}

QUINTET_SPACE_SUITE(ConvLayers);

TYPED_TEST(ConvLayers, CoordinatesAreSortedDistinctAndEqualOnlyToTheirCopies) {
  const auto& exec = this->instance;
  const Rows cells = {4, 3, {3, 0, -1, -2, 5, 0, 3, 0, -1, 2, 1, -2}};
  const Coordinates plain(exec, device_rows<int>(exec, cells));
  EXPECT_EQ(host_voxels(exec, plain),
            (Voxels{{{0, -2, 5, 0}, {0, 2, 1, -2}, {0, 3, 0, -1}}, 1, {2, 0, 2, 1}}));
  const Coordinates batched(exec, device_rows<std::int64_t>(exec, cells),
                            this->template view_of<int>({0, 4, 1, 0}), {.stride = 2});
  EXPECT_EQ(host_voxels(exec, batched),
            (Voxels{{{0, 2, 0, -2}, {1, 2, 0, -2}, {4, -2, 4, 0}}, 2, {0, 2, 1, 0}}));
  EXPECT_TRUE(plain == decltype(plain)(plain));
  EXPECT_FALSE(plain == Coordinates(exec, device_rows<int>(exec, cells)));
}

TYPED_TEST(ConvLayers, ANetworkGoesDownAndComesBackUp) {
  const auto& exec = this->instance;
  const Rows points = random_rows(900, 3, 1);
  const Rows features = random_rows(900, 4, 2);
  const Rows down_weights = random_rows(8 * 4, 6, 3);
  const Rows up_weights = random_rows(8 * 6, 4, 4);
  const MapProblem down = {reference::voxelize(points, 0.2), {.kernel_size = 2, .stride = 2}};
  const Rows means = reference::voxel_features(down.input, features);
  const Rows middle = ConvProblem{down, means, down_weights, {.relu = true}}.expected();
  const Rows last =
      ConvProblem{down.transposed(), middle, up_weights, {.residual = means}}.expected();

  const auto cloud =
      voxelize(exec, device_rows<double>(exec, points), device_rows(exec, features), 0.2);
  const KernelMap map(exec, cloud.coordinates, {.kernel_size = 2, .stride = 2});
  const ConvLayer encoder(exec, device_weights(exec, down_weights, 8));
  const ConvLayer decoder(exec, device_weights(exec, up_weights, 8));
  EXPECT_EQ(encoder.input_channels(), 4);
  EXPECT_EQ(encoder.output_channels(), 6);
  const auto coarse = encoder.forward(exec, map, cloud, {.relu = true});
  const auto fine = decoder.forward(exec, map.transposed(exec), coarse, {.residual = cloud});
  EXPECT_TRUE(coarse.coordinates == map.output() && fine.coordinates == cloud.coordinates);
  EXPECT_LE(relative_error(host_rows(exec, fine.features), last), float_tolerance);
}

TYPED_TEST(ConvLayers, TheOneShotCallTakesLayoutLeftAndConst) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(90), {.stride = 2}}, 5, 3);
  const Kokkos::View<float**, Kokkos::LayoutLeft, typename TypeParam::memory_space> left(
      "left", scene.map.input().size(), 5);
  const Rows& features = scene.problem.features;
  detail::upload(exec, left,
                 [&](std::size_t i) { return features(i % features.rows, i / features.rows); });
  const typename decltype(left)::const_type input = left;
  const typename decltype(scene.weights)::const_type weights = scene.weights;
  const auto output = conv(exec, weights, SparseTensor(scene.map.input(), input), {.stride = 2});
  EXPECT_LE(relative_error(host_rows(exec, output.features), scene.problem.expected()),
            float_tolerance);
}

TYPED_TEST(ConvLayers, TheInputAndTheOutputMayBeColumnsOfOneArray) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(90)});
  const Rows& features = scene.problem.features;
  for (const ConvOptions& options : conv_configurations<TypeParam>()) {
    const RowView<TypeParam, float**> both("both", features.rows, 16);
    detail::upload(exec, both, [&](std::size_t i) { return features(i / 16, i % 8); });
    const auto half = [&](int first) {
      return SparseTensor(scene.map.input(),
                          Kokkos::subview(both, Kokkos::ALL, std::pair(first, first + 8)));
    };
    ConvLayer(exec, scene.weights, options).forward(exec, scene.map, half(0), half(8));
    EXPECT_LE(relative_error(host_rows(exec, half(8).features), scene.problem.expected()),
              float_tolerance);
    EXPECT_EQ(host_rows(exec, half(0).features), host_rows(exec, scene.input.features));
  }
}

TYPED_TEST(ConvLayers, ALayerOwnsItsWeightsAndSurvivesAMove) {
  const auto& exec = this->instance;
  for (const ConvOptions& options : conv_configurations<TypeParam>()) {
    const Scene scene(exec, {random_voxels(60)});
    ConvLayer first(exec, scene.weights, options);
    Kokkos::deep_copy(exec, scene.weights, 9.0F);
    EXPECT_LE(scene.error_of(exec, first), float_tolerance) << name_of(options);
    ConvLayer<TypeParam> second;
    second = std::move(first);
    EXPECT_LE(scene.error_of(exec, second), float_tolerance) << name_of(options);
  }
}

TYPED_TEST(ConvLayers, OneLayerServesMapsInTurnAndRepeatsItsBits) {
  const auto& exec = this->instance;
  const Voxels cloud = random_voxels(150);
  const std::array scenes = {Scene(exec, {cloud, {.kernel_size = {3, 3, 1}}}),
                             Scene(exec, {cloud, {.kernel_size = {1, 3, 3}}}),
                             Scene(exec, {random_voxels(900), {{1, 1, 9}, 2}}),
                             Scene(exec, {{}, {.kernel_size = {1, 9, 1}}})};
  std::vector<ConvOptions> configurations = conv_configurations<TypeParam>();
  configurations.emplace_back();
  for (const ConvOptions& options : configurations) {
    const ConvLayer layer(exec, scenes[0].weights, options);
    std::vector<Rows> firsts;
    for (std::size_t call = 0; call < 3 * scenes.size(); ++call) {
      const auto& scene = scenes[call % scenes.size()];
      layer.forward(exec, scene.map, scene.input, scene.output);
      firsts.push_back(host_rows(exec, scene.output.features));
      EXPECT_TRUE(firsts.back() == firsts[call % scenes.size()]) << name_of(options);
      EXPECT_LE(scene.error(exec), float_tolerance) << name_of(options) << ", call " << call;
    }
  }
}

// A new map is likely to have the address of the last, and here has its sizes too.
TYPED_TEST(ConvLayers, ANewMapIsNotMistakenForADestroyedOne) {
  const auto& exec = this->instance;
  const Voxels cube = find_voxels(all_cells(5));
  const auto weights = device_weights(exec, random_rows(3 * 8, 8, 0), 3);
  const Workspace workspace;
  for (const ConvOptions& options : conv_configurations<TypeParam>()) {
    const ConvLayer layer(exec, weights, options);
    for (const PerAxis size : {PerAxis(3, 1, 1), PerAxis(1, 3, 1), PerAxis(1, 1, 3)}) {
      const Scene scene(exec, {cube, {.kernel_size = size, .workspace = workspace}});
      EXPECT_LE(scene.error_of(exec, layer), float_tolerance) << name_of(options);
    }
  }
}

TYPED_TEST(ConvLayers, WhatSharesAWorkspaceStaysIntactWhileOthersComeAndGo) {
  const auto& exec = this->instance;
  const auto weights = device_weights(exec, random_rows(27 * 8, 8, 0), 27);
  for (ConvOptions options : conv_configurations<TypeParam>()) {
    Workspace workspace;
    options.workspace = workspace;
    const ConvLayer layer(exec, weights, options);
    std::array<std::optional<Scene<TypeParam>>, 3> scenes;
    int turn = 0;
    for (const auto& [slot, size] :
         {std::pair(0, 150), {1, 40}, {2, 150}, {1, 300}, {0, 20}, {2, 150}, {0, 100}}) {
      scenes.at(slot).reset();
      if (++turn == 6) workspace.release();
      const MapOptions geometry = {
          .stride = 1 + turn % 2, .backend = options.backend, .workspace = workspace};
      scenes.at(slot).emplace(exec, MapProblem{random_voxels(size, 1, turn), geometry});
      for (const auto& scene : scenes) {
        if (!scene) continue;
        EXPECT_LE(scene->error_of(exec, layer), float_tolerance) << name_of(options) << turn;
        expect_intact(exec, scene->map, scene->problem.map);
      }
    }
  }
}

TYPED_TEST(ConvLayers, CoordinatesOutliveTheirMapAndTheirWorkspace) {
  const auto& exec = this->instance;
  const MapProblem problem = {random_voxels(200), {.stride = 2}};
  Coordinates<typename TypeParam::memory_space> coarse;
  {
    MapProblem shared = problem;
    shared.geometry.workspace = Workspace();
    coarse = device_map(exec, shared).output();
    shared.input = random_voxels(200, 1, 2);
    expect_intact(exec, device_map(exec, shared), shared);
  }
  EXPECT_EQ(host_voxels(exec, coarse), problem.output());
  expect_intact(exec, KernelMap(exec, coarse), {problem.output()});
}

TYPED_TEST(ConvLayers, OperandsOfTheWrongShapeAreRefused) {
  const auto& exec = this->instance;
  const Scene scene(exec, {find_voxels(all_cells(4)), {.stride = 2}}, 5, 7);
  const auto& map = scene.map;
  const auto& input = scene.input;
  const auto& output = scene.output;
  const auto on = [&](const auto& tensor, int rows, int channels) {
    return SparseTensor(tensor.coordinates, device_rows(exec, Rows::zeros(rows, channels)));
  };
  const ConvLayer layer(exec, scene.weights);
  EXPECT_THROW(layer.forward(exec, map, on(input, 63, 5), output), ShapeError);
  EXPECT_THROW(layer.forward(exec, map, on(input, 64, 6), output), ShapeError);
  EXPECT_THROW(layer.forward(exec, map, input, on(output, 9, 7)), ShapeError);
  EXPECT_THROW(layer.forward(exec, map, input, on(output, 8, 6)), ShapeError);
  EXPECT_THROW(layer.forward(exec, map, input, output, {.residual = on(output, 7, 7)}), ShapeError);
  EXPECT_THROW(layer.forward(exec, map, input, output, {.residual = on(output, 8, 0)}), ShapeError);
  for (const int length : {0, 6, 8}) {
    const auto channels = device_array<float>(exec, Doubles(length), length);
    EXPECT_THROW(layer.forward(exec, map, input, output, {.scale = channels}), ShapeError);
    EXPECT_THROW(layer.forward(exec, map, input, output, {.bias = channels}), ShapeError);
  }
  const KernelMap flat(exec, map.input(), {.kernel_size = {3, 3, 1}});
  EXPECT_TRUE(throws<ShapeError>([&] { layer.forward(exec, flat, scene.input); }, {"27", "9"}));
  EXPECT_THROW(ConvLayer(exec, scene.weights).prepare(exec, flat), ShapeError);
  EXPECT_THROW(typename Scene<TypeParam>::Tensor(exec, map.input(), -1), ShapeError);
  EXPECT_LE(scene.error_of(exec, layer), float_tolerance);
}

TYPED_TEST(ConvLayers, TensorsOnOtherCoordinatesAreRefusedEvenIfTheVoxelsAreTheSame) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(30)});
  const Scene twin(exec, scene.problem.map);
  const ConvLayer layer(exec, scene.weights);
  EXPECT_TRUE(throws<StructureError>(
      [&] { layer.forward(exec, scene.map, twin.input, scene.output); }, {"input"}));
  EXPECT_TRUE(throws<StructureError>(
      [&] { layer.forward(exec, scene.map, scene.input, twin.output); }, {"output"}));
  EXPECT_TRUE(throws<StructureError>(
      [&] { layer.forward(exec, scene.map, scene.input, {.residual = twin.input}); },
      {"residual"}));
  EXPECT_LE(scene.error_of(exec, layer), float_tolerance);
}

TYPED_TEST(ConvLayers, AnOutputThatOverlapsIsRefusedAndLeftAsItWas) {
  const auto& exec = this->instance;
  const Scene scene(exec, {find_voxels(all_cells(3))});
  const auto& map = scene.map;
  const auto memory = device_rows(exec, random_rows(3 * 27, 8, 1));
  const Rows before = host_rows(exec, memory);
  const auto at = [&](int first, int row_stride = 8) {
    return tensor_over<TypeParam>(map.input(), memory.data() + first, 8, row_stride);
  };
  const RowView<TypeParam, float*> channels(memory.data() + 27 * 8 - 1, 8);
  const ConvLayer layer(exec, scene.weights);
  EXPECT_THROW(layer.forward(exec, map, at(0), at(0)), AliasError);
  EXPECT_THROW(layer.forward(exec, map, at(27 * 8 - 1), at(0)), AliasError);
  EXPECT_THROW(layer.forward(exec, map, scene.input, at(0, 7)), AliasError);
  EXPECT_THROW(layer.forward(exec, map, scene.input, at(0), {.scale = channels}), AliasError);
  EXPECT_THROW(layer.forward(exec, map, scene.input, at(0), {.bias = channels}), AliasError);
  EXPECT_THROW(layer.forward(exec, map, scene.input, at(0), {.residual = at(8)}), AliasError);
  EXPECT_THROW(layer.forward(exec, map, scene.input, at(0), {.residual = at(0, 16)}), AliasError);
  EXPECT_EQ(host_rows(exec, memory), before);
  EXPECT_NO_THROW(layer.forward(exec, map, at(27 * 8), at(0), {.residual = at(27 * 8)}));
  EXPECT_LE(scene.error_of(exec, layer), float_tolerance);
}

TYPED_TEST(ConvLayers, EmptyAndMovedFromObjectsAreRefused) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(30)});
  std::array<ConvLayer<TypeParam>, 2> layers = {{{}, {exec, scene.weights}}};
  std::array<KernelMap<TypeParam>, 2> maps = {{{}, scene.map}};
  std::array<Coordinates<typename TypeParam::memory_space>, 2> coordinate_sets = {
      {{}, scene.map.input()}};
  ConvLayer layer = std::move(layers.back());
  const KernelMap map = std::move(maps.back());
  const Coordinates coordinates = std::move(coordinate_sets.back());
  EXPECT_THROW(layer.report(), StateError);
  for (auto& empty : layers) {
    EXPECT_THROW(empty.forward(exec, map, scene.input, scene.output), StateError);
    EXPECT_THROW(empty.prepare(exec, map), StateError);
    EXPECT_THROW(empty.input_channels(), StateError);
    EXPECT_THROW(empty.report(), StateError);
  }
  for (const auto& empty : maps) {
    EXPECT_THROW(layer.forward(exec, empty, scene.input, scene.output), StateError);
    EXPECT_THROW(layer.prepare(exec, empty), StateError);
    EXPECT_THROW(empty.pairs(), StateError);
    EXPECT_THROW(empty.bytes_held(), StateError);
    EXPECT_THROW(empty.neighbours(exec), StateError);
    EXPECT_THROW(empty.transposed(exec), StateError);
  }
  for (const auto& empty : coordinate_sets) {
    const SparseTensor nowhere(empty, scene.input.features);
    EXPECT_EQ(empty.size(), 0);
    EXPECT_THROW(KernelMap(exec, empty), StateError);
    EXPECT_THROW(KernelMap(exec, coordinates, empty), StateError);
    EXPECT_THROW(layer.forward(exec, map, nowhere, scene.output), StateError);
    EXPECT_THROW(layer.forward(exec, map, scene.input, {.residual = nowhere}), StateError);
  }
  EXPECT_LE(scene.error_of(exec, layer), float_tolerance);
}

TYPED_TEST(ConvLayers, TooManyPointsAreRefusedBeforeAnyIsRead) {
  const auto& exec = this->instance;
  const auto one = this->template view_of<int>({0, 0, 0});
  const Strided<TypeParam, int**> claimed(one.data(),
                                          Kokkos::LayoutStride(max_cloud_size + 1, 3, 3, 1));
  EXPECT_TRUE(throws<OverflowError>([&] { return Coordinates(exec, claimed); }, {"536870913"}));
}

TYPED_TEST(ConvLayers, TheTunedBackendIsRefusedWhereThereIsNone) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(10)});
  constexpr Backend tuned = Backend::tuned;
  if (detail::Device<TypeParam>::has_tuned_kernels(detail::Family::conv)) {
    EXPECT_NO_THROW(ConvLayer(exec, scene.weights, {.backend = tuned}));
    return;
  }
  EXPECT_THROW(device_coordinates(exec, random_voxels(10), {.backend = tuned}), ArgumentError);
  EXPECT_THROW(KernelMap(exec, scene.map.input(), {.backend = tuned}), ArgumentError);
  EXPECT_THROW(ConvLayer(exec, scene.weights, {.backend = tuned}), ArgumentError);
}

TYPED_TEST(ConvLayers, TheReportNamesTheChoiceForTheLatestMap) {
  const auto& exec = this->instance;
  const Scene small(exec, {random_voxels(30)});
  const Scene large(exec, {random_voxels(3000)});
  for (const ConvOptions& options : conv_configurations<TypeParam>()) {
    ConvLayer layer(exec, small.weights, options);
    layer.prepare(exec, large.map);
    const Report report = layer.report();
    EXPECT_EQ(report.algorithm, to_string(options.algorithm));
    EXPECT_EQ(report.backend, options.backend);
    EXPECT_EQ(report.execution_space, TypeParam::name());
    EXPECT_FALSE(report.reason.empty() || report.features.empty() || report.ranking.empty());
    EXPECT_GE(report.bytes_held, small.weights.size() * sizeof(float));
    EXPECT_NE(detail::concat(report).find(report.algorithm), std::string::npos);
    layer.forward(exec, small.map, small.input, small.output);
    EXPECT_GT(layer.report().predicted_seconds, 0);
    EXPECT_EQ(report.features.front().value, large.map.input().size());
    EXPECT_EQ(layer.report().features.front().value, small.map.input().size());
  }
  ConvLayer layer(exec, small.weights);
  layer.prepare(exec, large.map);
  EXPECT_EQ(layer.report().backend, backends_of<TypeParam>().front());
  EXPECT_NE(layer.report().algorithm, "automatic");
  EXPECT_GT(large.map.bytes_held(), small.map.bytes_held());
}

TYPED_TEST(ConvLayers, ATuningIsSavedReusedAndRefusedIfDamaged) {
  const auto& exec = this->instance;
  const ScratchFolder folder;
  const Scene scene(exec, {random_voxels(200)});
  const auto report_of = [&](const Scene<TypeParam>& on, const ConvOptions& options) {
    const ConvLayer layer(exec, on.weights, options);
    EXPECT_LE(on.error_of(exec, layer), float_tolerance);
    return layer.report();
  };
  const Tuning tuning;
  const Report timed = report_of(scene, {.autotune = true, .tuning = tuning});
  ASSERT_EQ(tuning.size(), 1U);
  ASSERT_FALSE(timed.ranking.empty());
  EXPECT_TRUE(timed.ranking.front().measured_seconds.has_value());
  save(folder.path("tuning.json"), tuning);

  const Tuning loaded = load_tuning(folder.path("tuning.json"));
  const std::string saved = "saved by an earlier tuning";
  const Scene twin(exec, scene.problem.map, 8, 8, 2);
  for (const bool autotune : {false, true}) {
    const Report reused = report_of(twin, {.autotune = autotune, .tuning = loaded});
    EXPECT_EQ(reused.reason, saved);
    EXPECT_EQ(reused.algorithm, timed.algorithm);
    EXPECT_EQ(reused.layout, timed.layout);
  }
  EXPECT_NE(report_of(Scene(exec, scene.problem.map, 8, 16), {.tuning = loaded}).reason, saved);
  EXPECT_NE(report_of(Scene(exec, {random_voxels(5)}), {.tuning = loaded}).reason, saved);
  for (const ConvAlgorithm algorithm : conv_algorithms) {
    EXPECT_EQ(report_of(scene, {.algorithm = algorithm, .tuning = loaded}).algorithm,
              to_string(algorithm));
  }
  EXPECT_EQ(loaded.size(), 1U);

  using Choice = std::vector<detail::model::SavedSetting>;
  const auto key = loaded.table().entries().begin()->first;
  for (const Choice& damaged : {Choice{{"fastest"}}, Choice{{"fused", {{"colour", 1}}}},
                                Choice{{"fused", {{"block_rows", 100}}}},
                                Choice{{"gather_scatter", {{"gather_tile", 3}}}}}) {
    loaded.table().set(key, {damaged});
    EXPECT_TRUE(throws<ArgumentError>([&] { report_of(scene, {.tuning = loaded}); }, {"damaged"}));
  }
}

TYPED_TEST(ConvLayers, WithoutTimingAnAutomaticLayerTakesFused) {
  const auto& exec = this->instance;
  for (const Backend backend : backends_of<TypeParam>()) {
    for (const int channels : {4, 256}) {
      const Scene scene(exec, {random_voxels(20)}, channels, channels);
      const auto report_of = [&](ConvAlgorithm algorithm) {
        ConvLayer layer(exec, scene.weights, {.algorithm = algorithm, .backend = backend});
        layer.prepare(exec, scene.map);
        return layer.report();
      };
      const Report automatic = report_of(ConvAlgorithm::automatic);
      EXPECT_EQ(automatic.algorithm, "fused");
      EXPECT_EQ(automatic.reason, "least predicted time");
      // Or else timed tuning could rule fused out unmeasured.
      EXPECT_GT(report_of(ConvAlgorithm::gather_scatter).predicted_seconds,
                automatic.predicted_seconds);
    }
  }
}

TYPED_TEST(ConvLayers, EachAlgorithmsTimedParametersAreRecalledWithoutTiming) {
  const auto& exec = this->instance;
  const Scene scene(exec, {random_voxels(60)}, 16, 16);
  for (ConvOptions options : conv_configurations<TypeParam>()) {
    options.autotune = true;
    options.tuning = Tuning();
    const ConvLayer timed(exec, scene.weights, options);
    EXPECT_LE(scene.error_of(exec, timed), float_tolerance) << name_of(options);
    EXPECT_TRUE(timed.report().ranking.front().measured_seconds.has_value());

    ConvLayer recalled(exec, scene.weights, options);
    {
      const ToolEvents events;
      recalled.prepare(exec, scene.map);
      EXPECT_TRUE(events.kernels.empty()) << name_of(options);
    }
    EXPECT_EQ(recalled.report().reason, "saved by an earlier tuning");
    EXPECT_EQ(recalled.report().layout, timed.report().layout);
    EXPECT_LE(scene.error_of(exec, recalled), float_tolerance) << name_of(options);
  }
}

TYPED_TEST(ConvLayers, AnEntryOfAVersion1TuningIsFoundByItsKey) {
  const auto& exec = this->instance;
  const Scene scene(exec, {find_voxels(all_cells(4))});
  const Tuning tuning;
  const detail::model::SavedSetting saved = {
      "gather_scatter", {{"gather_tile", 2}, {"scatter_tile", 1}, {"padding_percent", 0}}};
  detail::model::TuningEntry entry;
  entry.choice.push_back(saved);
  const detail::model::TuningKey key = {
      "conv", detail::Device<TypeParam>::properties(exec).name,
      "8 to 8 channels, float, 27 offsets in place, up to 64 outputs with up to 16 "
      "pairs each, generic, automatic"};
  tuning.table().set(key, entry);
  const ConvLayer layer(exec, scene.weights, {.backend = Backend::generic, .tuning = tuning});
  EXPECT_LE(scene.error_of(exec, layer), float_tolerance);
  EXPECT_EQ(layer.report().algorithm, "gather_scatter");
  EXPECT_EQ(layer.report().ranking.front().candidate, "gather_scatter tiles 2/1");
}

}  // namespace
}  // namespace quintet::test
