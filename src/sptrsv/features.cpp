// Features from the sums that analysis takes, and a simulation of how bands overlap.
#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "backends/common/sptrsv/slice_layout.hpp"
#include "sptrsv/model.hpp"

namespace quintet::detail::sptrsv {
namespace {

using model::real;

/// With no histogram: every band has all the levels.
Pipeline assumed_pipeline(const Features& features, int bands, int workers) {
  const double rows = real(features.rows);
  const int lane_bits = lane_bits_for(ceil_div(features.dependencies, features.rows),
                                      batch_slots_for(features.bytes.scalar));
  return {{rows, rows * (1 << lane_bits), real(features.dependencies),
           std::min(rows, real(features.levels) * bands)},
          real(workers) / std::min(bands, workers)};
}

/// The sampled rows of the row blocks from `first` up to `end`, in one bin.
Cell cell_of(const Features& features, Index first, Index end, Index bin) {
  const Cell& from = features.cells_before[first * features.bins + bin];
  const Cell& to = features.cells_before[end * features.bins + bin];
  return {to.rows - from.rows, to.lanes - from.lanes, to.entries - from.entries};
}

}  // namespace

double Features::parallel_granularity() const {
  constexpr double guard = 0.01;
  const double level_rows = real(rows) / real(levels);
  const double row_entries = real(dependencies + rows) / real(rows);
  return std::log10(std::log10(level_rows) / std::log10(row_entries + guard) + guard);
}

void set_row_sums(Features& features, const RowSums& sums) {
  constexpr double mesh_dimensions = 3;
  const double rows = real(features.rows);
  const Index dependencies = features.dependencies = sums.lengths;
  features.sums = sums;
  features.slice_length = std::min(sums.weighted_length(), real(longest_whole_row) / 4);
  features.chain_length = rows / (rows - real(sums.chained_rows));
  // In a plane mesh the chains are its lines, and longer than the sides of a cube.
  const double mesh_levels = std::max(mesh_dimensions * std::cbrt(rows), features.chain_length);
  features.levels = std::min({static_cast<Index>(mesh_levels), features.rows, dependencies + 1});
  features.column_sample = ColumnSample{.rows = 1,
                                        .dependent_rows = 1,
                                        .adjacent_rows = dependencies > 0 ? 1U : 0U,
                                        .scattered_rows = 0};
}

void size_histogram(Features& features, Index levels, const DeviceProfile& profile) {
  constexpr Index most_samples = 1 << 18;
  constexpr Index most_bins = 32;
  constexpr Index most_blocks = 1024;
  constexpr Index least_block_rows = 64;
  // A GPU gains nothing from more bands than processors. On a CPU narrow ones stay in cache.
  const Index wanted = profile.lanes > 1 ? profile.processors : std::max(256, profile.processors);
  features.has_levels = true;
  features.levels = levels;
  features.samples = std::min(features.rows, most_samples);
  features.bins = static_cast<int>(std::min(levels, most_bins));
  features.row_blocks =
      static_cast<int>(std::min({wanted, most_blocks, ceil_div(features.rows, least_block_rows)}));
}

void set_histogram(Features& features, std::span<const Cell> cells) {
  std::vector<Cell>& sums = features.cells_before;
  sums.assign(features.bins + cells.size(), {});
  for (std::size_t i = 0; i < cells.size(); ++i) {
    sums[features.bins + i] = {sums[i].rows + cells[i].rows, sums[i].lanes + cells[i].lanes,
                               sums[i].entries + cells[i].entries};
  }
}

Pipeline simulate_bands(const Features& features, int bands, int workers, double row_cost,
                        double slice_cost) {
  if (!features.has_levels) return assumed_pipeline(features, bands, workers);
  bands = std::min(bands, features.row_blocks);
  std::priority_queue<double, std::vector<double>, std::greater<>> idle_from(
      std::greater<>(), std::vector<double>(std::min(workers, bands)));
  const double scale = real(features.rows) / real(features.samples);
  const double bin_levels = real(features.levels) / features.bins;
  std::vector<double> finished(features.bins);  // each bin, by all bands so far
  Pipeline pipeline;
  double busy = 0;
  double end = 0;
  for (Index band = 0; band < bands; ++band) {
    const Index first_block = band * features.row_blocks / bands;
    const Index end_block = (band + 1) * features.row_blocks / bands;
    double now = idle_from.top();
    double earlier_bins = 0;
    for (Index bin = 0; bin < features.bins; ++bin) {
      const Cell cell = cell_of(features, first_block, end_block, bin);
      const double ready = std::exchange(earlier_bins, std::max(earlier_bins, finished[bin]));
      if (cell.rows == 0) continue;
      const Load load = {cell.rows * scale, cell.lanes * scale, cell.entries * scale,
                         std::min(cell.rows * scale, bin_levels)};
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
