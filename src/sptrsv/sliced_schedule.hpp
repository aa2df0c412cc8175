// What a plan holds of a triangle that is sorted by level set and stored in slices.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "matrix/copies.hpp"
#include "sptrsv/analysis.hpp"
#include "sptrsv/costs.hpp"
#include "sptrsv/kernels.hpp"
#include "sptrsv/schedule.hpp"
#include "sptrsv/values.hpp"

namespace quintet::detail::sptrsv {

/// What makes a row wait for those that it depends on.
enum class Ordering { ready_flags, launches };

/// Makes x, and the partial sums of long rows, their own ready flags: see vectors.hpp.
template <class Scalar>
struct ResetResults {
  Exchange<Scalar> exchange;
  Index rows;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const DenseArray<Scalar>& x = exchange.io.x;
    const Index elements = rows * x.cols;
    if (i >= elements) return flag_at(exchange.partial_sums + (i - elements)).reset(0);
    const bool by_rows = x.col_stride < x.row_stride;
    const Index outer = i / (by_rows ? x.cols : rows);
    const Index inner = i - outer * (by_rows ? x.cols : rows);
    flag_at(x.data + (by_rows ? outer * x.row_stride + inner * x.col_stride
                              : inner * x.row_stride + outer * x.col_stride))
        .reset(0);
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
class SlicedSchedule : public Schedule<Exec, Scalar, Ordinal, Offset> {
 public:
  SlicedSchedule(Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis,
                 const Choice& choice, Ordering ordering)
      : choice_(choice),
        has_blocks_(analysis.features.has_blocks),
        partial_count_(analysis.levelled.partial_sums) {
    const Features& features = analysis.features;
    const Levelled<Ordinal, Offset>& A = analysis.levelled;
    const Index rows = A.triangle.pattern.rows;
    const Index entries = A.triangle.pattern.entries;
    const int buffers = ordering == Ordering::launches ? 1 : flag_buffers(context.backend, rows);
    const bool has_ring = choice.bands > 0 && context.backend == Backend::tuned;
    const SlicingOptions options = {batch_slots<Scalar>, choice.bands, has_ring};
    auto& pattern = load_.pattern;
    std::byte* flag_memory = nullptr;
    const Index* step_starts = store_slices(context, A, options, pattern, [&] {
      std::tie(pattern.slices, pattern.columns, pattern.rows, pattern.ends, pattern.band_starts,
               load_.values.memory, load_.diagonal, flag_memory, partial_sums_) =
          context.template persistent_together<Slice<Ordinal>, Ordinal, Ordinal, Offset, Index,
                                               std::byte, Scalar, std::byte, Scalar>(
              "quintet::sptrsv::slices", pattern.slice_count, pattern.slots, rows, rows,
              choice.bands + 2, pattern.slots * features.value_bytes, features.is_unit ? 0 : rows,
              ReadyFlags<Scalar>::bytes_for(rows, buffers),
              A.partial_sums * launch_vectors<Scalar>);
    });
    if (A.sources != nullptr) {
      load_.given.sources = persist(context, "quintet::sptrsv::sources", A.sources, entries);
    }
    load_.given.first_fault = pattern.band_starts + choice.bands + 1;
    if (!features.is_unit) clear_fault(context.exec, load_.given.first_fault);
    load_.given.conjugate = analysis.conjugate;
    load_.given.is_rounded = load_.values.is_rounded = features.is_rounded();
    load_.last_entry = A.triangle.is_upper ? max(entries - 1, Index{0}) : 0;
    flags_ = make_flags<Scalar>(context, flag_memory, rows, buffers);
    if (ordering == Ordering::launches) {
      level_starts_ = fetch(context.exec, step_starts, pattern.step_count + 1);
    }
  }

  void load_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) override {
    load_.given.A = A;
    for_each_waiting(exec, "quintet::sptrsv::load_values", load_.pattern.slice_count * group_lanes,
                     load_);
    if (load_.diagonal != nullptr) require_diagonal(exec, load_.given.first_fault);
  }

  std::string describe() const override {
    const auto& pattern = load_.pattern;
    const std::string slices = concat(pattern.slice_count, " slices of ", pattern.slots, " slots",
                                      has_blocks_ ? " with dense blocks" : "");
    if (choice_.bands == 0) return concat(slices, ", in ", steps(), " levels");
    return concat(slices, ", in ", steps(), " steps of ", choice_.bands, " bands");
  }

  Exchange<Scalar> exchange(const System<Scalar>& io) const { return {io, flags_, partial_sums_}; }

  /// For a kernel that waits on ready flags.
  Exchange<Scalar> reset_exchange([[maybe_unused]] const Exec& exec,
                                  const System<Scalar>& io) const {
    Exchange<Scalar> made = exchange(io);
    if constexpr (!is_host<Exec>) {
      made.x_is_flag = made.has_several() && io.b.data != io.x.data;
      if (!made.x_is_flag) return made;
      const Index rows = flags_.size - partial_count_;
      for_each(exec, reset_label, rows * io.x.cols + partial_count_ * launch_vectors<Scalar>,
               ResetResults<Scalar>{made, rows});
    }
    return made;
  }

  Index steps() const { return load_.pattern.step_count; }

  SlicesLayout<Scalar, Ordinal> as_slices() const { return {arrays(), choice_.processors}; }

  BandsLayout<Scalar, Ordinal> as_bands() const {
    return {arrays(), choice_.bands, load_.pattern.band_starts};
  }

  /// Only with Ordering::launches.
  LevelLayout<Scalar, Ordinal> one_level(Index level) const {
    return {arrays(), level_starts_[level], level_starts_[level + 1]};
  }

 private:
  SliceArrays<Scalar, Ordinal> arrays() const {
    const auto& pattern = load_.pattern;
    return {pattern.slice_count, pattern.slices, pattern.columns, load_.values.stored(),
            pattern.rows,        load_.diagonal, has_blocks_};
  }

  Choice choice_;
  bool has_blocks_;
  Index partial_count_;
  LoadSlices<Scalar, Ordinal, Offset> load_ = {};  // its diagonal is null for a unit one
  ReadyFlags<Scalar> flags_;
  Scalar* partial_sums_ = nullptr;
  std::vector<Index> level_starts_;
};

}  // namespace quintet::detail::sptrsv
