// What a plan holds of a triangle that is sorted by level set and stored in slices.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "matrix/copies.hpp"
#include "sptrsv/analysis.hpp"
#include "sptrsv/costs.hpp"
#include "sptrsv/kernels.hpp"
#include "sptrsv/knobs.hpp"
#include "sptrsv/schedule.hpp"
#include "sptrsv/values.hpp"

namespace quintet::detail::sptrsv {

/// What makes a row wait for those that it depends on.
enum class Ordering { ready_flags, launches };

/// The warps of a band's thread block. Fewer let more bands run at once.
inline int band_warps(const Choice& /*choice*/, bool has_blocks) {
  return std::min(knob("WARPS", 16), has_blocks ? 24 : 32);
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class SlicedSchedule : public Schedule<Exec, Scalar, Ordinal, Offset> {
 public:
  SlicedSchedule(Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis,
                 const Choice& choice, Ordering ordering)
      : choice_(choice), has_blocks_(analysis.features.has_blocks) {
    const Features& features = analysis.features;
    const Levelled<Ordinal, Offset>& A = analysis.levelled;
    const Index rows = A.triangle.pattern.rows;
    const Index entries = A.triangle.pattern.entries;
    const int buffers = ordering == Ordering::launches ? 1 : flag_buffers(context.backend, rows);
    const bool has_ring = choice.bands > 0 && context.backend == Backend::tuned;
    warps_ = has_ring ? band_warps(choice, has_blocks_) : 0;
    const SlicingOptions options = {batch_slots<Scalar>, choice.bands, warps_};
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
    for_each(exec, "quintet::sptrsv::load_values", load_.pattern.slice_count * group_lanes, load_);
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
  Index steps() const { return load_.pattern.step_count; }

  SlicesLayout<Scalar, Ordinal> as_slices() const { return {arrays(), choice_.processors}; }

  BandsLayout<Scalar, Ordinal> as_bands() const {
    return {arrays(), choice_.bands, warps_, load_.pattern.band_starts};
  }

  /// Only with Ordering::launches.
  LevelLayout<Scalar, Ordinal> one_level(Index level) const {
    return {arrays(), level_starts_[level], level_starts_[level + 1]};
  }

 private:
  SliceArrays<Scalar, Ordinal> arrays() const {
    const auto& pattern = load_.pattern;
    return {pattern.slice_count, pattern.slices, pattern.columns, load_.values.stored(),
            pattern.rows,        load_.diagonal, has_blocks_,     knob("KERNEL", 5)};
  }

  Choice choice_;
  bool has_blocks_;
  int warps_ = 0;
  LoadSlices<Scalar, Ordinal, Offset> load_ = {};  // its diagonal is null for a unit one
  ReadyFlags<Scalar> flags_;
  Scalar* partial_sums_ = nullptr;
  std::vector<Index> level_starts_;
};

}  // namespace quintet::detail::sptrsv
