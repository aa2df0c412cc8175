// Times the fused kernels, the only ones of convolution with fitted costs, on random clouds.
#include "calibrate/conv.hpp"

#include <array>
#include <cmath>
#include <quintet/kernel_map.hpp>

#include "backends/common/conv/map_entries.hpp"
#include "conv/trials.hpp"
#include "instances.hpp"
#include "model/counting.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::conv {
namespace {

constexpr const char* label = "quintet::conv::trial";
constexpr int trial_volume = 27;
/// About how many multiplications take as long as an entry of a matrix does in other families.
constexpr double entry_products = 64;

Index channels_of(int experiment) {
  constexpr std::array widths = {32, 64, 128, 16, 96, 256, 64};
  return widths[experiment % widths.size()];
}

double size_of(int experiment) {
  const double weights = model::real(channels_of(experiment) * channels_of(experiment));
  return std::min(model::spread(experiment, 0.618034, 2e3, 6e5) * weights / entry_products, 5e7);
}

/// The map of random points in a cube, or in a sheet like the surfaces that a scan sees.
template <class Exec>
std::shared_ptr<const Map> draw_map(Context<Exec>& context, int experiment, Index count) {
  const double cells = model::real(count) / model::spread(experiment, 0.414214, 0.08, 0.6);
  const bool is_sheet = experiment % 2 == 0;
  const auto side =
      static_cast<std::uint64_t>(std::ceil(is_sheet ? std::sqrt(cells) : std::cbrt(cells)));
  auto* points = context.template temporary<int>(3 * count);
  for_each(
      context.exec, label, 3 * count, KOKKOS_LAMBDA(Index i) {
        points[i] = is_sheet && i % 3 == 2 ? 0 : static_cast<int>(mix(experiment, i) % side);
      });
  const auto voxels = find_voxels(context.exec, {points, PointType::int32, count, 3, 3, 1}, {});
  return build_maps(context.exec, voxels, std::nullopt, {MapOptions()}, std::nullopt).front();
}

template <class Exec>
struct Trials {
  const Exec& exec;
  int experiment;
  const model::Conditions& conditions;
  const Map& map;
  Workspace workspace = {};
  std::vector<model::Sample> samples = {};

  template <class Scalar>
  void time(Backend backend, bool allow_tf32) {
    if (!samples.empty() && !conditions.has_time()) return;
    const Index channels = channels_of(experiment);
    PlanMemory storage;
    Context<Exec> context(exec, backend, workspace, &storage);
    auto* one = context.template temporary<float>(1);
    fill(exec, label, 1, one, 1.0F);
    const Weights weights = {one, true, 3, {trial_volume, channels, channels}, {}};
    for (const Trial& trial : time_fused<Exec, Scalar>(context, workspace, map, weights, allow_tf32,
                                                       conditions.profile)) {
      samples.push_back({{trial.work}, trial.seconds, 1, false});
    }
  }
};

template <class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, int experiment,
                                          const model::Conditions& conditions) {
  const Index weights = channels_of(experiment) * channels_of(experiment);
  const auto points = static_cast<Index>(conditions.size * entry_products) / weights;
  Context<Exec> context(exec, Backend::generic, std::nullopt, nullptr);
  const auto map = draw_map(context, experiment, max(points, Index{tile_rows}));
  Trials<Exec> trials = {exec, experiment, conditions, *map};
  for (const Backend backend : backends_of<Exec>(Family::conv))
    trials.template time<float>(backend, false);
  if constexpr (Device<Exec>::has_tuned_kernels(Family::conv)) {
    trials.template time<float>(Backend::tuned, true);
    trials.template time<Kokkos::Experimental::half_t>(Backend::tuned, false);
  }
  return trials.samples;
}

}  // namespace

template <class Exec>
std::vector<model::Experiment> experiments(const Exec& exec) {
  constexpr int count = 14;
  return model::list_experiments(count, size_of,
                                 [&exec](int i, const model::Conditions& conditions) {
                                   return run_experiment(exec, i, conditions);
                                 });
}

#define QUINTET_INSTANTIATE(Exec) template std::vector<model::Experiment> experiments(const Exec&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
