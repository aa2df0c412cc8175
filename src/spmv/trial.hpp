// Times choices on one matrix, for tuning and for calibration.
#pragma once

#include "primitives/trial.hpp"
#include "spmv/checks.hpp"
#include "spmv/formats/convert.hpp"
#include "spmv/model/candidates.hpp"

namespace quintet::detail::spmv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Trials {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  /// Takes x and y from the context's temporaries.
  Trials(Context<Exec>& context, const Matrix& A) : exec_(context.exec), A_(A) {
    const auto zeros = [&](Index rows) {
      const DenseArray<Scalar> vector = {context.template temporary<Scalar>(rows), rows, 1, 1,
                                         rows};
      fill(exec_, "quintet::spmv::trial", rows, vector.data, Scalar(0));
      return vector;
    };
    const DenseArray<Scalar> x = zeros(A.pattern.cols);
    io_ = {Scalar(1), {x.data, x.rows, 1, 1, x.rows}, Scalar(0), zeros(A.pattern.rows)};
  }

  model::Timing time(Backend backend, const Features& features, const Choice& choice) const {
    return time_trial(
        exec_, backend,
        [&](Context<Exec>& context) { return convert(context, A_, features, choice); },
        [&](const auto& format) {
          require_operands(exec_, Op::none, A_, io_);  // as every product does
          format->apply(exec_, backend, io_);
        });
  }

 private:
  const Exec& exec_;
  Matrix A_;
  Operands<Scalar> io_;
};

}  // namespace quintet::detail::spmv
