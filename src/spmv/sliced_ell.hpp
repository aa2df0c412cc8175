// Sliced ELL (SELL-C-sigma, with C = 32) with compressed columns and values: a thread to a row on a
// GPU, and to a slice on a CPU. sliced_layout.hpp describes the format, slicing.cpp builds its
// pattern, and value_coding.hpp loads its values.
#pragma once

#include "backends/common/spmv/gpu_loops.hpp"
#include "spmv/ell.hpp"
#include "spmv/format.hpp"
#include "spmv/host_slices.hpp"
#include "spmv/table_row.hpp"
#include "spmv/value_coding.hpp"

namespace quintet::detail::spmv {

template <class Exec, class Scalar, class Ordinal>
void multiply_generic(const Exec& exec, const SlicedLayout<Ordinal>& A,
                      const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    with_reader<vectors_per_pass>(io.x, [&](const auto& x) { slices_by_threads(exec, A, x, io); });
  } else {
    io.y.cols == 1 ? multiply_rows<1>(exec, A, io) : multiply_rows<vectors_per_pass>(exec, A, io);
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class SlicedEllFormat final : public FormatOf<SlicedEllFormat, Exec, Scalar, Ordinal, Offset> {
  using Matrix = StoredCsr<Ordinal, Offset>;

 public:
  SlicedEllFormat(Context<Exec>& context, const Conversion<Ordinal, Offset>& from)
      : first_row_(from.first_row), slices_(ceil_div(from.pattern.rows, slice_rows)) {
    const bool sorted = from.choice.setting.sorted;
    const std::optional<Slicing<Ordinal>>& known = from.slicings[sorted];
    const Slicing<Ordinal> slicing =
        known ? *known
              : lay_out_slices(context, from.pattern, from.longest_row, from.features.block,
                               sorted ? from.features.window : 1);
    const SliceTotals& totals = slicing.totals;
    require_indexable(totals);
    window_ = slicing.window;
    layout_.pattern = slicing.pattern;
    layout_.shape = from.shape();
    constexpr Index widest_prefetched = 8;  // wider slices take long enough to hide their start
    layout_.prefetches = from.choice.hints.streams && totals.slots <= widest_prefetched * slices_;
    const bool has_mirrors = !sorted && from.choice.hints.mirrors;
    // How much of their array the values fill depends on their code, so loading them places it.
    std::tie(layout_.pattern.slices, layout_.pattern.order, layout_.pattern.codes, layout_.values,
             layout_.mirrors, dot_terms_, coding_) =
        context.template persistent_together<Slice, Ordinal, std::byte, UnplacedByte, Mirror,
                                             Scalar, ValueCoding<Scalar>>(
            "quintet::spmv::slices", slices_, sorted ? from.pattern.rows : 0, totals.code_bytes,
            totals.slots * slice_rows * from.features.bytes.stored, has_mirrors ? totals.slots : 0,
            slices_, Index{1});
    layout_.dictionary = &coding_->dictionary;
    encode_slices(context.exec, from.pattern, slicing, layout_.pattern);
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    with_values<Scalar>(A.values, [&]<class Stored>(Stored* values) {
      const BlockArrays<Stored, Ordinal, Offset> typed = {{A.pattern, values}, A.block.size};
      load_slices(exec, layout_, typed, first_row_, coding_);
    });
  }

  template <class Vector>
  void enqueue(const Exec& exec, Backend backend, const Operands<Vector>& io) const {
    launch(exec, backend, layout_, io);
  }

  int vectors_at_once() const override { return vectors_per_pass; }

  /// The generic kernel of a GPU has no way to add up a slice's lanes.
  DotTerms dot_terms(Backend backend) const override {
    if (!is_host<Exec> && backend != Backend::tuned) return {};
    return {dot_terms_, slices_};
  }

  std::optional<PartLayout<Scalar, Ordinal, Offset>> as_part() const override {
    PartLayout<Scalar, Ordinal, Offset> part{};
    part.format = PartFormat::sliced_ell;
    part.blocks = ceil_div(layout_.pattern.rows, layout_.shape.block_threads);
    part.sliced_ell = layout_;
    return part;
  }

  std::string describe(const Exec& exec) const override {
    return concat(window_ > 1 ? concat("sorted in windows of ", window_, " rows") : "unsorted",
                  "; ", describe_codes(exec, layout_.pattern.slices, slices_));
  }

 private:
  Index first_row_;
  Index slices_;
  int window_ = 1;
  SlicedLayout<Ordinal> layout_{};
  Scalar* dot_terms_ = nullptr;
  ValueCoding<Scalar>* coding_ = nullptr;
};

namespace kernels {
inline QUINTET_KERNEL(spmv, sliced_ell);
inline QUINTET_KERNEL(spmv, sliced_ell_sorted);
inline QUINTET_KERNEL(spmv, sliced_ell_vectors);  // a CPU's, on a stencil
inline QUINTET_KERNEL(spmv, part_sliced_ell);
inline QUINTET_KERNEL(spmv, make_sliced_ell);
}  // namespace kernels

struct SlicedEll : TableRow<SpmvAlgorithm::sliced_ell> {
  static constexpr const char* name = "sliced_ell";
  template <class... Types>
  using Converted = SlicedEllFormat<Types...>;
  static constexpr bool reads_blocks = true;

  /// Kokkos chooses the blocks of the generic kernel.
  static bool has_block_size(Backend backend) { return backend != Backend::generic; }

  /// Sorting removes padding at the price of an index for each row and of a second analysis, so the
  /// padding must be larger than those indices, and than the model's error.
  static bool sorting_can_pay(const RowStats& rows, const ElementBytes& bytes) {
    constexpr Index least_entries_per_pad = 20;
    const Index padding = rows.slicings[0].slots * slice_rows - rows.entries;
    return padding * bytes.stored > rows.rows * bytes.ordinal &&
           padding * least_entries_per_pad > rows.entries;
  }

  static std::vector<Setting> settings(const Problem& problem, const RowStats& rows) {
    const int window = problem.options.sort_window;
    std::vector<Setting> all = {Setting{.algorithm = id, .sorted = window > 1}};
    if (window == 0 && sorting_can_pay(rows, problem.features.bytes)) {
      all.push_back(Setting{.algorithm = id, .sorted = true});
    }
    return all;
  }

  static std::string parameters(const Setting& setting, const RowStats& /*rows*/,
                                const Features& features) {
    return "window=" + std::to_string(setting.sorted ? features.window : 1);
  }

  static Work main_work(const Workload& job, bool shares_launch) {
    const Kernel& kernel = shares_launch        ? kernels::part_sliced_ell
                           : job.setting.sorted ? kernels::sliced_ell_sorted
                                                : kernels::sliced_ell;
    const SliceTotals& totals = job.stats.slicings[job.setting.sorted];
    const double values = real(totals.slots) * slice_rows;
    Work work = job.padded(kernel, 1, values, job.stats.longest_row);
    work.bytes += real(totals.code_bytes) + job.rows / slice_rows * sizeof(Slice);
    // Padding gets no discount, as later values may fit no code.
    work.bytes -= job.entries * job.features.coded_saving;
    if (!job.problem.is_gpu()) {
      // A CPU loads shared columns' x in vectors, and that of the other codes entry by entry.
      const double code_bytes = real(totals.code_bytes);
      work.lines = std::min(std::max(code_bytes / 2, code_bytes - values / 8), values);
      work.branches = std::min(values - job.entries, work.lines) / lane_group;
      if (job.features.coded_saving == job.bytes.stored - 1) work.steps += values;  // a dictionary
      const bool is_stencil = code_bytes < values / 2 && job.features.block == 1;
      if (is_stencil && !job.setting.sorted && !shares_launch) {
        constexpr double vector_lanes = 4;
        work.kernel = kernels::sliced_ell_vectors.generic;
        work.threads /= vector_lanes;
        work.steps /= vector_lanes;
      }
    } else if (job.setting.sorted) {
      // Sorting separates the neighbours that differ in length, in x and in y.
      const double separated = real(job.stats.length_changes);
      work.lines += (job.entries - work.lines) * separated / job.rows * 0.75 + separated;
    }
    if (job.setting.sorted) work.bytes += job.rows * job.bytes.ordinal;
    return work;
  }

  static void add_cost(Candidate& sum, const Workload& job) {
    const SliceTotals& totals = job.stats.slicings[job.setting.sorted];
    const Index values = totals.slots * slice_rows;
    sum.call.push_back(main_work(job, false));
    sum.setup.push_back(
        job.conversion(kernels::make_sliced_ell, real(values), job.setting.sorted ? 7 : 4));
    const Index slices = ceil_div(job.stats.rows, slice_rows);
    const bool sorted = job.setting.sorted;
    const bool has_mirrors = !sorted && job.problem.is_gpu();
    const Index coding_bytes = job.bytes.sum == sizeof(double)
                                   ? sizeof(ValueCoding<double>)
                                   : sizeof(ValueCoding<Kokkos::complex<double>>);
    sum.bytes += together_bytes({slices * Index{sizeof(Slice)},
                                 sorted ? job.stats.rows * job.bytes.ordinal : 0, totals.code_bytes,
                                 values * job.bytes.stored,
                                 has_mirrors ? totals.slots * Index{sizeof(Mirror)} : 0,
                                 slices * job.bytes.sum, coding_bytes});
  }
};

}  // namespace quintet::detail::spmv
