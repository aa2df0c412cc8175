// Sliced ELL (SELL-C-sigma, with C = 32) with compressed columns: a thread to a row on a GPU, and
// to a slice on a CPU. sliced_layout.hpp describes the format, and slicing.cpp builds its pattern.
#pragma once

#include <bit>

#include "backends/common/spmv/gpu_loops.hpp"
#include "primitives/load_balance.hpp"
#include "spmv/ell.hpp"
#include "spmv/format.hpp"
#include "spmv/host_loops.hpp"
#include "spmv/table_row.hpp"

namespace quintet::detail::spmv {

/// A whole slice with shared columns, slot by slot, so that its values are read in order.
template <class Stored, class Scalar, class Ordinal, class Reader>
void multiply_shared_slice(const SlicedLayout<Stored, Ordinal>& A, Index first, const Reader& x,
                           const Operands<Scalar>& io) {
  const SlicedRow at = A.pattern.locate(first);
  const auto* slots = SharedColumns<Ordinal, PlainLoads>(at).slots;
  // Then a slot's columns are consecutive too, and the compiler loads x in vectors.
  const bool is_consecutive = A.pattern.order == nullptr && at.block == 1;
  Index diagonals[slice_rows];
  for (int i = 0; i < slice_rows; ++i)
    diagonals[i] = block_start<Ordinal>(A.pattern.row_at(first + i), at.block);

  decltype(x(0)) sums[slice_rows];
  const Stored* values = A.values + at.first_value();
  for (int slot = 0; slot < at.slice.width; ++slot, values += slice_rows) {
    const Index offset = slots[slot].offset;
    // The rows that have the slot come in a few long runs: a grid's edges break them.
    for (std::uint64_t lanes = slots[slot].lanes; lanes != 0;) {
      const int begin = std::countr_zero(lanes);
      const int end = begin + std::countr_one(lanes >> begin);
      lanes = lanes >> end << end;
      if (is_consecutive) {
        for (Index i = begin; i < end; ++i) sums[i].add_product(values[i], x(first + offset + i));
      } else {
        for (Index i = begin; i < end; ++i)
          sums[i].add_product(values[i], x(diagonals[i] + offset));
      }
    }
  }
  for (int i = 0; i < slice_rows; ++i) store(io, A.pattern.row_at(first + i), sums[i]);
}

/// Marked for the device only because with_columns is.
template <class Stored, class Scalar, class Ordinal, class Reader>
KOKKOS_INLINE_FUNCTION void multiply_own_columns(const SlicedLayout<Stored, Ordinal>& A,
                                                 Index position, const Reader& x,
                                                 const Operands<Scalar>& io) {
  const SlicedRow at = A.pattern.locate(position);
  const Stored* values = A.values + at.first_value();
  decltype(x(0)) sums;
  with_columns<Ordinal>(at, [&](const auto& column_at) {
    for (Index slot = 0; slot < at.slice.width; ++slot) {
      const Ordinal col = column_at(slot);
      if (col != no_column) sums.add_product(values[slot * slice_rows], x(col));
    }
  });
  store(io, at.row, sums);
}

template <class Stored, class Scalar, class Ordinal, class Reader>
void multiply_slice(const SlicedLayout<Stored, Ordinal>& A, Index slice, const Reader& x,
                    const Operands<Scalar>& io) {
  const Index first = slice * slice_rows;
  const Index end = min(first + slice_rows, A.pattern.rows);
  if (A.pattern.slices[slice].code == ColumnCode::shared && end - first == slice_rows) {
    return multiply_shared_slice(A, first, x, io);
  }
  for (Index position = first; position < end; ++position) {
    multiply_own_columns(A, position, x, io);
  }
}

template <class Exec, class Stored, class Scalar, class Ordinal, class Reader>
void slices_by_threads(const Exec& exec, const SlicedLayout<Stored, Ordinal>& A, const Reader& x,
                       const Operands<Scalar>& io) {
  const Index count = ceil_div(A.pattern.rows, slice_rows);
  const auto work_before = [slices = A.pattern.slices](Index s) {
    return slices[s].first_slot + s;
  };
  const Index total = work_before(count - 1) + A.pattern.slices[count - 1].width + 1;
  for_each_balanced(
      exec, A.label, A.pattern.slices, count, total, work_before, [=](Index first, Index end) {
        const Operands<Scalar> own = io;  // a local copy, which stores to y cannot alias
        for (Index slice = first; slice < end; ++slice) multiply_slice(A, slice, x, own);
      });
}

template <class Exec, class Stored, class Scalar, class Ordinal>
void multiply_generic(const Exec& exec, const SlicedLayout<Stored, Ordinal>& A,
                      const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    with_reader<vectors_per_pass>(io.x, [&](const auto& x) { slices_by_threads(exec, A, x, io); });
  } else {
    io.y.cols == 1 ? multiply_rows<1>(exec, A, io) : multiply_rows<vectors_per_pass>(exec, A, io);
  }
}

template <class Stored, class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void load_slice_row(const SlicedRow& at,
                                           const CsrArrays<Stored, Ordinal, Offset>& A,
                                           Stored* values) {
  Index next = A.pattern.offsets[at.row];
  const Index end = A.pattern.offsets[at.row + 1];
  with_columns<Ordinal>(at, [&](const auto& column_at) {
    for (Index slot = 0; slot < at.slice.width; ++slot) {
      const bool holds_entry = next < end && column_at(slot) != no_column;
      values[at.first_value() + slot * slice_rows] = holds_entry ? A.values[next++] : Stored(0);
    }
  });
}

template <class Exec, class Stored, class Ordinal, class Offset>
static void load_slice_values(const Exec& exec, const SlicedPattern<Ordinal>& pattern,
                              const CsrArrays<Stored, Ordinal, Offset>& A, Stored* values) {
  for_each(
      exec, "quintet::spmv::slice_values", pattern.rows,
      KOKKOS_LAMBDA(Index position) { load_slice_row(pattern.locate(position), A, values); });
}

template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
class SlicedEllFormat final : public Format<Exec, Stored, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Stored, Ordinal, Offset>;

 public:
  SlicedEllFormat(Context<Exec>& context, const Conversion<Ordinal, Offset>& from)
      : shape_(from.shape()) {
    const bool sorted = from.choice.setting.sorted;
    const std::optional<Slicing<Ordinal>>& known = from.slicings[sorted];
    const Slicing<Ordinal> slicing =
        known ? *known
              : lay_out_slices(context, from.pattern, from.longest_row, from.features.block,
                               sorted ? from.features.window : 1);
    description_ = describe_slicing(context.exec, from.pattern, slicing);
    pattern_ = encode_slices(context, from.pattern, slicing);
    values_ = context.template persistent<Stored>("quintet::spmv::slice_values",
                                                  slicing.totals.slots * slice_rows);
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    load_slice_values(exec, pattern_, A, values_);
  }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    launch<Stored>(exec, backend, SlicedLayout<Stored, Ordinal>{pattern_, values_, shape_}, io);
  }

  int vectors_at_once() const override { return vectors_per_pass; }

  std::optional<PartLayout<Stored, Scalar, Ordinal, Offset>> as_part() const override {
    PartLayout<Stored, Scalar, Ordinal, Offset> part{};
    part.format = PartFormat::sliced_ell;
    part.blocks = ceil_div(pattern_.rows, shape_.block_threads);
    part.sliced_ell = {pattern_, values_, shape_};
    return part;
  }

  std::string describe() const override { return description_; }

 private:
  LaunchShape shape_;
  std::string description_;
  SlicedPattern<Ordinal> pattern_{};
  Stored* values_ = nullptr;
};

namespace kernels {
inline QUINTET_KERNEL(spmv, sliced_ell);
inline QUINTET_KERNEL(spmv, sliced_ell_sorted);
inline QUINTET_KERNEL(spmv, part_sliced_ell);
inline QUINTET_KERNEL(spmv, make_sliced_ell);
}  // namespace kernels

struct SlicedEll : TableRow<SpmvAlgorithm::sliced_ell> {
  static constexpr const char* name = "sliced_ell";
  template <class... Types>
  using Storage = SlicedEllFormat<Types...>;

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
    if (!job.problem.is_gpu()) {
      // A CPU takes shared columns a whole slot at a time, and the other codes entry by entry.
      constexpr double narrowest_own_code = 2;
      work.lines = std::min(real(totals.code_bytes) / narrowest_own_code, values);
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
    sum.bytes += array_bytes(ceil_div(job.stats.rows, slice_rows), sizeof(Slice)) +
                 array_bytes(job.setting.sorted ? job.stats.rows : 0, job.bytes.ordinal) +
                 array_bytes(totals.code_bytes, 1) + array_bytes(values, job.bytes.stored);
  }
};

}  // namespace quintet::detail::spmv
