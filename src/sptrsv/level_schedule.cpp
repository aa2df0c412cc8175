// The algorithms that run from slices.
#include "instances.hpp"
#include "matrix/transpose.hpp"
#include "sptrsv/diagonal.hpp"
#include "sptrsv/dispatch.hpp"
#include "sptrsv/schedule.hpp"
#include "sptrsv/slicing.hpp"

namespace quintet::detail::sptrsv {
namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
class LevelSchedule final : public Schedule<Exec, Scalar, Ordinal, Offset> {
 public:
  LevelSchedule(Context<Exec>& context, const Source<Ordinal, Offset>& source, const Choice& choice)
      : choice_(choice), conjugate_(source.conjugate) {
    const auto slicing = slice_by_level(
        context, SlicingInput<Ordinal, Offset>{
                     .triangle = source.triangle,
                     .sources = source.sources,
                     .levels = source.levels,
                     .batch = batch_slots<Scalar>,
                     .bands = choice.bands,
                     .has_ring = choice.bands > 0 && context.backend == Backend::tuned});
    const Index rows = source.triangle.pattern.rows;
    slices_ = slicing.steps.slice_count;
    slots_ = slicing.slots;
    steps_ = slicing.steps.count;
    const int buffers = flag_buffers(choice.algorithm, context.backend, rows);
    std::byte* flags = nullptr;
    std::tie(pattern_.slices, pattern_.columns, pattern_.sources, pattern_.rows,
             pattern_.band_starts, values_, diagonal_, flags) =
        context.template persistent_together<Slice<Ordinal>, Ordinal, Offset, Ordinal, Index,
                                             Scalar, Scalar, std::byte>(
            "quintet::sptrsv::slices", slices_, slots_, slots_, rows, choice.bands + 1, slots_,
            source.is_unit ? 0 : rows, ReadyFlags<Scalar>::bytes_for(rows, buffers));
    store_slices(context, slicing, pattern_);
    flags_ = open_flags<Scalar>(context, flags, rows, buffers);
    if (choice.algorithm == SptrsvAlgorithm::level_schedule) {
      level_starts_ = fetch(context.exec, slicing.steps.slices, steps_ + 1);
    }
  }

  void load_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) override {
    gather_values(exec, slots_, pattern_.sources, A.values, values_, conjugate_);
    load_diagonal(
        exec, SumDiagonal<Scalar, Ordinal, Offset>{A, pattern_.rows, false, conjugate_, diagonal_});
  }

  std::string describe() const override {
    const std::string slices = concat(slices_, " slices of ", slots_, " slots");
    if (choice_.bands == 0) return concat(slices, ", in ", steps_, " levels");
    return concat(slices, ", in ", steps_, " steps of ", choice_.bands, " bands");
  }

 private:
  void solve_one(const Exec& exec, Backend backend, const System<Scalar>& io) const override {
    const SliceArrays<Scalar, Ordinal> A = {
        slices_, pattern_.slices, pattern_.columns, values_, pattern_.rows, diagonal_, flags_};
    if (choice_.algorithm == SptrsvAlgorithm::level_slices) {
      reset_and_solve(exec, backend, flags_, SlicesLayout<Scalar, Ordinal>{A, choice_.processors},
                      io);
    } else if (choice_.algorithm == SptrsvAlgorithm::level_bands) {
      reset_and_solve(exec, backend, flags_,
                      BandsLayout<Scalar, Ordinal>{A, choice_.bands, pattern_.band_starts}, io);
    } else {
      with_kernels<Exec>(backend, [&](auto kernels) {
        for (Index level = 0; level < steps_; ++level) {
          kernels.solve(
              exec, LevelLayout<Scalar, Ordinal>{A, level_starts_[level], level_starts_[level + 1]},
              io);
        }
      });
    }
  }

  Choice choice_;
  bool conjugate_;
  Index slices_ = 0;
  Index slots_ = 0;
  Index steps_ = 0;
  SlicedPattern<Ordinal, Offset> pattern_;
  Scalar* values_ = nullptr;
  Scalar* diagonal_ = nullptr;  // null for a unit one
  ReadyFlags<Scalar> flags_;
  std::vector<Index> level_starts_;
};

}  // namespace

template <class Scalar, class Exec, class Ordinal, class Offset>
SchedulePtr<Exec, Scalar, Ordinal, Offset> schedule_levels(Context<Exec>& context,
                                                           const Source<Ordinal, Offset>& source,
                                                           const Choice& choice) {
  return std::make_unique<LevelSchedule<Exec, Scalar, Ordinal, Offset>>(context, source, choice);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                     \
  template SchedulePtr<Exec, Scalar, Ordinal, Offset> schedule_levels<Scalar>( \
      Context<Exec>&, const Source<Ordinal, Offset>&, const Choice&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
