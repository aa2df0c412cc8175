// A triangle made ready for one algorithm, and the functions that make each kind.
#pragma once

#include <memory>
#include <string>

#include "backends/common/sptrsv/ready_flags.hpp"
#include "backends/common/sptrsv/triangular.hpp"
#include "runtime/context.hpp"
#include "sptrsv/indices.hpp"
#include "sptrsv/model/choice.hpp"

namespace quintet::detail::sptrsv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Schedule {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  Schedule() = default;
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  virtual ~Schedule() = default;

  /// Takes the caller's matrix, also when the triangle is of its transpose, and checks the
  /// diagonal. A schedule is made from the pattern alone, so this must follow.
  virtual void load_values(const Exec& exec, const Matrix& A) = 0;

  /// Takes any number of vectors, one after another.
  void solve(const Exec& exec, Backend backend, const System<Scalar>& io) const {
    for (Index v = 0; v < io.x.cols; ++v) {
      System<Scalar> one = io;
      one.b.data += v * io.b.col_stride;
      one.x.data += v * io.x.col_stride;
      solve_one(exec, backend, one);
    }
  }

  virtual std::string describe() const = 0;

 private:
  virtual void solve_one(const Exec& exec, Backend backend, const System<Scalar>& io) const = 0;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
using SchedulePtr = std::unique_ptr<Schedule<Exec, Scalar, Ordinal, Offset>>;

/// The triangle of op(A), with at least one row. What is not the caller's is temporary.
template <class Ordinal, class Offset>
struct Source {
  Triangular<Ordinal, Offset> triangle = {};
  const Offset* sources = nullptr;  // of a transposed pattern's entries in the caller's matrix
  bool conjugate = false;
  bool is_unit = false;
  Levels<Ordinal> levels = {};  // once they have been found
};

template <class Scalar, class Exec, class Ordinal, class Offset>
SchedulePtr<Exec, Scalar, Ordinal, Offset> schedule_rows(Context<Exec>& context,
                                                         const Source<Ordinal, Offset>& source,
                                                         const Choice& choice);

template <class Scalar, class Exec, class Ordinal, class Offset>
SchedulePtr<Exec, Scalar, Ordinal, Offset> schedule_levels(Context<Exec>& context,
                                                           const Source<Ordinal, Offset>& source,
                                                           const Choice& choice);

/// With A's values loaded.
template <class Exec, class Scalar, class Ordinal, class Offset>
SchedulePtr<Exec, Scalar, Ordinal, Offset> make_schedule(
    Context<Exec>& context, const Source<Ordinal, Offset>& source, const Choice& choice,
    const CsrArrays<Scalar, Ordinal, Offset>& A) {
  auto schedule = needs_levels(choice.algorithm) ? schedule_levels<Scalar>(context, source, choice)
                                                 : schedule_rows<Scalar>(context, source, choice);
  schedule->load_values(context.exec, A);
  return schedule;
}

}  // namespace quintet::detail::sptrsv
