// MinkUNet42, a network that labels each voxel of a LiDAR scan, here with seeded random weights.
// Usage: minkunet [--tf32] [SCAN [COLUMNS]]
// SCAN is a cloud in metres, or a generator such as gen:lidar:8000. COLUMNS is for a raw file.
#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <optional>
#include <quintet/quintet.hpp>
#include <string>
#include <vector>

constexpr double voxel_size = 0.05;
constexpr int classes = 19;
/// Level 0 has the scan's voxels, and each further level has voxels of twice the edge.
constexpr int depth = 4;
/// The channels at each level, on the way down and on the way back up.
constexpr std::array<int, depth + 1> down_channels = {32, 32, 64, 128, 256};
constexpr std::array<int, depth> up_channels = {96, 96, 128, 256};

/// Stands in for a file of trained parameters. Every execution space gets the same numbers.
class Parameters {
 public:
  /// A new View of numbers within `spread` of `centre`.
  template <class Data, class Exec, class... Extents>
  auto draw(const Exec& exec, float centre, float spread, Extents... extents) {
    Kokkos::View<Data, Kokkos::LayoutRight, typename Exec::memory_space> view("parameters",
                                                                              extents...);
    const auto mirror = Kokkos::create_mirror_view(view);
    std::generate_n(mirror.data(), mirror.size(), [&] { return centre + spread * next(); });
    exec.fence();
    Kokkos::deep_copy(view, mirror);
    return view;
  }

 private:
  /// In [-1, 1), from a linear congruential generator.
  float next() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<float>(static_cast<int>(state_ >> 40)) * 0x1p-23F - 1;
  }

  std::uint64_t state_ = 1;
};

/// Times the steps of a pass, one after another.
template <class Exec>
class Stopwatch {
 public:
  explicit Stopwatch(const Exec& exec) : exec_(exec) {}

  void lap(const std::string& step, std::int64_t voxels) {
    exec_.fence();
    laps_.push_back({step, voxels, timer_.seconds()});
    timer_.reset();
  }

  void print() const {
    double total = 0;
    std::cout << std::fixed << std::setprecision(3);
    for (const Lap& done : laps_) {
      std::cout << std::setw(12) << done.step << std::setw(12) << 1e3 * done.seconds << " ms"
                << std::setw(10) << done.voxels << " voxels\n";
      total += done.seconds;
    }
    std::cout << std::setw(12) << "total" << std::setw(12) << 1e3 * total << " ms\n"
              << std::defaultfloat;
  }

 private:
  struct Lap {
    std::string step;
    std::int64_t voxels;
    double seconds;
  };

  Exec exec_;
  Kokkos::Timer timer_;
  std::vector<Lap> laps_;
};

template <class Exec>
class MinkUNet {
  using Memory = typename Exec::memory_space;
  using Map = quintet::KernelMap<Exec>;
  using Buffer = Kokkos::View<float**, Kokkos::LayoutRight, Memory>;
  /// Strided, so that it can be some of a buffer's columns.
  using Tensor = quintet::SparseTensor<float, Memory, Kokkos::LayoutStride>;

 public:
  MinkUNet(const Exec& exec, int features, const quintet::ConvOptions& options)
      : exec_(exec), options_(options) {
    options_.workspace = quintet::Workspace();  // one for voxels, maps and every layer
    stem_ = {make_layer(27, features, down_channels[0]),
             make_layer(27, down_channels[0], down_channels[0])};
    for (int l = 0; l < depth; ++l) {
      const int from_below = l + 1 == depth ? down_channels[depth] : up_channels[l + 1];
      down_[l] = make_stage(down_channels[l], down_channels[l], 0, down_channels[l + 1]);
      up_[l] = make_stage(from_below, up_channels[l], down_channels[l], up_channels[l]);
    }
    classifier_ = make_layer(1, up_channels[0], classes, false);
  }

  /// Each voxel's score for each class. The next call overwrites them.
  Tensor segment(const quintet::PointCloud<Memory>& scan, Stopwatch<Exec>& watch) {
    // So that the workspace can lend the last scan's memory again.
    for (Level& level : levels_) level.cube = level.point = level.down = level.up = Map();
    const auto input = quintet::voxelize(exec_, scan.points, scan.features, voxel_size,
                                         {.workspace = options_.workspace});
    watch.lap("voxelise", input.coordinates.size());
    build_maps(input.coordinates);
    watch.lap("maps", input.coordinates.size());

    // On the way down, a level's result goes straight into the columns where the way up needs it.
    Tensor x = tensor(0, scratch_a, down_channels[0]);
    apply(stem_[0], levels_[0].cube, {input.coordinates, input.features}, x);
    x = apply(stem_[1], levels_[0].cube, x, skip(0));
    watch.lap("stem", x.coordinates.size());

    for (int l = 1; l <= depth; ++l) {
      const Stage& stage = down_[l - 1];
      x = apply(stage.resample, levels_[l - 1].down, x, tensor(l, scratch_a, down_channels[l - 1]));
      x = apply(stage.blocks[0], l, x, tensor(l, scratch_b, down_channels[l]));
      x = apply(stage.blocks[1], l, x, skip(l));
      watch.lap("down " + std::to_string(l), x.coordinates.size());
    }
    for (int l = depth - 1; l >= 0; --l) {
      const Stage& stage = up_[l];
      apply(stage.resample, levels_[l].up, x, tensor(l, joined, up_channels[l]));
      x = tensor(l, joined, up_channels[l] + down_channels[l]);
      x = apply(stage.blocks[0], l, x, tensor(l, scratch_b, up_channels[l]));
      x = apply(stage.blocks[1], l, x, tensor(l, scratch_a, up_channels[l]));
      watch.lap("up " + std::to_string(depth - l), x.coordinates.size());
    }
    x = apply(classifier_, levels_[0].point, x, tensor(0, scratch_b, classes));
    watch.lap("classifier", x.coordinates.size());
    return x;
  }

 private:
  /// A convolution, with its batch normalisation folded into the epilogue's scale and bias.
  struct Layer {
    quintet::ConvLayer<Exec> conv;
    quintet::Epilogue<float, Memory> epilogue;
  };

  /// relu(second(first(x)) + shortcut(x)). Without a shortcut, x itself is added.
  struct Block {
    Layer first;
    Layer second;
    std::optional<Layer> shortcut;
  };

  struct Stage {
    Layer resample;
    std::array<Block, 2> blocks;
  };

  enum Use { joined, inside_block, scratch_a, scratch_b, uses };

  /// Every layer at one resolution shares these.
  struct Level {
    Map cube;   // 3x3x3
    Map point;  // 1x1x1
    Map down;   // 2x2x2, to the next level
    Map up;     // and back from it
    std::array<Buffer, uses> buffers;
  };

  Layer make_layer(int offsets, int in, int out, bool relu = true) {
    // Keeps the activations' size about steady, as under half of a voxel's neighbours exist.
    const int terms = in * (1 + offsets / 3);
    const float spread = std::sqrt(6.0F / static_cast<float>(terms));
    const auto weights = parameters_.draw<float***>(exec_, 0, spread, offsets, in, out);
    return {quintet::ConvLayer<Exec>(exec_, weights, options_),
            {.scale = parameters_.draw<float*>(exec_, 1, 0.2F, out),
             .bias = parameters_.draw<float*>(exec_, 0, 0.1F, out),
             .relu = relu}};
  }

  Block make_block(int in, int out) {
    Block block = {make_layer(27, in, out), make_layer(27, out, out), std::nullopt};
    if (in != out) block.shortcut = make_layer(1, in, out, false);
    return block;
  }

  Stage make_stage(int in, int resampled, int skipped, int out) {
    return {make_layer(8, in, resampled),
            {make_block(resampled + skipped, out), make_block(out, out)}};
  }

  void build_maps(quintet::Coordinates<Memory> voxels) {
    const auto& workspace = options_.workspace;
    for (int l = 0; l <= depth; ++l) {
      Level& level = levels_[l];
      level.cube = Map(exec_, voxels, {.kernel_size = 3, .workspace = workspace});
      level.point = Map(exec_, voxels, {.kernel_size = 1, .workspace = workspace});
      reserve_buffers(l, voxels.size());
      if (l == depth) break;
      level.down = Map(exec_, voxels, {.kernel_size = 2, .stride = 2, .workspace = workspace});
      level.up = level.down.transposed(exec_, workspace);
      voxels = level.down.output();
    }
  }

  /// Allocates only for a scan with more voxels than any before it.
  void reserve_buffers(int l, std::size_t voxels) {
    const int up = l < depth ? up_channels[l] : 0;
    for (int use = 0; use < uses; ++use) {
      Buffer& buffer = levels_[l].buffers[use];
      const int columns = use == joined ? up + down_channels[l] : std::max(up, down_channels[l]);
      if (!buffer.is_allocated() || buffer.extent(0) < voxels) {
        buffer = Buffer(Kokkos::view_alloc(exec_, std::string("activations")), voxels, columns);
      }
    }
  }

  /// Some columns of one of a level's buffers, as features on that level's voxels.
  Tensor tensor(int l, Use use, int channels, int first = 0) const {
    const auto voxels = levels_[l].cube.output();
    return {voxels, Kokkos::subview(levels_[l].buffers[use], std::pair<int, int>(0, voxels.size()),
                                    std::pair(first, first + channels))};
  }

  Tensor skip(int l) const {
    return tensor(l, joined, down_channels[l], l < depth ? up_channels[l] : 0);
  }

  Tensor apply(const Layer& layer, const Map& map, const Tensor& in, const Tensor& out) const {
    layer.conv.forward(exec_, map, in, out, layer.epilogue);
    return out;
  }

  Tensor apply(const Block& block, int l, const Tensor& in, const Tensor& out) const {
    const Level& level = levels_[l];
    const Tensor middle = tensor(l, inside_block, static_cast<int>(out.channels()));
    apply(block.first, level.cube, in, middle);
    auto epilogue = block.second.epilogue;
    epilogue.residual = block.shortcut ? apply(*block.shortcut, level.point, in, out) : in;
    block.second.conv.forward(exec_, level.cube, middle, out, epilogue);
    return out;
  }

  Exec exec_;
  quintet::ConvOptions options_;
  Parameters parameters_;
  std::array<Layer, 2> stem_;
  std::array<Stage, depth> down_;  // from level l to l + 1
  std::array<Stage, depth> up_;    // from level l + 1 to l
  Layer classifier_;
  std::array<Level, depth + 1> levels_;
};

enum class Timing { printed, none };

template <class Exec>
std::vector<double> scores(const quintet::HostCloud& cloud, const quintet::ConvOptions& options,
                           Timing timing) {
  const Exec exec;
  const auto scan = quintet::to_device(exec, cloud);
  MinkUNet<Exec> network(exec, static_cast<int>(cloud.channels), options);
  if (timing == Timing::printed) {
    // The first pass allocates, and on a GPU it loads the kernels.
    Stopwatch<Exec> warm_up(exec);
    network.segment(scan, warm_up);
  }
  Stopwatch<Exec> watch(exec);
  const auto output = network.segment(scan, watch);
  if (timing == Timing::printed) {
    std::cout << cloud.size() << " points on " << Exec::name() << ", by step:\n";
    watch.print();
  }
  return quintet::to_host(exec, output.features).values.parts;
}

bool agree(const char* which, const std::vector<double>& xs, const std::vector<double>& ys,
           double tolerance) {
  double distance = xs.size() == ys.size() ? 0 : HUGE_VAL;
  double size = 0;
  for (std::size_t i = 0; i < std::min(xs.size(), ys.size()); ++i) {
    if (std::isnan(xs[i] - ys[i])) distance = HUGE_VAL;
    distance = std::max(distance, std::abs(xs[i] - ys[i]));
    size = std::max(size, std::abs(ys[i]));
  }
  std::cout << which << " differ by " << distance << " in scores of up to " << size << '\n';
  return std::isfinite(size) && distance <= tolerance * size;
}

bool segment_and_check(const quintet::HostCloud& cloud, bool allow_tf32) {
  using Device = Kokkos::DefaultExecutionSpace;
  using Host = Kokkos::DefaultHostExecutionSpace;
  using quintet::ConvAlgorithm;
  constexpr double tolerance = 1e-4;
  constexpr double tf32_tolerance = 2e-2;
  const auto chosen = scores<Device>(cloud, {.allow_tf32 = allow_tf32}, Timing::printed);
  if (!std::is_same_v<Device, Host>) {
    return agree("the GPU and the host", chosen, scores<Host>(cloud, {}, Timing::none),
                 allow_tf32 ? tf32_tolerance : tolerance);
  }
  const auto fused = scores<Host>(cloud, {.algorithm = ConvAlgorithm::fused}, Timing::none);
  const auto gathered =
      scores<Host>(cloud, {.algorithm = ConvAlgorithm::gather_scatter}, Timing::none);
  return agree("the model's choices and fused", chosen, fused, tolerance) &&
         agree("gather_scatter and fused", gathered, fused, tolerance);
}

quintet::HostCloud read_scan(const std::vector<std::string>& words) {
  const std::string source = words.empty() ? "gen:lidar:8000" : words[0];
  quintet::CloudOptions options;
  if (words.size() > 1) options.columns = std::stoi(words[1]);
  quintet::HostCloud cloud = source.starts_with("gen:") ? quintet::generate_cloud(source.substr(4))
                                                        : quintet::load_cloud(source, options);
  if (cloud.channels == 0) cloud = {1, cloud.positions, std::vector<float>(cloud.size(), 1)};
  return cloud;
}

bool is_small_number(const std::string& word) {
  return !word.empty() && word.size() < 6 && word.find_first_not_of("0123456789") == word.npos;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::vector<std::string> words(argv + 1, argv + argc);
  const bool allow_tf32 = std::erase(words, "--tf32") > 0;
  if (words.size() > 2 || (!words.empty() && words[0].starts_with('-')) ||
      (words.size() == 2 && !is_small_number(words[1]))) {
    std::cerr << "usage: minkunet [--tf32] [SCAN [COLUMNS]]\n";
    return 2;
  }
  try {
    if (segment_and_check(read_scan(words), allow_tf32)) return 0;
    std::cerr << "the two differ by more than rounding usually does\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
