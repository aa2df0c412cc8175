#include "spmv/model/work.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/common/spmv/partitioned_layout.hpp"

namespace quintet::detail::spmv {
namespace {

using model::array_bytes;
using model::Kernel;
using model::line_bytes;
using model::real;
using model::sector_bytes;
using model::Work;

namespace kernels {
QUINTET_KERNEL(spmv, csr_vector);
QUINTET_KERNEL(spmv, merge_path);
QUINTET_KERNEL(spmv, merge_path_counted);
QUINTET_KERNEL(spmv, carries);
QUINTET_KERNEL(spmv, sliced_ell);
QUINTET_KERNEL(spmv, sliced_ell_sorted);
QUINTET_KERNEL(spmv, ell);
QUINTET_KERNEL(spmv, coo);
QUINTET_KERNEL(spmv, scale);
QUINTET_KERNEL(spmv, part_csr_vector);
QUINTET_KERNEL(spmv, part_merge_path);
QUINTET_KERNEL(spmv, part_sliced_ell);
QUINTET_KERNEL(spmv, make_tiles);
QUINTET_KERNEL(spmv, make_sliced_ell);
QUINTET_KERNEL(spmv, make_ell);
QUINTET_KERNEL(spmv, make_coo);
QUINTET_KERNEL(spmv, make_panels);
}  // namespace kernels

constexpr double warp = max_lanes_per_row;

/// Counts one setting on some rows.
class Counter {
 public:
  Counter(const Problem& problem, const RowStats& chunk, const Setting& setting)
      : problem_(problem),
        stats_(chunk),
        setting_(setting),
        bytes_(problem.features.bytes),
        rows_(real(chunk.rows)),
        entries_(real(chunk.entries)),
        entry_bytes_(bytes_.scalar + bytes_.ordinal),
        block_threads_(shape_of(setting, {}).block_threads) {}

  Work main_work(bool shares_launch) const {
    switch (setting_.algorithm) {
      case SpmvAlgorithm::csr_vector:
        return csr_vector(shares_launch ? kernels::part_csr_vector : kernels::csr_vector);
      case SpmvAlgorithm::sliced_ell:
        return sliced(shares_launch     ? kernels::part_sliced_ell
                      : setting_.sorted ? kernels::sliced_ell_sorted
                                        : kernels::sliced_ell);
      default:
        return merge_path(shares_launch       ? kernels::part_merge_path
                          : counts_arrivals() ? kernels::merge_path_counted
                                              : kernels::merge_path);
    }
  }

  void add_to(model::Candidate& sum) const {
    switch (setting_.algorithm) {
      case SpmvAlgorithm::csr_vector:
        return sum.call.push_back(main_work(false));
      case SpmvAlgorithm::merge_path:
        return add_merge_path(sum);
      case SpmvAlgorithm::sliced_ell:
        return add_sliced(sum);
      case SpmvAlgorithm::ell:
        return add_ell(sum, stats_.longest_row, 1);
      case SpmvAlgorithm::coo:
        sum.call.push_back(scale());
        return add_coo(sum, stats_.entries, false);
      case SpmvAlgorithm::hyb:
        add_ell(sum, features().hyb_width, 1 - real(features().hyb_overflow) / entries_);
        return add_coo(sum, features().hyb_overflow, features().hyb_width > 0);
      default:
        return add_panels(sum);
    }
  }

 private:
  const Features& features() const { return problem_.features; }

  std::string_view name(const Kernel& kernel) const { return kernel.on(problem_.backend); }

  /// Writing y, and reading x for a `fraction` of the entries.
  Work vectors(const Kernel& kernel, double fraction = 1) const {
    const Locality& reads = stats_.locality;
    const double x_bytes = real(features().cols) * bytes_.scalar;
    const double sectors = reads.near_sectors + reads.far_sectors;
    const double own_x = std::min(x_bytes * entries_ / real(std::max(features().entries, Index{1})),
                                  features().is_analysed ? sectors * sector_bytes : x_bytes);
    const double span =
        reads.far_sectors > 0 ? std::exp2(reads.far_log_span / reads.far_sectors) : 0;
    return {.kernel = name(kernel),
            .bytes = fraction * own_x + rows_ * bytes_.scalar,
            .reread_bytes = fraction * reads.near_sectors * sector_bytes,
            .gathers = fraction * reads.far_sectors,
            .gather_span = std::min(span, x_bytes),
            .block_threads = problem_.is_gpu() ? block_threads_ : 0};
  }

  double csr_bytes() const { return entries_ * entry_bytes_ + rows_ * bytes_.offset; }

  Work csr_vector(const Kernel& kernel) const {
    const int lanes = setting_.lanes;
    Work work = vectors(kernel);
    work.bytes += csr_bytes();
    work.threads = rows_ * lanes;
    work.steps = entries_;
    work.longest_chain = real(ceil_div(stats_.longest_row, lanes));
    work.branches = real(stats_.length_changes);
    if (!problem_.is_gpu()) return work;

    const double rounds = real(stats_.warp_rounds[std::countr_zero(static_cast<unsigned>(lanes))]);
    const double mean_length = std::max(entries_ / rows_, 1.0);
    // A warp's rows each take a line of their own, unless they are short enough to share one.
    const auto matrix_lines = [&](int element_bytes) {
      const double spanned = warp / lanes * mean_length * element_bytes / line_bytes;
      return std::min(entries_ / std::min<double>(lanes, mean_length), rounds * (1 + spanned));
    };
    const double along_rows = std::log2(lanes) / std::log2(std::clamp(mean_length, 2.0, warp));
    work.steps = rounds * warp;
    work.lines =
        matrix_lines(bytes_.scalar) + matrix_lines(bytes_.ordinal) +
        std::lerp(stats_.locality.slot_lines, stats_.locality.row_lines, std::min(along_rows, 1.0));
    return work;
  }

  Index tiles() const {
    return ceil_div(stats_.rows + stats_.entries, merge_tile_stride(block_threads_));
  }
  bool cuts_rows() const { return tiles() > 1 && stats_.longest_row > merge_snap_entries; }
  bool counts_arrivals() const { return cuts_rows() && setting_.one_launch; }

  /// The steps in which the partial sums of the longest row are added up.
  double carry_chain(Index tile_entries) const {
    return real(stats_.longest_row) / real(tile_entries) /
           (problem_.backend == Backend::tuned ? warp : 1);
  }

  Work merge_path(const Kernel& kernel) const {
    Work work = vectors(kernel);
    work.bytes += csr_bytes();
    if (!problem_.is_gpu()) {
      work.threads = rows_;
      work.steps = entries_;
      work.branches = real(stats_.length_changes);
      return work;
    }
    work.threads = real(tiles()) * block_threads_;
    work.steps = rows_;
    work.lines = stats_.locality.row_lines;
    // A tile's longest segment keeps its block waiting.
    const double segment = real(std::min(stats_.longest_row, merge_tile_stride(block_threads_)));
    work.longest_chain = std::sqrt(segment);
    if (counts_arrivals()) work.longest_chain += carry_chain(merge_tile_stride(block_threads_));
    return work;
  }

  Work carries(Index tiles, Index tile_entries) const {
    return {.kernel = name(kernels::carries),
            .threads = real(tiles),
            .longest_chain = carry_chain(tile_entries)};
  }

  std::size_t tile_bytes(Index tiles) const {
    return array_bytes(tiles + 1, bytes_.ordinal) + array_bytes(tiles + 1, bytes_.offset) +
           array_bytes(tiles, bytes_.scalar);
  }

  void add_merge_path(model::Candidate& sum) const {
    sum.call.push_back(main_work(false));
    if (cuts_rows() && !setting_.one_launch) {
      sum.call.push_back(carries(tiles(), merge_tile_stride(block_threads_)));
    }
    // A one-shot call draws on its workspace.
    const int arrays = !features().is_analysed ? 0 : counts_arrivals() ? 6 : 3;
    sum.setup.push_back(
        {.kernel = name(kernels::make_tiles), .threads = real(tiles()), .allocations = arrays});
    sum.bytes += tile_bytes(tiles());
    if (!counts_arrivals()) return;
    sum.bytes += array_bytes(tiles() + 1, sizeof(TileRun)) + array_bytes(tiles(), bytes_.scalar) +
                 array_bytes(tiles(), sizeof(unsigned));
  }

  /// A thread to each row, over `values` slots of which the widest row has `width`.
  Work padded(const Kernel& kernel, double fraction, double values, Index width) const {
    Work work = vectors(kernel, fraction);
    work.bytes += values * bytes_.scalar;
    work.threads = rows_;
    work.steps = values;
    work.lines = fraction * stats_.locality.slot_lines;
    work.longest_chain = real(width);
    return work;
  }

  Work sliced(const Kernel& kernel) const {
    const SliceTotals& totals = stats_.slicings[setting_.sorted];
    const double values = real(totals.slots) * slice_rows;
    Work work = padded(kernel, 1, values, stats_.longest_row);
    work.bytes += real(totals.code_bytes) + rows_ / slice_rows * sizeof(Slice);
    if (!problem_.is_gpu()) {
      // A CPU takes shared columns a whole slot at a time, and the other codes entry by entry.
      constexpr double narrowest_own_code = 2;
      work.lines = std::min(real(totals.code_bytes) / narrowest_own_code, values);
    } else if (setting_.sorted) {
      // Sorting separates the neighbours that differ in length, in x and in y.
      const double separated = real(stats_.length_changes);
      work.lines += (entries_ - work.lines) * separated / rows_ * 0.75 + separated;
    }
    if (setting_.sorted) work.bytes += rows_ * bytes_.ordinal;
    return work;
  }

  Work conversion(const Kernel& kernel, double values, int arrays) const {
    return {.kernel = name(kernel),
            .threads = rows_,
            .steps = values,
            .longest_chain = real(stats_.longest_row),
            .allocations = arrays};
  }

  void add_sliced(model::Candidate& sum) const {
    const SliceTotals& totals = stats_.slicings[setting_.sorted];
    const Index values = totals.slots * slice_rows;
    sum.call.push_back(main_work(false));
    sum.setup.push_back(
        conversion(kernels::make_sliced_ell, real(values), setting_.sorted ? 7 : 4));
    sum.bytes += array_bytes(ceil_div(stats_.rows, slice_rows), sizeof(Slice)) +
                 array_bytes(setting_.sorted ? stats_.rows : 0, bytes_.ordinal) +
                 array_bytes(totals.code_bytes, 1) + array_bytes(values, bytes_.scalar);
  }

  Work scale() const {
    return {.kernel = name(kernels::scale), .bytes = rows_ * bytes_.scalar, .threads = rows_};
  }

  void add_ell(model::Candidate& sum, Index width, double fraction) const {
    const bool banded = ell_needs_bands(stats_.rows, stats_.entries, width);
    const Index bands = banded ? ceil_div(stats_.rows, ell_band_rows) : 1;
    const Index values = banded ? std::min(stats_.band_widths, bands * width) * ell_band_rows
                                : round_up(stats_.rows, ell_pitch_multiple) * width;
    Work work = padded(kernels::ell, fraction, real(values), width);
    work.bytes += real(values) * bytes_.ordinal;
    sum.call.push_back(width > 0 ? work : scale());
    sum.setup.push_back(conversion(kernels::make_ell, real(values), 3));
    sum.setup.back().longest_chain = real(width);
    sum.bytes += array_bytes(bands + 1, sizeof(Index)) + array_bytes(values, bytes_.ordinal) +
                 array_bytes(values, bytes_.scalar);
  }

  void add_coo(model::Candidate& sum, Index entries, bool is_gathered) const {
    sum.setup.push_back(conversion(kernels::make_coo, real(entries), is_gathered ? 7 : 4));
    sum.setup.back().longest_chain = 0;
    if (entries == 0) return;
    const double fraction = real(entries) / entries_;
    const Index tiles = ceil_div(entries, coo_tile_entries);
    Work work = vectors(kernels::coo, fraction);
    work.bytes += real(entries) * (entry_bytes_ + bytes_.ordinal);
    work.threads = std::min(rows_, real(entries));
    work.steps = real(entries);
    work.lines = fraction * stats_.locality.row_lines;
    work.block_threads = 0;
    sum.call.push_back(work);
    if (tiles > 1) sum.call.push_back(carries(tiles, coo_tile_entries));
    sum.bytes += array_bytes(entries, bytes_.ordinal) + array_bytes(tiles + 1, bytes_.ordinal) +
                 array_bytes(tiles, bytes_.scalar) + (is_gathered ? gathered_bytes(entries) : 0);
  }

  /// A reordered copy of the entries, and where each came from.
  std::size_t gathered_bytes(Index entries) const {
    return array_bytes(entries, bytes_.ordinal) + array_bytes(entries, bytes_.scalar) +
           array_bytes(entries, bytes_.offset);
  }

  /// Takes the entries to be spread evenly over the panels.
  void add_panels(model::Candidate& sum) const {
    const int panels = setting_.panels;
    RowStats panel = stats_;
    panel.entries = ceil_div(stats_.entries, panels);
    for (double* count : {&panel.locality.row_lines, &panel.locality.near_sectors,
                          &panel.locality.far_sectors, &panel.locality.far_log_span}) {
      *count /= panels;
    }
    const Counter one(problem_, panel, setting_);
    Work work = one.merge_path(kernels::merge_path);
    work.gather_span =
        std::min(work.gather_span, real(panel_width(features().cols, panels)) * bytes_.scalar);
    for (int p = 0; p < panels; ++p) {
      sum.call.push_back(work);
      if (p > 0) sum.call.back().bytes += rows_ * bytes_.scalar;  // reads y as well
      if (cuts_rows()) sum.call.push_back(carries(one.tiles(), merge_tile_stride(block_threads_)));
    }
    sum.setup.push_back({.kernel = name(kernels::make_panels),
                         .threads = rows_ * panels,
                         .steps = entries_,
                         .allocations = 7 + 3 * panels});
    // However the entries fall, the panels' tiles and their rounding take no more than this.
    constexpr Index spare_tiles = 3;
    sum.bytes += array_bytes(stats_.rows * panels + 1, bytes_.offset) +
                 gathered_bytes(stats_.entries) + panels * tile_bytes(one.tiles() + spare_tiles);
  }

  const Problem& problem_;
  const RowStats& stats_;
  const Setting& setting_;
  TypeBytes bytes_;
  double rows_;
  double entries_;
  double entry_bytes_;
  int block_threads_;
};

}  // namespace

Work main_work(const Problem& problem, const RowStats& rows, const Setting& setting,
               bool shares_launch) {
  return Counter(problem, rows, setting).main_work(shares_launch);
}

void count_rows(model::Candidate& sum, const Problem& problem, const RowStats& rows,
                const Setting& setting) {
  Counter(problem, rows, setting).add_to(sum);
}

model::Candidate count_choice(const Problem& problem, const Choice& choice) {
  const Features& features = problem.features;
  model::Candidate sum = {name_of(choice, features), launch_shape_of(choice.setting), {}};
  if (choice.parts.empty()) count_rows(sum, problem, features.whole(), choice.setting);
  for (const Part& part : choice.parts) {
    const RowStats rows = features.rows_between(part.first_row, part.end_row);
    count_rows(sum, problem, rows, part.setting);
    if (!choice.setting.one_launch) continue;
    sum.call.back() = main_work(problem, rows, part.setting, true);
    sum.call.back().shares_launch = part.first_row > 0;
    sum.bytes += sizeof(PartLayout<double, int, int>);  // which holds every type by pointer
  }
  return sum;
}

}  // namespace quintet::detail::spmv
