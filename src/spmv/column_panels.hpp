// Column panels: ranges of columns, each a CSR matrix of its own that merge path multiplies. A pass
// gathers from a part of x that fits the cache, at the price of reading and writing y again.
#pragma once

#include <memory>
#include <vector>

#include "matrix/transpose.hpp"
#include "primitives/sort.hpp"
#include "spmv/format.hpp"
#include "spmv/merge_path.hpp"
#include "spmv/table_row.hpp"

namespace quintet::detail::spmv {

/// The columns in each panel but the last.
inline Index panel_width(Index cols, int panels) { return ceil_div(cols, panels); }

/// The panels one below another, as one matrix.
template <class Ordinal, class Offset>
struct StackedPanels {
  CsrPattern<Ordinal, Offset> pattern;
  const Offset* sources;  // where each entry is in the original
};

template <class Exec, class Ordinal, class Offset>
StackedPanels<Ordinal, Offset> stack_panels(Context<Exec>& context,
                                            const CsrPattern<Ordinal, Offset>& A, Index width) {
  const Exec& exec = context.exec;
  const Index panels = ceil_div(A.cols, width);
  const SortKeys format(panels + 1, A.entries + 1);
  const std::uint64_t* sorted = sorted_keys(
      context, "quintet::spmv::panel_keys", format, A.entries, KOKKOS_LAMBDA(Index k) {
        return format.pack(A.columns[k] / static_cast<Ordinal>(width), k);
      });

  const Index rows = panels * A.rows;
  auto* offsets = context.template persistent<Offset>("quintet::spmv::panel_offsets", rows + 1);
  auto* columns = context.template persistent<Ordinal>("quintet::spmv::panel_columns", A.entries);
  auto* sources = context.template persistent<Offset>("quintet::spmv::panel_sources", A.entries);
  for_each(
      exec, "quintet::spmv::panel_offsets", rows + 1, KOKKOS_LAMBDA(Index row) {
        const std::uint64_t first = format.pack(row / A.rows, A.offsets[row % A.rows]);
        offsets[row] = static_cast<Offset>(
            partition_point(0, A.entries, [&](Index k) { return sorted[k] < first; }));
      });
  for_each(
      exec, "quintet::spmv::panel_columns", A.entries, KOKKOS_LAMBDA(Index k) {
        sources[k] = static_cast<Offset>(format.index(sorted[k]));
        columns[k] = A.columns[sources[k]];
      });
  return {{rows, A.cols, A.entries, offsets, columns}, sources};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class ColumnPanelsFormat final
    : public FormatOf<ColumnPanelsFormat, Exec, Scalar, Ordinal, Offset> {
  using Matrix = StoredCsr<Ordinal, Offset>;
  using Panel = MergePathFormat<Exec, Scalar, Ordinal, Offset>;

 public:
  ColumnPanelsFormat(Context<Exec>& context, const Conversion<Ordinal, Offset>& from)
      : width_(panel_width(from.features.cols, from.choice.setting.panels)),
        stacked_(stack_panels(context, from.pattern, width_)),
        values_(from.template allocate_values<Scalar>(context, "quintet::spmv::panel_values",
                                                      from.pattern.entries)) {
    Choice each = from.choice;
    each.setting.one_launch = false;
    const Index rows = from.pattern.rows;
    Index start = 0;
    for (Index first = 0; first < stacked_.pattern.rows; first += rows) {
      const Index end = fetch(context.exec, stacked_.pattern.offsets + first + rows, 1).front();
      const CsrPattern<Ordinal, Offset> panel =
          RowRange{first, rows, end - start}.of(stacked_.pattern);
      // The first panel applies beta, even if it is empty.
      if (first == 0 || end > start) {
        const Conversion<Ordinal, Offset> conversion = {panel, from.features, each,
                                                        from.longest_row};
        panels_.push_back(std::make_unique<Panel>(context, conversion));
        panels_.back()->load_values(context.exec,
                                    Matrix{panel, values_});  // which only points at them
      }
      start = end;
    }
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    with_both<Scalar>(A.values, values_, [&](const auto* from, auto* to) {
      gather_values(exec, A.pattern.entries, stacked_.sources, from, to);
    });
  }

  template <class Vector>
  void enqueue(const Exec& exec, Backend backend, const Operands<Vector>& io) const {
    Operands<Vector> pass = io;
    for (const auto& panel : panels_) {
      panel->apply(exec, backend, pass);
      pass = adding(io);
    }
  }

  int vectors_at_once() const override { return 1; }

  std::string describe(const Exec& /*exec*/) const override {
    return concat("panels of ", width_, " columns");
  }

 private:
  Index width_;
  StackedPanels<Ordinal, Offset> stacked_;
  StoredValues values_;
  std::vector<std::unique_ptr<Panel>> panels_;
};

namespace kernels {
inline QUINTET_KERNEL(spmv, make_panels);
}  // namespace kernels

struct ColumnPanels : TableRow<SpmvAlgorithm::column_panels> {
  static constexpr const char* name = "column_panels";
  template <class... Types>
  using Converted = ColumnPanelsFormat<Types...>;

  /// From two panels up to where a panel's part of x is well within the cache.
  static std::vector<Setting> settings(const Problem& problem, const RowStats& /*rows*/) {
    const SpmvOptions& options = problem.options;
    if (options.panels != 0) return {Setting{.algorithm = id, .panels = options.panels}};
    const double x_bytes =
        static_cast<double>(problem.features.cols) * problem.features.bytes.scalar;
    const double enough = 2 * x_bytes / problem.profile.gather_cache_bytes;
    std::vector<Setting> all;
    for (const int panels : {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, max_panels}) {
      if (panels <= enough || (options.algorithm == id && all.empty())) {
        all.push_back(Setting{.algorithm = id, .panels = panels});
      }
    }
    return all;
  }

  static std::string parameters(const Setting& setting, const RowStats& /*rows*/,
                                const Features& /*features*/) {
    return "panels=" + std::to_string(setting.panels);
  }

  /// Takes the entries to be spread evenly over the panels.
  static void add_cost(Candidate& sum, const Workload& job) {
    const int panels = job.setting.panels;
    RowStats panel = job.stats;
    panel.entries = ceil_div(job.stats.entries, panels);
    for (double* count : {&panel.locality.row_lines, &panel.locality.near_sectors,
                          &panel.locality.far_sectors, &panel.locality.far_log_span}) {
      *count /= panels;
    }
    const Workload one(job.problem, panel, job.setting);
    const Index tiles = MergePath::tiles(one);
    Work work = MergePath::work_of(one, kernels::merge_path);
    work.gather_span =
        std::min(work.gather_span, real(panel_width(job.features.cols, panels)) * job.bytes.scalar);
    for (int p = 0; p < panels; ++p) {
      sum.call.push_back(work);
      if (p > 0) sum.call.back().bytes += job.rows * job.bytes.scalar;  // reads y as well
      if (MergePath::cuts_rows(job))
        sum.call.push_back(job.carries(tiles, merge_tile_stride(job.block_threads)));
    }
    sum.setup.push_back({.kernel = job.name(kernels::make_panels),
                         .threads = job.rows * panels,
                         .steps = job.entries,
                         .allocations = 7 + 3 * panels});
    // However the entries fall, the panels' tiles and their rounding take no more than this.
    constexpr Index spare_tiles = 3;
    sum.bytes += array_bytes(job.stats.rows * panels + 1, job.bytes.offset) +
                 job.gathered_bytes(job.stats.entries) +
                 panels * MergePath::tile_bytes(job, tiles + spare_tiles);
  }
};

}  // namespace quintet::detail::spmv
