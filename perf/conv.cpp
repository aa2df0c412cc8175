#include "conv.hpp"

#include <map>
#include <quintet/conv.hpp>

#include "conv_cloud.hpp"
#include "primitives/hash.hpp"

namespace quintet::perf {
namespace {

constexpr std::array widths = {32, 64, 128};
constexpr int kernel_volume = 27;

/// From -1 to 1.
template <class Scalar>
void fill_with_noise(std::uint64_t seed, Scalar* data, std::size_t count) {
  Kokkos::parallel_for(
      "noise", Kokkos::RangePolicy<Exec>(0, count), KOKKOS_LAMBDA(std::size_t i) {
        data[i] = static_cast<Scalar>(
            static_cast<float>(static_cast<std::int32_t>(detail::mix(seed, i))) * 0x1p-31F);
      });
}

template <class View>
reference::Rows to_rows(const View& view, std::int64_t cols) {
  reference::Rows rows =
      reference::Rows::zeros(static_cast<std::int64_t>(view.size()) / cols, cols);
  std::ranges::transform(detail::download(Exec(), view), rows.values.begin(),
                         [](auto value) { return static_cast<float>(value); });
  return rows;
}

template <class Scalar>
reference::Rows sampled_rows(const Sample& sample, const Scalar* features, int width) {
  const Kokkos::View<int*> rows("rows", sample.rows.size());
  detail::upload(Exec(), rows, [&](std::size_t i) { return sample.rows[i]; });
  const Kokkos::View<float*> sampled("sampled", rows.size() * width);
  Kokkos::parallel_for(
      "sample", Kokkos::RangePolicy<Exec>(0, sampled.extent_int(0)), KOKKOS_LAMBDA(int i) {
        const auto row = static_cast<std::size_t>(rows(i / width));
        sampled(i) = static_cast<float>(features[row * width + i % width]);
      });
  return to_rows(sampled, width);
}

struct Case {
  std::string name;
  std::string cloud;
  int width;
  double tolerance;
  bool is_backward = false;
};

/// The checked rows of the result. Features and weights depend only on the case.
template <class Scalar, class Weights>
const reference::Rows& expected_rows(const Case& problem, const Cloud& cloud,
                                     const Scalar* features, const Weights& weights) {
  static std::map<std::string, reference::Rows> known;
  if (!known.contains(problem.name)) {
    known[problem.name] = reference::conv(cloud.read.voxels, cloud.checked.voxels, {},
                                          sampled_rows(cloud.read, features, problem.width),
                                          to_rows(weights, problem.width));
  }
  return known.at(problem.name);
}

template <class A, class B>
double dot_of(const A& a, const B& b) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "dot", Kokkos::RangePolicy<Exec>(0, a.size()),
      KOKKOS_LAMBDA(std::size_t i, double& part) {
        part += double{static_cast<float>(a.data()[i])} * static_cast<float>(b.data()[i]);
      },
      sum);
  return sum;
}

/// Both gradients, with the checked output y as its own. The layer is linear in its input and in
/// its weights, so the product of either with its gradient is y . y.
template <class Scalar, class Tensor, class Weights>
Timer time_gradients(const Case& problem, const std::shared_ptr<ConvLayer<Exec, Scalar>>& layer,
                     const KernelMap<Exec>& map, const Tensor& x, const Weights& weights,
                     const Tensor& y) {
  const Tensor dx(Exec(), map.input(), problem.width);
  const Kokkos::View<float***, Kokkos::LayoutRight> dw("dw", kernel_volume, problem.width,
                                                       problem.width);
  const Call backward = [=] { layer->backward(Exec(), map, x, y, dx, dw); };
  backward();
  Timer timer = time_calls(backward);
  const double expected = dot_of(y.features, y.features);
  for (const double product : {dot_of(x.features, dx.features), dot_of(weights, dw)}) {
    if (!(std::abs(product - expected) <= problem.tolerance * expected)) {
      throw Error("a gradient's product is ", product, ", not ", expected);
    }
  }
  facts().predicted_us = facts().floor_bytes = std::nullopt;
  return timer;
}

/// The floor is both tensors' features, the weights, and an index for each pair.
template <class Scalar>
Timer time_layer(const Case& problem, const ConvOptions& options) {
  using Tensor = SparseTensor<Scalar, Exec::memory_space>;
  const Exec exec;
  const Cloud& cloud = cloud_named(problem.cloud);
  const Kokkos::View<Scalar***, Kokkos::LayoutRight> weights("weights", kernel_volume,
                                                             problem.width, problem.width);
  const Tensor x(exec, cloud.map.input(), problem.width);
  const Tensor y(exec, cloud.map.output(), problem.width);
  fill_with_noise(1, weights.data(), weights.size());
  fill_with_noise(2, x.features.data(), x.features.size());
  Kokkos::deep_copy(y.features, Scalar(0.0F));
  const auto layer = std::make_shared<ConvLayer<Exec, Scalar>>(exec, weights, options);
  const Call forward = [exec, layer, x, y, map = cloud.map] { layer->forward(exec, map, x, y); };
  forward();
  Timer timer = time_calls(forward);

  const double error =
      reference::relative_error(sampled_rows(cloud.checked, y.features.data(), problem.width),
                                expected_rows(problem, cloud, x.features.data(), weights));
  if (!(error <= problem.tolerance)) throw Error("the relative error is ", error);
  facts().take(layer->report());
  facts().error = error;
  facts().rows = cloud.map.output().size();
  facts().pairs = cloud.map.pairs();
  facts().matrix_bytes = weights.size() * sizeof(Scalar);
  facts().result_bytes = y.features.size() * sizeof(Scalar);
  facts().floor_bytes = (x.features.size() + y.features.size() + weights.size()) * sizeof(Scalar) +
                        cloud.map.pairs() * sizeof(int);
  return problem.is_backward ? time_gradients(problem, layer, cloud.map, x, weights, y) : timer;
}

template <class Scalar>
void add_layers(const std::string& cloud, const char* type, bool allow_tf32, double tolerance) {
  std::vector<std::pair<std::string, ConvOptions>> all = {{"quintet", {}},
                                                          {"quintet_autotune", {.autotune = true}}};
  if (is_gpu) all.push_back({"quintet_generic", {.backend = Backend::generic}});
  for (const ConvAlgorithm algorithm : conv_algorithms) {
    const std::string name(to_string(algorithm));
    all.push_back({"quintet_" + name, {.algorithm = algorithm, .autotune = true}});
    if (!is_gpu) continue;
    all.push_back({"quintet_generic_" + name,
                   {.algorithm = algorithm, .backend = Backend::generic, .autotune = true}});
  }
  for (const int width : widths) {
    const Case problem = {detail::concat("conv/", cloud, ':', type, ':', width), cloud, width,
                          tolerance};
    for (auto [name, options] : all) {
      options.allow_tf32 = allow_tf32;
      add_benchmark(problem.name + '/' + name,
                    [problem, given = options] { return time_layer<Scalar>(problem, given); });
      if (options.autotune) continue;
      const Case backward = {problem.name, cloud, width, tolerance, true};
      add_benchmark("conv_backward" + problem.name.substr(problem.name.find('/')) + '/' + name,
                    [backward, given = options] { return time_layer<Scalar>(backward, given); });
    }
  }
}

/// With a warm workspace. Each map is destroyed before the next is built. The floor is the voxels'
/// coordinates, and an index for each pair.
Timer time_map(const std::string& name, Backend backend) {
  const Cloud& cloud = cloud_named(name);
  Timer timer =
      time_builds([&cloud, backend]() -> Call { return [map = cloud.build_map(backend)] {}; });
  const KernelMap<Exec> map = cloud.build_map(backend);
  static std::pair<std::string, std::vector<int>> expected;
  if (expected.first != name)
    expected = {name, reference::neighbours(cloud.expected, cloud.expected, {})};
  if (detail::download(Exec(), map.neighbours(Exec())) != expected.second) {
    throw Error("the map differs from the reference");
  }
  facts().rows = map.input().size();
  facts().pairs = map.pairs();
  facts().result_bytes = map.bytes_held();
  facts().floor_bytes = (cloud.shuffled.size() + map.pairs()) * sizeof(int);
  return timer;
}

}  // namespace

void add_conv_benchmarks() {
  for (const std::string& cloud : selected_clouds()) {
    const std::string map = "conv_map/" + cloud;
    add_benchmark(map + "/quintet", [=] { return time_map(cloud, Backend::automatic); });
    if (is_gpu) {
      add_benchmark(map + "/quintet_generic", [=] { return time_map(cloud, Backend::generic); });
    }
    add_layers<float>(cloud, "fp32", false, 1e-5);
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
    add_layers<float>(cloud, "tf32", true, 2e-3);
    add_layers<Kokkos::Experimental::half_t>(cloud, "fp16", false, 2e-3);
    add_layers<Kokkos::Experimental::bhalf_t>(cloud, "bf16", false, 1e-2);
#endif
  }
}

}  // namespace quintet::perf
