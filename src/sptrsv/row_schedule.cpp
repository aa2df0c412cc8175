// The algorithms that run straight from CSR.
#include "instances.hpp"
#include "matrix/copies.hpp"
#include "matrix/transpose.hpp"
#include "sptrsv/diagonal.hpp"
#include "sptrsv/dispatch.hpp"
#include "sptrsv/generic/sequential.hpp"
#include "sptrsv/schedule.hpp"

namespace quintet::detail::sptrsv {
namespace {

const char* label_of(SptrsvAlgorithm algorithm) {
  if (algorithm == SptrsvAlgorithm::sequential) return "quintet::sptrsv::sequential";
  if (algorithm == SptrsvAlgorithm::two_phase) return "quintet::sptrsv::two_phase";
  if (algorithm == SptrsvAlgorithm::hybrid) return "quintet::sptrsv::hybrid";
  return "quintet::sptrsv::writing_first";
}

/// The hybrid's tasks: a run of 32 rows, or one row of a run of long ones.
template <class Exec, class Scalar, class Ordinal, class Offset>
void cut_tasks(Context<Exec>& context, CsrLayout<Scalar, Ordinal, Offset>& layout) {
  const auto triangle = layout.triangle;
  const Index rows = triangle.pattern.rows;
  auto* starts = context.template persistent<Ordinal>("quintet::sptrsv::tasks", rows + 1);
  layout.task_starts = starts;
  layout.tasks = find_segments(
      context.exec, "quintet::sptrsv::cut_tasks", rows, starts, KOKKOS_LAMBDA(Index index) {
        return index % group_lanes == 0 || has_long_rows(triangle, index - index % group_lanes);
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class RowSchedule final : public Schedule<Exec, Scalar, Ordinal, Offset> {
 public:
  RowSchedule(Context<Exec>& context, const Source<Ordinal, Offset>& source,
              SptrsvAlgorithm algorithm)
      : is_sequential_(algorithm == SptrsvAlgorithm::sequential),
        conjugate_(source.conjugate),
        diagonal_(context.template persistent<Scalar>(
            "quintet::sptrsv::diagonal", source.is_unit ? 0 : source.triangle.pattern.rows)) {
    layout_ = CsrLayout<Scalar, Ordinal, Offset>{
        .label = label_of(algorithm),
        .triangle = source.triangle,
        .diagonal = diagonal_,
        .tasks = ceil_div(source.triangle.pattern.rows, group_lanes),
        .is_two_phase = algorithm == SptrsvAlgorithm::two_phase};
    auto& pattern = layout_.triangle.pattern;
    if (source.sources != nullptr) {
      constexpr const char* label = "quintet::sptrsv::transposed";
      pattern = persist(context, label, pattern);
      sources_ = persist(context, label, source.sources, pattern.entries);
      layout_.values = transposed_values_ =
          context.template persistent<Scalar>("quintet::sptrsv::values", pattern.entries);
    }
    if (!is_sequential_) {
      const int buffers = flag_buffers(algorithm, context.backend, pattern.rows);
      auto* memory = context.template persistent<std::byte>(
          "quintet::sptrsv::flags", ReadyFlags<Scalar>::bytes_for(pattern.rows, buffers));
      layout_.flags = open_flags<Scalar>(context, memory, pattern.rows, buffers);
    }
    if (algorithm == SptrsvAlgorithm::hybrid && !is_host<Exec>) cut_tasks(context, layout_);
  }

  void load_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) override {
    if (sources_ != nullptr) {
      gather_values(exec, A.pattern.entries, sources_, A.values, transposed_values_, conjugate_);
    } else {
      layout_.triangle.pattern = A.pattern;
      layout_.values = A.values;
    }
    load_diagonal(exec, SumDiagonal<Scalar, Ordinal, Offset>{A, nullptr, layout_.triangle.is_upper,
                                                             conjugate_, diagonal_});
  }

  std::string describe() const override {
    const char* storage = sources_ != nullptr ? "a transposed copy in CSR" : "the matrix's own CSR";
    if (layout_.task_starts == nullptr) return storage;
    return concat(storage, ", in ", layout_.tasks, " tasks");
  }

 private:
  void solve_one(const Exec& exec, Backend backend, const System<Scalar>& io) const override {
    if (!is_sequential_) return reset_and_solve(exec, backend, layout_.flags, layout_, io);
    for_each(exec, layout_.label, 1, generic::Substitute<Scalar, Ordinal, Offset>{layout_, io});
  }

  bool is_sequential_;
  bool conjugate_;
  Scalar* diagonal_;  // null for a unit one
  const Offset* sources_ = nullptr;
  Scalar* transposed_values_ = nullptr;
  CsrLayout<Scalar, Ordinal, Offset> layout_;
};

}  // namespace

template <class Scalar, class Exec, class Ordinal, class Offset>
SchedulePtr<Exec, Scalar, Ordinal, Offset> schedule_rows(Context<Exec>& context,
                                                         const Source<Ordinal, Offset>& source,
                                                         const Choice& choice) {
  return std::make_unique<RowSchedule<Exec, Scalar, Ordinal, Offset>>(context, source,
                                                                      choice.algorithm);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                   \
  template SchedulePtr<Exec, Scalar, Ordinal, Offset> schedule_rows<Scalar>( \
      Context<Exec>&, const Source<Ordinal, Offset>&, const Choice&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
