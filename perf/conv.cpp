#include "conv.hpp"

#include <map>
#include <quintet/conv.hpp>

#include "conv_cloud.hpp"
#include "src/core/hash.hpp"
#include "table.hpp"

namespace quintet::perf {
namespace {

constexpr std::array widths = {32, 64, 128};
constexpr int kernel_volume = 27;
constexpr bool has_gpu = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// Every operation/input that was added, with the report and error of its automatic choice.
std::vector<std::string> cases;
std::map<std::string, std::pair<Report, double>> outcomes;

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

/// The sampled rows of the result. Features and weights depend only on the case.
template <class Features, class Weights>
const reference::Rows& expected_rows(const std::string& name, const Cloud& cloud,
                                     const Features& features, const Weights& weights) {
  static std::map<std::string, reference::Rows> known;
  const auto width = static_cast<std::int64_t>(features.extent(1));
  if (!known.contains(name)) {
    known[name] = reference::conv_rows(rows_to_check(cloud), cloud.expected, cloud.expected, {},
                                       to_rows(features, width), to_rows(weights, width));
  }
  return known.at(name);
}

template <class View>
reference::Rows sampled_rows(const Cloud& cloud, const View& features) {
  reference::Rows rows = {0, static_cast<std::int64_t>(features.extent(1))};
  for (const std::int64_t row : rows_to_check(cloud)) {
    const reference::Rows one = to_rows(Kokkos::subview(features, row, Kokkos::ALL), rows.cols);
    rows.values.insert(rows.values.end(), one.values.begin(), one.values.end());
    ++rows.rows;
  }
  return rows;
}

struct Case {
  std::string name;
  std::string cloud;
  int width;
  double tolerance;
};

template <class Scalar>
double time_layer(benchmark::State& state, const Case& problem, const ConvOptions& options,
                  bool is_kept) {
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
  ConvLayer layer(exec, weights, options);
  layer.forward(exec, cloud.map, x, y);
  const double seconds = time_calls(state, [&] { layer.forward(exec, cloud.map, x, y); });

  const double error = reference::relative_error(
      sampled_rows(cloud, y.features), expected_rows(problem.name, cloud, x.features, weights));
  if (!(error <= problem.tolerance)) throw Error("the relative error is ", error);
  const Report report = layer.report();
  state.counters["error"] = error;
  state.counters["predicted_us"] = report.predicted_seconds * 1e6;
  state.SetLabel(report.ranking.front().candidate);
  if (is_kept) outcomes[problem.name] = {report, error};
  return seconds;
}

template <class Scalar>
void add_layers(const std::string& cloud, const char* type, bool allow_tf32, double tolerance) {
  std::vector<std::pair<std::string, ConvOptions>> all = {{"quintet", {}},
                                                          {"quintet_autotune", {.autotune = true}}};
  if (has_gpu) all.push_back({"quintet_generic", {.backend = Backend::generic}});
  for (const ConvAlgorithm algorithm : conv_algorithms) {
    const std::string name(to_string(algorithm));
    all.push_back({"quintet_" + name, {.algorithm = algorithm, .autotune = true}});
    if (!has_gpu) continue;
    all.push_back({"quintet_generic_" + name,
                   {.algorithm = algorithm, .backend = Backend::generic, .autotune = true}});
  }
  for (const int width : widths) {
    const Case problem = {detail::concat("conv/", cloud, ':', type, ':', width), cloud, width,
                          tolerance};
    cases.push_back(problem.name);
    for (auto [name, options] : all) {
      options.allow_tf32 = allow_tf32;
      add_benchmark(
          problem.name + '/' + name,
          [problem, given = options, is_kept = name == "quintet"](benchmark::State& state) {
            return time_layer<Scalar>(state, problem, given, is_kept);
          });
    }
  }
}

/// With a warm workspace. Each map is destroyed before the next is built.
double time_map(benchmark::State& state, const std::string& name, Backend backend) {
  const Cloud& cloud = cloud_named(name);
  const double seconds =
      time_builds(state, [&]() -> Call { return [map = cloud.build_map(backend)] {}; });
  const KernelMap<Exec> map = cloud.build_map(backend);
  static std::pair<std::string, std::vector<int>> expected;
  if (expected.first != name)
    expected = {name, reference::neighbours(cloud.expected, cloud.expected, {})};
  if (detail::download(Exec(), map.neighbours(Exec())) != expected.second) {
    throw Error("the map differs from the reference");
  }
  state.counters["voxels"] = static_cast<double>(map.input().size());
  state.counters["pairs"] = static_cast<double>(map.pairs());
  return seconds;
}

}  // namespace

void add_conv_benchmarks() {
  for (const std::string& cloud : selected_clouds()) {
    cases.push_back("conv_map/" + cloud);
    add_benchmark(cases.back() + "/quintet", [=](benchmark::State& state) {
      return time_map(state, cloud, Backend::automatic);
    });
    if (has_gpu) {
      add_benchmark(cases.back() + "/quintet_generic", [=](benchmark::State& state) {
        return time_map(state, cloud, Backend::generic);
      });
    }
    add_layers<float>(cloud, "fp32", false, 1e-5);
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
    add_layers<float>(cloud, "tf32", true, 2e-3);
    add_layers<Kokkos::Experimental::half_t>(cloud, "fp16", false, 2e-3);
    add_layers<Kokkos::Experimental::bhalf_t>(cloud, "bf16", false, 1e-2);
#endif
  }
}

void print_conv_summary(std::ostream& out) {
  release_cloud();
  std::erase_if(cases, [](const std::string& name) { return !median_of(name + "/quintet"); });
  if (cases.empty()) return;
  print_header(out, {"Convolution, in us", "Choice", "Quintet", "Predicted", "Fused",
                     "Gather-scatter", "Generic", "Error, in millionths"});
  for (const std::string& name : cases) {
    const auto found = outcomes.find(name);
    const auto [report, error] = found == outcomes.end() ? std::pair(Report(), 0.0) : found->second;
    out << "| " << name << " | " << (report.ranking.empty() ? "" : report.ranking.front().candidate)
        << " |";
    for (const double time :
         {fastest(name, {"quintet"}), report.predicted_seconds * 1e6,
          fastest(name, {"quintet_fused"}), fastest(name, {"quintet_gather_scatter"}),
          fastest(name, {"quintet_generic"})}) {
      print_cell(out, time, 0);
    }
    print_cell(out, error * 1e6, 1);
    out << '\n';
  }
}

}  // namespace quintet::perf
