// What a row of the table of algorithms holds, and the terms that their costs have in common.
#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "model/counting.hpp"
#include "model/rank.hpp"
#include "spmv/choice.hpp"

namespace quintet::detail::spmv {

using model::array_bytes;
using model::Candidate;
using model::Kernel;
using model::real;
using model::Work;

namespace kernels {
inline QUINTET_KERNEL(spmv, carries);
inline QUINTET_KERNEL(spmv, scale);
}  // namespace kernels

using model::together_bytes;

/// One setting on some rows, whose work is to be counted.
struct Workload {
  static constexpr double warp = max_lanes_per_row;

  Workload(const Problem& whole, const RowStats& its_rows, const Setting& its_setting,
           std::span<const Part> its_parts = {})
      : problem(whole),
        features(whole.features),
        stats(its_rows),
        setting(its_setting),
        parts(its_parts),
        bytes(features.bytes),
        rows(real(stats.rows)),
        entries(real(stats.entries)),
        entry_bytes(bytes.stored + bytes.ordinal),
        block_threads(shape_of(setting, {}).block_threads) {}

  std::string_view name(const Kernel& kernel) const { return kernel.on(problem.backend); }

  /// Writing y, and reading x for a `fraction` of the entries.
  Work vectors(const Kernel& kernel, double fraction = 1) const {
    const Locality& reads = stats.locality;
    const double x_bytes = real(features.cols) * bytes.scalar;
    const double sectors = reads.near_sectors + reads.far_sectors;
    const double own_x = std::min(x_bytes * entries / real(std::max(features.entries, Index{1})),
                                  features.is_analysed ? sectors * model::sector_bytes : x_bytes);
    return {.kernel = name(kernel),
            .bytes = fraction * own_x + rows * bytes.scalar,
            .reread_bytes = fraction * reads.near_sectors * model::sector_bytes,
            .gathers = fraction * reads.far_sectors,
            .gather_span = std::min(reads.far_span(), x_bytes),
            .block_threads = problem.is_gpu() ? block_threads : 0};
  }

  double csr_bytes() const { return entries * entry_bytes + rows * bytes.offset; }

  /// The steps in which the partial sums of the longest row are added up.
  double carry_chain(Index tile_entries) const {
    return real(stats.longest_row) / real(tile_entries) /
           (problem.backend == Backend::tuned ? warp : 1);
  }

  Work carries(Index tiles, Index tile_entries) const {
    return {.kernel = name(kernels::carries),
            .threads = real(tiles),
            .longest_chain = carry_chain(tile_entries)};
  }

  /// A thread to each row, over `values` slots of which the widest row has `width`.
  Work padded(const Kernel& kernel, double fraction, double values, Index width) const {
    Work work = vectors(kernel, fraction);
    work.bytes += values * bytes.stored;
    work.threads = rows;
    work.steps = values;
    work.lines = fraction * stats.locality.slot_lines;
    work.longest_chain = real(width);
    return work;
  }

  Work conversion(const Kernel& kernel, double values, int arrays) const {
    return {.kernel = name(kernel),
            .threads = rows,
            .steps = values,
            .longest_chain = real(stats.longest_row),
            .allocations = arrays};
  }

  Work scale() const {
    return {.kernel = name(kernels::scale), .bytes = rows * bytes.scalar, .threads = rows};
  }

  /// A reordered copy of the entries, and where each came from.
  std::size_t gathered_bytes(Index count) const {
    return array_bytes(count, bytes.ordinal) + array_bytes(count, bytes.stored) +
           array_bytes(count, bytes.offset);
  }

  const Problem& problem;
  const Features& features;
  const RowStats& stats;
  const Setting& setting;
  std::span<const Part> parts;  // of a partitioned matrix
  ElementBytes bytes;
  double rows;
  double entries;
  double entry_bytes;
  int block_threads;
};

/// The base of each row. A row may hide these defaults, and it adds
///   name
///   Converted<Exec, Scalar, Ordinal, Offset>: its Format, built from (context, Conversion)
///   add_cost(sum, workload): adds its launches, its set-up and its memory
/// and, if a partition can be in its format,
///   main_work(workload, shares_launch): its main launch, or its part of a shared one
template <SpmvAlgorithm Id>
struct TableRow {
  static constexpr SpmvAlgorithm id = Id;

  /// Whether it runs on the caller's arrays. If not, it applies only to an analysed matrix.
  static constexpr bool runs_from_csr = false;

  /// Whether it takes its values straight from block CSR. If not, it holds a copy in CSR.
  static constexpr bool reads_blocks = false;

  /// Whether the model chooses the block size of its GPU kernel.
  static bool has_block_size(Backend /*backend*/) { return true; }

  /// Those worth a prediction on `rows`, with no block size yet. None where it does not apply.
  static std::vector<Setting> settings(const Problem& /*problem*/, const RowStats& /*rows*/) {
    return {Setting{Id}};
  }

  static std::vector<Choice> choices(const Problem& problem) {
    return unpartitioned_choices(problem, Id);
  }

  /// For reports, such as "lanes=4".
  static std::string parameters(const Setting& /*setting*/, const RowStats& /*rows*/,
                                const Features& /*features*/) {
    return "";
  }
};

template <class Table>
void add_cost_from(Candidate& sum, const Workload& job) {
  Table::visit(job.setting.algorithm, [&](auto row) { row.add_cost(sum, job); });
}

}  // namespace quintet::detail::spmv
