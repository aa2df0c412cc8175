// SECOND's VoxelBackBone8x, from a LiDAR scan's points to its bird's-eye view. Its parameters are
// seeded here, but have the shapes of a state_dict that was trained with spconv for KITTI.
// Usage: second [--tf32] [SCAN [COLUMNS]]
// SCAN is a cloud in metres, or a generator such as gen:lidar:8000. COLUMNS is for a raw file.
#include "networks/common.hpp"

template <class Exec>
class VoxelBackBone8x {
  using Memory = typename Exec::memory_space;

 public:
  VoxelBackBone8x(const Exec& exec, int features, const quintet::ConvOptions& options)
      : exec_(exec), options_(options), channels_(features) {
    options_.layout = quintet::WeightLayout::spconv;
    options_.workspace = quintet::Workspace();
    // spconv lists sizes as z, y, x. These are x, y, z.
    add_layers({.kernel_size = 3}, 16, 2);
    for (const auto& [channels, z_padding] : {std::pair(32, 1), {64, 1}, {64, 0}}) {
      add_layers({.stride = 2, .padding = quintet::PerAxis(1, 1, z_padding)}, channels, 1);
      add_layers({.kernel_size = 3}, channels, 2);
    }
    add_layers({.kernel_size = {1, 1, 3}, .stride = {1, 1, 2}, .padding = 0}, 128, 1);
  }

  /// By channel and height, then y, then x: 256 x 200 x 176.
  auto birds_eye_view(const quintet::PointCloud<Memory>& scan,
                      networks::Stopwatch<Exec>& watch) const {
    auto x =
        quintet::voxelize(exec_, scan.points, scan.features, {0.05, 0.05, 0.1},
                          {.workspace = options_.workspace,
                           .range = quintet::PointRange{{0, -40, -3}, {70.4, 40, 1}},
                           .grid = quintet::PerAxis(1408, 1600, 41),  // one higher than the range
                           .max_points = 5});
    watch.lap("voxelise", x.coordinates.size());
    const auto maps = quintet::build_maps(exec_, x.coordinates, chain_, options_.workspace);
    watch.lap("maps", x.coordinates.size());
    for (const Layer& layer : layers_) {
      x = layer.conv.forward(exec_, maps[layer.map], x,
                             {.scale = layer.norm.scale, .bias = layer.norm.bias, .relu = true});
    }
    watch.lap("layers", x.coordinates.size());

    // The dense tensor is indexed by batch, channel, x, y and z. These strides give PyTorch's
    // order.
    const auto [wide, deep, high] = x.coordinates.grid().value_or(0);
    const int plane = wide * deep;
    Kokkos::View<float*, Memory> view(Kokkos::view_alloc(exec_, std::string("view")),
                                      channels_ * high * plane);
    const Kokkos::LayoutStride order(1, view.size(), channels_, high * plane, wide, 1, deep, wide,
                                     high, plane);
    quintet::to_dense(exec_, x,
                      Kokkos::View<float*****, Kokkos::LayoutStride, Memory>(view.data(), order));
    watch.lap("dense", x.coordinates.size());
    return view;
  }

 private:
  struct Layer {
    std::size_t map;
    quintet::ConvLayer<Exec> conv;
    quintet::FoldedNorm<Memory> norm;
  };

  /// Layers that share one map, each with a batch normalisation and a ReLU.
  void add_layers(const quintet::MapOptions& geometry, int outputs, int count) {
    constexpr double epsilon = 1e-3;
    const auto [x, y, z] = geometry.kernel_size;
    const auto draw = [&](float centre) {
      return parameters_.draw<float*>(exec_, centre, 0.1F, outputs);
    };
    for (int i = 0; i < count; ++i, channels_ = outputs) {
      const float spread = std::sqrt(18.0F / static_cast<float>(channels_ * x * y * z));
      const auto weights =
          parameters_.draw<float*****>(exec_, 0, spread, outputs, z, y, x, channels_);
      const std::array norm = {draw(1), draw(0), draw(0), draw(1)};
      layers_.push_back(
          {chain_.size(), quintet::ConvLayer<Exec>(exec_, weights, options_),
           quintet::fold_batch_norm(exec_, norm[0], norm[1], norm[2], norm[3], epsilon)});
    }
    chain_.push_back(geometry);
  }

  Exec exec_;
  quintet::ConvOptions options_;
  int channels_;  // of the latest layer
  networks::Parameters parameters_;
  std::vector<quintet::MapOptions> chain_;
  std::vector<Layer> layers_;
};

template <class Exec>
std::vector<double> view_of(const quintet::HostCloud& cloud, const quintet::ConvOptions& options,
                            bool prints) {
  const Exec exec;
  const auto scan = quintet::to_device(exec, cloud);
  const VoxelBackBone8x<Exec> network(exec, static_cast<int>(cloud.channels), options);
  // The first pass allocates, and on a GPU it loads the kernels.
  if (networks::Stopwatch<Exec> warm_up(exec); prints) network.birds_eye_view(scan, warm_up);
  networks::Stopwatch<Exec> watch(exec);
  const auto view = network.birds_eye_view(scan, watch);
  if (prints) {
    std::cout << cloud.size() << " points on " << Exec::name() << ", by step:\n";
    watch.print();
  }
  return quintet::to_host(exec, view).values.parts;
}

int main(int argc, char** argv) {
  return networks::run_on_scan(
      "second", argc, argv, [](const quintet::HostCloud& cloud, bool allow_tf32) {
        const auto view =
            view_of<Kokkos::DefaultExecutionSpace>(cloud, {.allow_tf32 = allow_tf32}, true);
        const auto other = view_of<Kokkos::DefaultHostExecutionSpace>(
            cloud, {.algorithm = quintet::ConvAlgorithm::gather_scatter}, false);
        return networks::agree("that and the host's gather_scatter", view, other,
                               allow_tf32 ? 2e-2 : 1e-4);
      });
}
