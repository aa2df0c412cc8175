// Prices the critical path of the tuned solve by bands, from a sample of its levels.
#include <algorithm>
#include <cmath>
#include <span>

#include "sptrsv/knobs.hpp"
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
  // Measured on an H100, in units of 13.6 ns, for each doubling of a row's length where it says so.
  const double step_time = knob("M0", 200) / 100.0;
  const double step_time_a_doubling = knob("M1", 300) / 100.0;
  const double slice_time = knob("M2", 500) / 100.0;
  const double slice_time_a_doubling = knob("M3", 100) / 100.0;
  const double block_factor = knob("M4", 200) / 100.0;  // on a slice's time
  const double hidden_slices =
      knob("M5", 2200) / 100.0;  // of a band, which it loads before it can start
  const double resident_a_working =
      knob("M6", 220) / 100.0;  // bands that hold a processor, for each that has rows
  const double handoffs_a_hop = knob("M7", 200) / 100.0;
  const double busy_share = knob("M8", 70) / 100.0;

  const double rows = real(features.rows);
  const double levels = real(features.levels);
  const double doublings = std::log2(1 + real(features.dependencies) / rows);
  const double step = step_time + step_time_a_doubling * doublings;
  const double slice =
      (slice_time + slice_time_a_doubling * doublings) * (features.has_blocks ? block_factor : 1);
  const double resident = processors * (features.has_blocks ? 1 : 2);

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
  // A level takes as long as its busiest band, or longer if its bands must take turns.
  const double exposed = slices / (slices + hidden_slices * bands);
  double chain = 0;
  for (const LevelLoad& load : loads) {
    const double turns = std::max(1.0, load.bands * resident_a_working / resident);
    const double busiest = real(ceil_div(load.most_lanes, group_lanes)) * slice;
    chain += weight * std::hypot(step, exposed * busiest * turns);
  }
  const double busy = busy_share * slices * slice / std::min(real(bands), resident);
  return {std::hypot(chain, busy), handoffs_a_hop * hops, std::max(steps, levels)};
}

}  // namespace quintet::detail::sptrsv
