#include <cstring>
#include <quintet/pool.hpp>

#include "conv/transfer.hpp"
#include "instances.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

/// A device array amid other values, which remembers what it was given.
template <class Exec, class T>
class Surrounded {
  template <class Data>
  using View = Kokkos::View<Data, Kokkos::LayoutStride, typename Exec::memory_space>;

 public:
  /// By default NaN lies around it, so that a stray read spoils the result.
  Surrounded(const Exec& exec, const Sites& sites, const std::vector<double>& values,
             double around = std::is_integral_v<T> ? -77 : not_a_number)
      : sites_(sites), given_(sites.buffer, static_cast<T>(around)) {
    std::size_t i = 0;
    for (const std::size_t site : sites.all()) given_[site] = static_cast<T>(values.at(i++));
    memory_ = detail::allocate_view<RowView<Exec, T*>>(exec, "surrounded", given_.size());
    detail::upload(exec, memory_, [&](std::size_t site) { return given_[site]; });
  }

  Surrounded(const Exec& exec, const Rows& rows, Arrangement arrangement)
      : Surrounded(exec, Sites(1, rows.rows, rows.cols, arrangement), rows.values) {}

  View<T*> row() const { return View<T*>(data(), Kokkos::LayoutStride(extent(2), stride(2))); }
  View<T**> matrix() const {
    return View<T**>(data(), Kokkos::LayoutStride(extent(1), stride(1), extent(2), stride(2)));
  }
  View<T***> planes() const {
    return View<T***>(data(), Kokkos::LayoutStride(extent(0), stride(0), extent(1), stride(1),
                                                   extent(2), stride(2)));
  }

  bool is_unchanged(const Exec& exec) const { return is_as_given(detail::download(exec, memory_)); }

  /// Fails the test if anything but the elements was written.
  Rows result(const Exec& exec) const {
    std::vector<T> after = detail::download(exec, memory_);
    Rows rows = Rows::zeros(extent(0) * extent(1), extent(2));
    std::size_t i = 0;
    for (const std::size_t site : sites_.all()) {
      rows.values[i++] = static_cast<double>(after[site]);
      after[site] = given_[site];
    }
    EXPECT_TRUE(is_as_given(after)) << "memory around the result was written";
    return rows;
  }

 private:
  T* data() const { return memory_.data() + sites_.start; }
  std::size_t extent(int rank) const { return sites_.extents[rank]; }
  std::size_t stride(int rank) const { return sites_.strides[rank]; }

  bool is_as_given(const std::vector<T>& now) const {
    return std::memcmp(now.data(), given_.data(), given_.size() * sizeof(T)) == 0;
  }

  Sites sites_;
  std::vector<T> given_;
  RowView<Exec, T*> memory_;
};

template <class T>
Rows row_of(const std::vector<T>& values) {
  return {1, std::ssize(values), std::vector<double>(values.begin(), values.end())};
}

template <class Scalar>
double round_to(double value) {
  return static_cast<double>(static_cast<Scalar>(value));
}

template <class Exec, class Scalar, class Point>
Voxelised voxelize_points(const PointProblem& p, Backend backend) {
  const Exec exec = thread_instance<Exec>();
  const Surrounded<Exec, Point> points(exec, p.points, p.arrangement);
  const Surrounded<Exec, Scalar> features(exec, p.features, p.arrangement);
  const Surrounded<Exec, int> batch(exec, row_of(p.batch.value_or(std::vector<int>())),
                                    p.arrangement);
  VoxelOptions options = p.options();
  options.backend = backend;
  const auto cloud =
      p.batch
          ? voxelize(exec, points.matrix(), batch.row(), features.matrix(), p.voxel_size, options)
          : voxelize(exec, points.matrix(), features.matrix(), p.voxel_size, options);
  EXPECT_TRUE(points.is_unchanged(exec) && features.is_unchanged(exec) && batch.is_unchanged(exec));
  Voxels voxels = host_voxels(exec, cloud.coordinates);
  const std::vector<int>& rows = voxels.voxel_of_point;
  EXPECT_EQ(cloud.coordinates.skipped_points(), std::count(rows.begin(), rows.end(), -1));
  return {std::move(voxels), host_rows(exec, cloud.features)};
}

template <class Exec, class Scalar>
Voxelised voxelize_any(const PointProblem& p, Backend backend) {
  if (p.type == PointType::float32) return voxelize_points<Exec, Scalar, float>(p, backend);
  if (p.type == PointType::float64) return voxelize_points<Exec, Scalar, double>(p, backend);
  if (p.type == PointType::int32) return voxelize_points<Exec, Scalar, int>(p, backend);
  return voxelize_points<Exec, Scalar, std::int64_t>(p, backend);
}

template <class Exec>
KernelMap<Exec> map_on(const Exec& exec, MapProblem problem, Backend backend) {
  if (problem.geometry.backend == Backend::automatic) problem.geometry.backend = backend;
  return device_map(exec, problem);
}

template <class Exec>
std::vector<BuiltMap> build_maps(const MapProblem& p, Backend backend, int transposes) {
  const Exec exec = thread_instance<Exec>();
  KernelMap<Exec> map = map_on(exec, p, backend);
  EXPECT_EQ(map.input() == map.output(),
            !p.given_output && p.geometry.stride == 1 && !p.geometry.padding);
  std::vector<BuiltMap> built;
  for (int turn = 0; turn <= transposes; ++turn) {
    if (turn > 0) {
      const KernelMap<Exec> back = map.transposed(exec);
      EXPECT_TRUE(back.input() == map.output() && back.output() == map.input());
      map = back;
    }
    built.push_back({host_voxels(exec, map.input()), host_voxels(exec, map.output()),
                     map.kernel_size(), map.volume(), map.pairs(), host_neighbours(exec, map)});
  }
  return built;
}

template <class Exec, class Scalar>
std::vector<Rows> convolve(const ConvProblem& p, Backend backend,
                           const std::vector<ConvOptions>& layers) {
  using Array = Surrounded<Exec, Scalar>;
  const Exec exec = thread_instance<Exec>();
  const KernelMap<Exec> map = map_on(exec, p.map, backend);
  const Array features(exec, p.features, p.features_lie);
  const Array weights(exec, Sites(map.volume(), p.features.cols, p.weights.cols, p.weights_lie),
                      p.weights.values);
  const Array residual(exec, p.epilogue.residual, p.epilogue_lies);
  const Surrounded<Exec, float> scale(exec, row_of(p.epilogue.scale), p.epilogue_lies);
  const Surrounded<Exec, float> bias(exec, row_of(p.epilogue.bias), p.epilogue_lies);
  const std::vector<double> before =
      p.is_residual_the_output
          ? p.epilogue.residual.values
          : std::vector<double>(map.output().size() * p.weights.cols, not_a_number);

  std::vector<Rows> results;
  for (const ConvOptions& options : layers) {
    const Array output(exec, Sites(1, map.output().size(), p.weights.cols, p.output_lies), before,
                       77);
    Epilogue<Scalar, typename Exec::memory_space> epilogue = {
        .relu = p.epilogue.relu,
        .activation = p.epilogue.activation,
        .negative_slope = p.epilogue.negative_slope};
    if (!p.epilogue.scale.empty()) epilogue.scale = scale.row();
    if (!p.epilogue.bias.empty()) epilogue.bias = bias.row();
    if (p.epilogue.residual.cols > 0) {
      epilogue.residual =
          SparseTensor(map.output(), (p.is_residual_the_output ? output : residual).matrix());
    }
    const ConvLayer layer(exec, weights.planes(), options);
    layer.forward(exec, map, SparseTensor(map.input(), features.matrix()),
                  SparseTensor(map.output(), output.matrix()), epilogue);
    results.push_back(output.result(exec));
  }
  EXPECT_TRUE(features.is_unchanged(exec) && weights.is_unchanged(exec) &&
              residual.is_unchanged(exec) && scale.is_unchanged(exec) && bias.is_unchanged(exec));
  return results;
}

/// For a result: NaN, amid other numbers.
template <class T, class Exec>
Surrounded<Exec, T> blank(const Exec& exec, const Sites& sites) {
  return {exec, sites, std::vector<double>(sites.all().size(), not_a_number), 77};
}

/// The layer starts with other weights, and takes the problem's as floats.
template <class Exec, class Scalar>
reference::ConvGradients differentiate(const ConvProblem& p, const Rows& gradient,
                                       const ConvOptions& options) {
  const Exec exec = thread_instance<Exec>();
  const KernelMap<Exec> map = map_on(exec, p.map, options.backend);
  const Sites weight_sites(map.volume(), p.features.cols, p.weights.cols, p.weights_lie);
  const Surrounded<Exec, Scalar> x(exec, p.features, p.features_lie);
  const Surrounded<Exec, Scalar> dy(exec, gradient, p.epilogue_lies);
  const Surrounded<Exec, float> weights(exec, weight_sites, p.weights.values);
  const auto dx = blank<Scalar>(exec, Sites(1, p.features.rows, p.features.cols, p.output_lies));
  const auto dw = blank<float>(exec, weight_sites);
  const auto db = blank<float>(exec, Sites(1, 1, p.weights.cols, p.output_lies));
  ConvLayer layer(
      exec, device_weights<Scalar>(exec, Rows::zeros(p.weights.rows, p.weights.cols), map.volume()),
      options);
  layer.update_weights(exec, weights.planes());
  layer.backward(exec, map, SparseTensor(map.input(), x.matrix()),
                 SparseTensor(map.output(), dy.matrix()), SparseTensor(map.input(), dx.matrix()),
                 dw.planes(), db.row());
  EXPECT_TRUE(x.is_unchanged(exec) && dy.is_unchanged(exec) && weights.is_unchanged(exec));
  return {dx.result(exec), dw.result(exec), db.result(exec)};
}

template <class Exec, class Scalar>
Pooled pool_any(const ConvProblem& p, const Rows& gradient, Reduction reduction, Backend backend) {
  const Exec exec = thread_instance<Exec>();
  const KernelMap<Exec> map = map_on(exec, p.map, backend);
  const Surrounded<Exec, Scalar> x(exec, p.features, p.features_lie);
  const Surrounded<Exec, Scalar> dy(exec, gradient, p.epilogue_lies);
  const auto y = blank<Scalar>(exec, Sites(1, gradient.rows, gradient.cols, p.output_lies));
  const auto dx = blank<Scalar>(exec, Sites(1, p.features.rows, p.features.cols, p.weights_lie));
  const SparseTensor input(map.input(), x.matrix());
  const SparseTensor output(map.output(), y.matrix());
  pool(exec, map, input, output, reduction);
  pool_backward(exec, map, input, output, SparseTensor(map.output(), dy.matrix()),
                SparseTensor(map.input(), dx.matrix()), reduction);
  return {y.result(exec), dx.result(exec), host_rows(exec, global_pool(exec, input, reduction))};
}

template <class Exec, class Scalar>
void add_targets(std::vector<ConvTarget>& targets, const char* precision, double tolerance,
                 bool allows_tf32 = false) {
  for (const Backend backend : detail::backends_of<Exec>(detail::Family::conv)) {
    targets.push_back({detail::concat(Exec::name(), '_', to_string(backend), '_', precision),
                       !detail::is_host<Exec>, backend, allows_tf32, tolerance, round_to<Scalar>,
                       voxelize_any<Exec, Scalar>, build_maps<Exec>, convolve<Exec, Scalar>,
                       differentiate<Exec, Scalar>, pool_any<Exec, Scalar>});
  }
}

template <class Exec>
void add_space(std::vector<ConvTarget>& targets) {
  add_targets<Exec, float>(targets, "float", float_tolerance);
  if constexpr (!detail::is_host<Exec>) {
    add_targets<Exec, float>(targets, "tf32", tf32_tolerance, true);
#if KOKKOS_VERSION >= 40000
    // Where the toolkit lacks one of these, it is another name for float.
    using Kokkos::Experimental::bhalf_t;
    using Kokkos::Experimental::half_t;
    if constexpr (sizeof(half_t) == 2) add_targets<Exec, half_t>(targets, "half", half_tolerance);
    if constexpr (sizeof(bhalf_t) == 2)
      add_targets<Exec, bhalf_t>(targets, "bhalf", bhalf_tolerance);
#endif
  }
}

}  // namespace

std::vector<ConvTarget> conv_targets() {
  std::vector<ConvTarget> targets;
#define QUINTET_INSTANTIATE(Exec) add_space<Exec>(targets);
  QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)
  return targets;
}

}  // namespace quintet::test
