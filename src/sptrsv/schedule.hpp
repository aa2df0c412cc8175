// A triangle stored for one algorithm.
#pragma once

#include <string>

#include "backends/common/sptrsv/vectors.hpp"

namespace quintet::detail::sptrsv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Schedule {
 public:
  Schedule() = default;
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  virtual ~Schedule() = default;

  /// Takes the caller's matrix, also when the triangle is of its transpose, and checks the
  /// diagonal. A schedule is made from the pattern alone, so this must follow.
  virtual void load_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) = 0;

  /// Takes any number of vectors, as many at a time as the ready flags have room for.
  void solve(const Exec& exec, const System<Scalar>& io) const {
    const Index at_once = vectors_at_once(io.x);
    for (Index v = 0; v < io.x.cols; v += at_once) {
      System<Scalar> some = io;
      some.b.data += v * io.b.col_stride;
      some.x.data += v * io.x.col_stride;
      some.b.cols = some.x.cols = min<Index>(io.x.cols - v, at_once);
      solve_together(exec, some);
    }
  }

  /// The report's layout.
  virtual std::string describe() const = 0;

 private:
  virtual Index vectors_at_once(const DenseArray<Scalar>& /*x*/) const {
    return launch_vectors<Scalar>;
  }
  virtual void solve_together(const Exec& exec, const System<Scalar>& io) const = 0;
};

}  // namespace quintet::detail::sptrsv
