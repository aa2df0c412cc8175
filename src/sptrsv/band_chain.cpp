// Prices the critical path of the tuned solve by bands, from a sample of its levels.
#include <algorithm>
#include <cmath>
#include <span>

#include "sptrsv/model.hpp"

namespace quintet::detail::sptrsv {

double BandLoads::hops(Index level_count, int band_count) const {
  double sampled = 0;
  for (const DistanceClass& any : distances) sampled += static_cast<double>(any.count);
  double left = work;
  double crossings = 0;
  for (const auto [count, sum] : distances) {
    if (count == 0) continue;
    const double distance = static_cast<double>(sum) / static_cast<double>(count);
    const double taken =
        std::min(static_cast<double>(level_count * count) / sampled, left / distance);
    left -= taken * distance;
    crossings += taken * std::min(1.0, distance * band_count / work);
  }
  return std::min(crossings, band_count - 1.0);
}

BandChain band_chain(const Features& features, int bands, int processors) {
  using model::real;
  // Fitted on an H100. Times are in units of 13.6 ns.
  constexpr double step_time = 0.2;
  constexpr double step_time_a_doubling = 2.75;  // of a row's length
  constexpr double slice_time = 6.3;
  constexpr double slice_time_a_doubling = 0.2;
  constexpr double block_factor = 1.6;  // on a slice's time
  constexpr double hidden_slices = 78;  // of a band, which it loads before it can start
  constexpr double handoffs_a_hop = 1.9;
  constexpr double busy_share = 0.73;
  // A band holds its processor for this many times its steps' time, and for its own start.
  constexpr double holding_factor = 2;
  constexpr double band_start_time = 150;

  const double rows = real(features.rows);
  const double levels = real(features.levels);
  const double doublings = std::log2(1 + real(features.dependencies) / rows);
  const double step = step_time + step_time_a_doubling * doublings;
  const double slice =
      (slice_time + slice_time_a_doubling * doublings) * (features.has_blocks ? block_factor : 1);

  // With no sample, each level is spread evenly over the bands.
  const BandLoads& sample = features.band_loads;
  const double level_lanes = std::max(rows, real(features.dependencies) / 8) / levels;
  const double sharing = std::min(real(bands), std::ceil(rows / levels));
  const LevelLoad even = {static_cast<std::uint32_t>(std::ceil(level_lanes / sharing)),
                          static_cast<std::uint32_t>(sharing),
                          static_cast<std::uint32_t>(std::max(sharing, level_lanes / group_lanes))};
  std::span<const LevelLoad> loads(&even, 1);
  double hops = std::min(real(bands - 1), levels);
  if (!sample.bands.empty()) {
    const auto nearest =
        std::ranges::lower_bound(sample.bands.begin(), sample.bands.end() - 1, bands);
    loads = std::span(sample.loads)
                .subspan((nearest - sample.bands.begin()) * sample.levels, sample.levels);
    hops = sample.hops(features.levels, bands);
  }

  const double weight = levels / real(std::ssize(loads));
  double slices = 0;
  double steps = 0;
  for (const LevelLoad& load : loads) {
    slices += weight * load.slices;
    steps += weight * load.bands;
  }
  slices = std::max(slices, rows / group_lanes);
  // A level takes as long as its busiest band.
  const double exposed = slices / (slices + hidden_slices * bands);
  double chain = 0;
  for (const LevelLoad& load : loads) {
    const double busiest = real(ceil_div(load.most_lanes, group_lanes)) * slice;
    chain += weight * std::hypot(step, exposed * busiest);
  }
  const double busy = busy_share * slices * slice / std::min(bands, processors);
  const double queue = (holding_factor * steps * step + band_start_time * bands) / processors;
  return {std::hypot(chain, busy, queue), handoffs_a_hop * hops, std::max(steps, levels)};
}

}  // namespace quintet::detail::sptrsv
