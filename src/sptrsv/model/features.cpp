#include "sptrsv/model/features.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "backends/common/sptrsv/rows.hpp"
#include "backends/common/sptrsv/slice_layout.hpp"

namespace quintet::detail::sptrsv {
namespace {

using model::real;

/// With no census: every band has all the levels.
Pipeline assumed_pipeline(const Features& features, int bands, int workers) {
  const double rows = real(features.rows);
  const int lane_bits = lane_bits_for(ceil_div(features.dependencies, features.rows),
                                      batch_slots_for(features.bytes.scalar));
  return {{rows, rows * (1 << lane_bits), real(features.dependencies),
           std::min(rows, real(features.levels) * bands)},
          real(workers) / std::min(bands, workers)};
}

/// The strips from `first` up to `end`, in each bin.
void merge_strips(const Features& features, Index first, Index end, std::vector<Load>& bins) {
  const double scale = real(features.rows) / real(features.samples);
  const double bin_levels = real(features.levels) / features.bins;
  for (Index bin = 0; bin < features.bins; ++bin) {
    Cell sum = {};
    for (Index strip = first; strip < end; ++strip) {
      const Cell& cell = features.cells[strip * features.bins + bin];
      sum = {sum.rows + cell.rows, sum.lanes + cell.lanes, sum.entries + cell.entries};
    }
    bins[bin] = {sum.rows * scale, sum.lanes * scale, sum.entries * scale,
                 std::min(sum.rows * scale, bin_levels)};
  }
}

}  // namespace

double Features::parallel_granularity() const {
  constexpr double guard = 0.01;
  const double level_rows = real(rows) / real(levels);
  const double row_entries = real(dependencies + rows) / real(rows);
  return std::log10(std::log10(level_rows) / std::log10(row_entries + guard) + guard);
}

void set_lengths(Features& features, Index dependencies, double squared_lengths) {
  constexpr double mesh_dimensions = 3;
  features.dependencies = dependencies;
  features.weighted_length = dependencies == 0 ? 0 : squared_lengths / real(dependencies);
  const auto mesh_levels = static_cast<Index>(mesh_dimensions * std::cbrt(real(features.rows)));
  features.levels = std::min({mesh_levels, features.rows, dependencies + 1});
  const bool has_long_rows = features.stored >= hybrid_row_length * features.rows;
  features.traits = {.rows = 1,
                     .shared_rows = has_long_rows ? 1U : 0U,
                     .dependent_rows = 1,
                     .adjacent_rows = dependencies > 0 ? 1U : 0U,
                     .scattered_rows = 0};
}

void lay_out_census(Features& features, Index levels, const DeviceProfile& profile) {
  constexpr Index most_samples = 1 << 18;
  constexpr Index most_bins = 32;
  constexpr Index most_strips = 1024;
  constexpr Index least_strip_rows = 64;
  // A GPU gains nothing from more bands than processors. On a CPU narrow ones stay in cache.
  const Index wanted = profile.lanes > 1 ? profile.processors : std::max(256, profile.processors);
  features.has_levels = true;
  features.levels = levels;
  features.samples = std::min(features.rows, most_samples);
  features.bins = static_cast<int>(std::min(levels, most_bins));
  features.strips =
      static_cast<int>(std::min({wanted, most_strips, ceil_div(features.rows, least_strip_rows)}));
}

double Load::slices() const { return std::max(lanes / crew_lanes + steps / 2, steps); }

Pipeline simulate_bands(const Features& features, int bands, int workers, double row_cost,
                        double slice_cost) {
  if (!features.has_levels) return assumed_pipeline(features, bands, workers);
  bands = std::min(bands, features.strips);
  std::priority_queue<double, std::vector<double>, std::greater<>> idle_from(
      std::greater<>(), std::vector<double>(std::min(workers, bands)));
  std::vector<Load> loads(features.bins);
  std::vector<double> finished(features.bins);  // each bin, by all bands so far
  Pipeline pipeline;
  double busy = 0;
  double end = 0;
  for (Index band = 0; band < bands; ++band) {
    merge_strips(features, band * features.strips / bands, (band + 1) * features.strips / bands,
                 loads);
    double now = idle_from.top();
    double earlier_bins = 0;
    for (std::size_t bin = 0; bin < loads.size(); ++bin) {
      const Load& load = loads[bin];
      const double ready = std::exchange(earlier_bins, std::max(earlier_bins, finished[bin]));
      if (load.rows == 0) continue;
      const double cost = load.entries + row_cost * load.rows + slice_cost * load.slices();
      now = std::max(now, ready) + cost;
      finished[bin] = std::max(finished[bin], now);
      busy += cost;
      Load& total = pipeline.total;
      total = {total.rows + load.rows, total.lanes + load.lanes, total.entries + load.entries,
               total.steps + load.steps};
    }
    idle_from.pop();
    idle_from.push(now);
    end = std::max(end, now);
  }
  pipeline.stretch = end * workers / busy;
  return pipeline;
}

}  // namespace quintet::detail::sptrsv
